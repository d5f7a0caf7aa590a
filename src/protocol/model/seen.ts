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
}

export function seenOf(task: Task & { stale?: { at: number } }, pull: Pull | undefined): Seen {
  return {
    stage: task.current,
    attempt: currentAttempt(task)?.number ?? 0,
    commit: pull?.head ?? "",
    base: pull?.base ?? "",
    staleAt: task.stale?.at ?? 0,
  };
}

export function isSameSeen(a: Seen, b: Seen): boolean {
  return (
    a.stage === b.stage &&
    a.attempt === b.attempt &&
    a.commit === b.commit &&
    a.base === b.base &&
    a.staleAt === b.staleAt
  );
}
