import type { Period } from "../protocol/model/facts.ts";

// Databases hold these spellings, so changing one takes a migration.

/** What a projection shows. */
export type Subject =
  | { kind: "check"; repo: number; head: string }
  | { kind: "card"; task: number }
  | { kind: "labels"; task: number }
  | { kind: "plans" }
  | { kind: "records" }
  | { kind: "lessons" };

export const projectionKeys = {
  check: (repo: number, head: string): string => `check:${repo}:${head}`,
  card: (task: number): string => `card:${task}`,
  labels: (task: number): string => `labels:${task}`,
  /** The issues of planned tasks. */
  plans: "plans",
  records: "records",
  lessons: "lessons",
} as const;

export function parseProjectionKey(key: string): Subject {
  const [kind, id, head = ""] = key.split(":");
  if (kind === "check") return { kind, repo: Number(id), head };
  if (kind === "card" || kind === "labels") return { kind, task: Number(id) };
  if (kind === "plans" || kind === "records" || kind === "lessons") return { kind };
  throw new Error(`${key} is not the key of a projection.`);
}

export type ProjectionLane = "publish" | "records";

/** Commits are slow, so they have a lane of their own. */
export function laneOf(key: string): ProjectionLane {
  return key === projectionKeys.records || key === projectionKeys.lessons ? "records" : "publish";
}

/** A slot groups the writes of the outbox that depend on each other. */
export const slots = {
  call: (task: number): string => `call:${task}`,
  unlabel: (task: number): string => `unlabel:${task}`,
  session: (key: string): string => `session:${key}`,
};

export function taskOfCallSlot(slot: string | undefined): number | undefined {
  const [kind, task] = slot?.split(":") ?? [];
  return kind === "call" ? Number(task) : undefined;
}

/** A note's key, which tells the compiler what the note holds. */
export type NoteKey<Value> = string & { readonly holds?: Value };

/** GitHub can block these and still take checks. Cards, labels and reactions count as comments. */
export type WriteKind = "comments" | "records";

/** The notes of the whole server, which are kept under workspace 0. */
export const serverNotes = {
  heartbeat: "heartbeat" as NoteKey<number>,
  health: "health" as NoteKey<string>,
  discovered: "discovered" as NoteKey<number>,
  /** Until when GitHub wants no calls, or none of one kind. */
  paused: (installation: number, kind?: WriteKind): NoteKey<number> =>
    kind ? `paused:${installation}:${kind}` : `paused:${installation}`,
  /** The latest times in which GitHub wanted no calls at all. */
  pastPauses: (installation: number | "%"): NoteKey<Period[]> => `past-pauses:${installation}`,
  /** How many times in a row GitHub has blocked one sort of write, such as a card. */
  blocks: (installation: number, kind: WriteKind): NoteKey<{ sort: string; count: number }> =>
    `blocks:${installation}:${kind}`,
  listed: (installation: number): NoteKey<number> => `listed:${installation}`,
  listedRepo: (repo: number): NoteKey<true> => `listed-repo:${repo}`,
  watermark: (repo: number): NoteKey<number> => `watermark:${repo}`,
  tip: (repo: number): NoteKey<string> => `tip:${repo}`,
  newestTip: (repo: number): string => `newest-tip:${repo}`,
  swept: (repo: number): string => `swept:${repo}`,
};

/** How far the bot has got with merging a task. */
export interface MergeProgress {
  /** When a merge was sent that may have got through. */
  sentAt?: number;
  /** Since when obstacles of one kind have been in the way. */
  waiting?: { kind: string; since: number };
}

export const workspaceNotes = {
  merge: (task: number): NoteKey<MergeProgress> => `merge:${task}`,
  restored: "restored" as NoteKey<{ at: number }>,
  /** The time of the restore after which a task's pass was seen on GitHub. */
  passSeen: (task: number): NoteKey<number> => `pass-seen:${task}`,
  /** A commit has been judged since this restore. `verdict` is the digest of a pass that is being withheld. */
  withheld: (repo: number, head: string): NoteKey<{ restoredAt: number; verdict?: string }> =>
    `withheld:${repo}:${head}`,
  passesReviewed: "passes-reviewed" as NoteKey<true>,
  outOfReach: (repo: number): NoteKey<number> => `out-of-reach:${repo}`,
  backInReach: "back-in-reach" as NoteKey<number>,
  parked: "parked" as NoteKey<{ count: number; since: number; waitMs: number }>,
  /** Whether a branch requires the check. */
  enforced: (repo: number, branch: string): NoteKey<boolean> => `enforced:${repo}:${branch}`,
  /** The branch that the records go to while protection keeps them off their own. */
  recordsMoved: "records-moved" as NoteKey<string>,
  /** The branch on which the records keep losing the race with other pushes. */
  recordsBusy: "records-busy" as NoteKey<string>,
  recordSet: (kind: "records" | "lessons", name: string): string => `${kind}:${name}`,
  /** When a write that may have been made was first missed in GitHub's lists. */
  unseen: (write: string): NoteKey<number> => `unseen:${write}`,
  /** The time of the restore after which the issues of planned tasks were looked for. */
  plannedIssuesListed: "planned-issues-listed" as NoteKey<number>,
  /** A discussion's or a planned task's issue, until the ledger has its number. */
  thread: (marker: string): NoteKey<number | "sending"> => `thread:${marker}`,
};

/** How the keys start of the notes that hold nothing but a time. */
export const timeNotePrefixes = ["heartbeat", "paused", "discovered", "listed:", "watermark:", "back-in-reach"];
