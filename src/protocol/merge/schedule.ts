import type { Roster } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { taskOfPull } from "../model/lookups.ts";
import type { Task } from "../model/task.ts";

// Time for the pass to show on GitHub, and for an objection of the same moment to arrive.
export const mergeDelayMs = 2000;

/** The key of the timer at which the bot next tries to merge a task. It is stored. */
export function mergeTimer(task: number): string {
  return `merge:${task}`;
}

/** Whether the bot is to merge the task, as soon as nothing is in the way. */
export function awaitsAutoMerge(task: Task, roster: Roster | undefined): boolean {
  return roster?.merge === "auto" && task.phase === "done" && task.stalls.length === 0 && !task.objections?.length;
}

/** Sets the timer of each task that the bot is to merge, and that the decision has touched. */
export async function scheduleMerges(changeset: Changeset, touched: Task[]): Promise<void> {
  const { roster } = await changeset.workspace();
  if (roster?.merge !== "auto") return;
  const pulled = await Promise.all(changeset.changed("pull").map((pull) => taskOfPull(changeset, pull)));
  for (const task of [...touched, ...pulled]) {
    if (task && awaitsAutoMerge(task, roster))
      changeset.timers.set(mergeTimer(task.number), changeset.facts.now + mergeDelayMs);
  }
}
