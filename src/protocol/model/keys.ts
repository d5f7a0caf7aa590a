import { type Thread, threadKey } from "./values.ts";

// These spellings are stored. Changing one takes a migration.

/** The key of a merge group's document. */
export function commitKey(repo: number, head: string): string {
  return `${repo}:${head}`;
}

/** Sorts a queue: rework first, then first come, first served. */
export function queueOrder(task: number, { rework, at }: { rework: boolean; at: number }): string {
  return [rework ? 0 : 1, `${Math.floor(at)}`.padStart(14, "0"), `${task}`.padStart(10, "0")].join(":");
}

/** The index terms by which documents are found, for each kind of document. */
export const terms = {
  task: {
    open: "open",
    /** Merged, and waiting for the controller to accept a changed input. */
    stale: "stale",
    input: (repo: number, anchor: string) => `input:${repo}:${anchor}`,
    inHand: (agent: string) => `in-hand:${agent.toLowerCase()}`,
    /** The beginning of a term that ends in the task's `queueOrder`. */
    queue: (agent: string) => `queue:${agent.toLowerCase()}:`,
    /** Has checks in a 期望, and is either handed in and unsigned, or at D and unmerged. */
    checked: "checked",
    missingInput: "missing-input",
    claim: (repo: number | undefined, anchor: string) => `claim:${repo}:${anchor}`,
    pull: (pull: Thread) => `pull:${threadKey(pull)}`,
    awaits: (task: number) => `awaits:${task}`,
    cededTo: (task: number) => `ceded:${task}`,
  },
  pull: {
    /** The beginning of every `openIn`. */
    open: "open:",
    passing: "passing",
    failing: "failing",
    openIn: (repo: number) => `open:${repo}:`,
    head: (repo: number, head: string) => `head:${commitKey(repo, head)}`,
    names: (task: number) => `names:${task}`,
  },
  group: { member: (pull: Thread) => `member:${threadKey(pull)}` },
  failure: { task: (task: number) => `task:${task}` },
  session: { awaits: (agent: string) => `awaits:${agent.toLowerCase()}` },
} as const;

/** The timers that the rules set. */
export const timerKeys = {
  task: (task: number) => `task:${task}`,
  merge: (task: number) => `merge:${task}`,
  session: (key: string) => `session:${key}`,
  pull: (pull: Thread) => `pull:${threadKey(pull)}`,
} as const;
