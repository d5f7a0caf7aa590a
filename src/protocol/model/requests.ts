import type { CommandTaking, RequestKind } from "../commands/table.ts";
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
  /** 依赖 as typed: issues such as `#2` or, in a plan, headings. */
  after?: string[];
  /** 流程. Null for `无`. */
  flow?: string | null;
  /** Fields that were left for a flow to fill. Their values here are empty. */
  omitted?: OmissibleField[];
}

export const omissibleFields = { inputs: "输入", expect: "期望", signer: "签字人", lock: "锁" } as const;
export type OmissibleField = keyof typeof omissibleFields;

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

/** One request type for each of the names. */
type Each<Name, Fields = unknown> = Name extends string ? Spoken & { kind: Name } & Fields : never;

/** A command whose argument the table describes. */
export type SimpleRequest =
  | Each<Exclude<CommandTaking<"nothing">, "ack">>
  /** `nearMiss`: it stood behind decoration, so it counts from the owner and is prose from anyone else. */
  | Each<"ack", { nearMiss?: true }>
  | Each<CommandTaking<"stage">, { stage?: StageName }>
  | Each<CommandTaking<"text">, { text: string }>;

/** What somebody asks of the bot, whether it came in a comment, a review, a label or an API call. */
export type Request =
  | SimpleRequest
  | DispatchRequest
  | StageBlockRequest
  | BifrostRequest
  | SummaryRequest
  | Each<"sign", { stage?: StageName; commit?: string }>
  | Each<"unlock", { stage?: StageName; path?: string; reason?: string }>
  | Each<"reject", { to?: StageName; reason: string }>
  | Each<"fail", { failure: (typeof reportedFailureKinds)[number]; reason: string }>
  | Each<"cancel", { task?: number; reason?: string }>;

export type { RequestKind };
export type RequestOf<Kind extends RequestKind> = Extract<Request, { kind: Kind }>;
