import type { Pull } from "./pull.ts";
import type { StageName } from "./stages.ts";
import { currentAttempt, type Task } from "./task.ts";

/** Where a task stood on the page that somebody acted from. Zero and the empty string stand for none. */
export interface Seen {
  stage: StageName;
  attempt: number;
  commit: string;
  /** The base branch's name. Its tip moves with every record, and no signature covers that. */
  base: string;
  /** When one of its inputs last changed. */
  staleAt: number;
  /** What else decides what a button does, which can change while all of the above stays. */
  details?: string;
}

function detailsOf(task: Task, pull: Pull | undefined): string {
  const holders = (pull?.verdict?.reasons ?? []).flatMap((each) => (each.code === "held-by-task" ? each.holder : []));
  return JSON.stringify({
    // With the same commit, a base branch that is rewound brings more into the change.
    change: pull && [pull.change.commits.length, pull.change.files.length],
    objections: task.objections?.map(({ by, at }) => [by.agent, at]) ?? [],
    held: [holders.length, ...new Set(holders)],
    dispatchedAt: task.stages[task.current].dispatchedAt,
  });
}

export function seenOf(task: Task, pull: Pull | undefined): Seen {
  return {
    stage: task.current,
    attempt: currentAttempt(task)?.number ?? 0,
    commit: pull?.head ?? "",
    base: pull?.base ?? "",
    staleAt: task.stale?.at ?? 0,
    details: detailsOf(task, pull),
  };
}

export function isSameSeen(a: Seen, b: Seen): boolean {
  return (
    a.stage === b.stage &&
    a.attempt === b.attempt &&
    a.commit === b.commit &&
    a.base === b.base &&
    a.staleAt === b.staleAt &&
    a.details === b.details
  );
}
