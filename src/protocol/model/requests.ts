import type { StageName } from "./stages.ts";

export const lenses = ["溯本", "观实", "破执", "承道"] as const;
export type Lens = (typeof lenses)[number];

export const reportedFailureKinds = ["credential", "content", "other"] as const;

interface Spoken {
  /** The roster id, name or `maintainer` after `as`. */
  as?: string;
}

export interface DispatchRequest extends Spoken {
  kind: "dispatch";
  agent: string;
  task: string;
  /** Paths (`path`, `path#L1-L40`, `owner/repo:path`), commits or free text, one per entry. */
  inputs: string[];
  /** Files, folders or globs, perhaps after `owner/repo:`; or just `commit`. Empty for `无`. */
  outputs: string[];
  /** The 期望 text; empty for `无`. */
  expect: string;
  signer: string;
  stage?: StageName;
  backup?: string;
}

export interface StageBlockRequest extends Spoken {
  kind: "stage-block";
  stage: StageName;
  owner: string;
  signer: string;
  lock: boolean;
  evidence: { commit?: string; paths: string[]; sha256: string[] };
  timestamp: string;
  reason?: string;
}

export interface BifrostRequest extends Spoken {
  kind: "bifrost";
  session: string;
  targets: string[];
  lens?: Lens;
  /** Empty when the question is only being passed round. */
  message: string;
  /** A display name; rights never come from it. */
  speaker?: string;
  context?: boolean;
  /** Ends the session without a summary. */
  close?: boolean;
}

export interface SummaryRequest extends Spoken {
  kind: "summary";
  /** Set by the API; a comment's session is its thread's. */
  session?: string;
  agreements: string;
  disagreements: string;
  judgement: string;
}

/** What somebody asks of the bot, whether it came in a comment, a review, a label or an API call. */
export type Request =
  | DispatchRequest
  | StageBlockRequest
  | BifrostRequest
  | SummaryRequest
  | (Spoken &
      /** `nearMiss`: it stood behind decoration, so it counts from the owner and is prose from anyone else. */
      (
        | { kind: "ack"; nearMiss?: true }
        | { kind: "sign"; stage?: StageName; commit?: string }
        | { kind: "lock"; stage?: StageName }
        | { kind: "withdraw" }
        | { kind: "unlock"; stage?: StageName; path?: string; reason?: string }
        | { kind: "reject"; to?: StageName; reason: string }
        | { kind: "fail"; failure: (typeof reportedFailureKinds)[number]; reason: string }
        | { kind: "cancel"; task?: number; reason?: string }
        | { kind: "lesson"; text: string }
        | { kind: "status" }
        | { kind: "help" }
      ));

export type RequestKind = Request["kind"];
export type RequestOf<Kind extends RequestKind> = Extract<Request, { kind: Kind }>;
