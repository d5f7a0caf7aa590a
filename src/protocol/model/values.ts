import { z } from "zod";
import { giveUpCauses } from "./runs.ts";
import { stageNames } from "./stages.ts";

/** Milliseconds since the epoch. */
export type Instant = number;

/** GitHub stamps acts to the second, so finer comparisons with its stamps would be noise. */
export function secondOf(instant: Instant): number {
  return Math.floor(instant / 1000);
}

export const stageSchema = z.enum(stageNames);

export const repoSchema = z.object({ id: z.number(), name: z.string() });
export type Repo = z.infer<typeof repoSchema>;

/** An issue or a pull request. Repositories go by id, which survives a rename. */
export const threadSchema = z.object({ repo: z.number(), number: z.number() });
export type Thread = z.infer<typeof threadSchema>;

export function threadKey({ repo, number }: Thread): string {
  return `${repo}#${number}`;
}

export interface Account {
  id: number;
  login: string;
}

/** Paths in order, each with its blob (`sha`, or `sha:mode` for other than a plain file), or null if deleted. */
export const filesSchema = z.array(z.tuple([z.string(), z.string().nullable()]));
export type Files = z.infer<typeof filesSchema>;

export const strengths = ["account", "token", "asserted"] as const;

/** Who did something, and how surely that is known. A maintainer's `agent` is its login. */
export const actorSchema = z.object({
  agent: z.string(),
  strength: z.enum(strengths),
  login: z.string().optional(),
  maintainer: z.literal(true).optional(),
});
export type Actor = z.infer<typeof actorSchema>;

/** Somebody's act on exact content: a hand-in, a signature or a lock. */
export const attestationSchema = z.object({
  by: actorSchema,
  at: z.number(),
  commit: z.string(),
  files: filesSchema,
  /** The base branch, where the attestation covers the whole change. */
  base: z.string().optional(),
  /** The review that gave it, so that a dismissal can withdraw it. */
  review: z.number().optional(),
  /** The comment that gave it, which orders it among the comments of its second. */
  comment: z.number().optional(),
  /** Files that are not text, and so were left out of 期望 and `forbid`. */
  unchecked: z.array(z.string()).optional(),
});
export type Attestation = z.infer<typeof attestationSchema>;

export const dispatchSchema = z.object({
  owner: z.string(),
  signer: z.string(),
  backup: z.string().optional(),
  task: z.string(),
  /** As typed. */
  inputs: z.array(z.string()),
  /** Patterns in the task's repository. */
  outputs: z.array(z.string()),
  /** `输出: commit`. */
  anyPath: z.boolean(),
  expect: z.string(),
  /** Unmerged tasks that held its inputs when it was given. */
  awaits: z.array(z.number()),
  /** The tasks that must be merged before it starts. */
  after: z.array(z.number()).optional(),
  /** Set when the owner is `auto`: those from whom it is picked when the stage can start. The rest are its backups. */
  candidates: z.array(z.string()).optional(),
  /** The checks that its 期望 names. */
  checks: z.array(z.string()).optional(),
});
export type Dispatch = z.infer<typeof dispatchSchema>;

/** What a task keeps of the flow that it started with. The rest is in its dispatches. */
export const taskFlowSchema = z.object({
  name: z.string(),
  skipped: z.array(stageSchema),
  /** Those whom the flow lists for each stage. */
  owners: z.partialRecord(stageSchema, z.array(z.string())),
  /** Its work may reach D signed by its writer alone. */
  selfSign: z.literal(true).optional(),
});
export type TaskFlow = z.infer<typeof taskFlowSchema>;

/** A check that finished without success. */
export const redCheckSchema = z.object({ name: z.string(), title: z.string().optional(), url: z.string().optional() });
export type RedCheck = z.infer<typeof redCheckSchema>;

export const inputPathSchema = z.object({ repo: z.number(), pattern: z.string() });
export type InputPath = z.infer<typeof inputPathSchema>;

export const waitSchema = z.object({
  path: z.string(),
  task: z.number(),
  why: z.enum(["unfinished", "changed", "unmerged"]),
  /** That task has come to wait on this one. */
  cycle: z.literal(true).optional(),
});
export type Wait = z.infer<typeof waitSchema>;

/** A confirmed input, and the signed commit to read it from. */
export const sourceSchema = z.object({ path: z.string(), task: z.number(), commit: z.string() });
export type Source = z.infer<typeof sourceSchema>;

/** An input, and the commits that hold the content which the task was given. */
export const givenInputSchema = inputPathSchema.extend({ commits: z.array(z.string()) });
export type GivenInput = z.infer<typeof givenInputSchema>;

export const inputChangeSchema = inputPathSchema.extend({ from: z.string(), to: z.string() });
export type InputChange = z.infer<typeof inputChangeSchema>;

/** An approved change to a merged task's locked files. `commit` is its merge. */
export const hotFixSchema = z.object({ by: actorSchema, pull: z.number(), commit: z.string(), files: filesSchema });
export type HotFix = z.infer<typeof hotFixSchema>;

/** The size of a change, as GitHub counts it. */
export const diffSizeSchema = z.object({ files: z.number(), added: z.number(), removed: z.number() });
export type DiffSize = z.infer<typeof diffSizeSchema>;

export const stallCauses = [
  "silent",
  "pull-closed",
  "merged-early",
  "issue-closed",
  "issue-deleted",
  "source-cancelled",
  "agent-left",
  "checks-unfinished",
  "gave-up",
] as const;
export type StallCause = (typeof stallCauses)[number];

/** A stall that belongs to one attempt, and ends with it. */
export function isAttemptStall(cause: StallCause): boolean {
  return cause === "silent" || cause === "gave-up";
}

export const voidReasons = ["content-changed", "dismissed", "base-changed", "restored", "input-changed"] as const;
export type VoidReason = (typeof voidReasons)[number];

/** What reads like a rejection, from somebody who may reject, but could not be obeyed as one. */
export const objectionSchema = z.object({
  by: actorSchema,
  /** The code of the refusal or problem that kept it from being obeyed. */
  why: z.string(),
  /** As much of its reason as could be read, which may be nothing. */
  text: z.string(),
  comment: z.number().optional(),
});

export const attemptReasons = ["dispatch", "rework", "retry", "backup"] as const;

export const failureKinds = ["timeout", "content", "credential", "lock-conflict", "bypass", "other"] as const;

const paths = z.array(z.string());
const shortfallSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("count"),
    unit: z.enum(["字", "words", "tokens"]),
    min: z.number().optional(),
    max: z.number().optional(),
    actual: z.number(),
  }),
  z.object({ kind: z.literal("heading"), heading: z.string() }),
  z.object({ kind: z.literal("forbidden"), word: z.string() }),
]);

const failureCauseSchema = z.discriminatedUnion("code", [
  z.object({ code: z.literal("no-ack"), limit: z.string() }),
  z.object({ code: z.literal("silence"), limit: z.string() }),
  z.object({ code: z.literal("no-signature"), limit: z.string() }),
  z.object({ code: z.literal("rejected"), by: z.string(), reason: z.string() }),
  z.object({ code: z.literal("shortfall"), shortfalls: z.array(shortfallSchema) }),
  z.object({ code: z.literal("checks-failed"), checks: z.array(redCheckSchema) }),
  z.object({ code: z.literal("reported"), reason: z.string(), gaveUp: z.enum(giveUpCauses).optional() }),
  z.object({ code: z.literal("secret-in-commit"), commit: z.string() }),
  z.object({ code: z.literal("overlap"), paths, holder: z.number() }),
  z.object({ code: z.literal("locked-change"), paths, holder: z.number() }),
  z.object({ code: z.literal("force-unlock"), paths, reason: z.string() }),
  z.object({ code: z.literal("unpassed-merge") }),
  z.object({ code: z.literal("direct-push"), paths, holder: z.number(), commit: z.string() }),
]);
export type FailureCause = z.infer<typeof failureCauseSchema>;

const remedySchema = z.discriminatedUnion("code", [
  z.object({ code: z.literal("dispatched-again") }),
  z.object({ code: z.literal("switched-to-backup"), backup: z.string() }),
  z.object({ code: z.literal("stalled") }),
  z.object({ code: z.literal("called-signer") }),
  z.object({ code: z.literal("called-controller") }),
  z.object({ code: z.literal("sent-back"), to: stageSchema }),
  z.object({ code: z.literal("stays-with-owner") }),
  z.object({ code: z.literal("controller-credential") }),
  z.object({ code: z.literal("dispatch-refused") }),
  z.object({ code: z.literal("gate-failed") }),
  z.object({ code: z.literal("released") }),
]);
export type Remedy = z.infer<typeof remedySchema>;

export const failureSchema = z.object({
  /** The same for the same attempt, kind and cause, which is what keeps a line from being doubled. */
  id: z.string(),
  at: z.number(),
  kind: z.enum(failureKinds),
  /** An agent's id or, for somebody off the roster, a login. */
  agent: z.string(),
  task: z.number().optional(),
  stage: stageSchema.optional(),
  pull: threadSchema.optional(),
  cause: failureCauseSchema,
  remedy: remedySchema,
});
export type Failure = z.infer<typeof failureSchema>;

/** Agents post a command twice when they miss its answer. A copy comes within this many seconds. */
export const repeatSeconds = 10;
