import { cancel } from "../commands/cancel.ts";
import type { Act } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import { isOver, neverRan } from "../model/task.ts";
import { secondOf } from "../model/values.ts";

export type IssueChange = "marked-as-task" | "closed" | "closed-as-not-planned" | "reopened" | "deleted" | "renamed";

/** What becomes of a task when something happens to its issue. */
export async function observeIssue(changeset: Changeset, act: Act, change: IssueChange): Promise<Ruling> {
  const { number, repo } = act.thread;
  if (act.isPull || repo !== (await changeset.workspace()).hub.id) return undefined;
  const task = await changeset.get("task", number);
  if (change === "renamed") {
    if (task && task.title !== act.title) await changeset.emit({ type: "TaskRenamed", task: number, title: act.title });
    return undefined;
  }
  const opens = task ? neverRan(task) && change === "reopened" : change === "marked-as-task";
  if (opens) await changeset.emit({ type: "TaskOpened", task: number, title: act.title });
  if (!task || isOver(task) || change === "marked-as-task") return undefined;
  if (secondOf(changeset.at) < secondOf(task.openedAt)) return undefined;
  if (change === "reopened") {
    if (task.stalls.includes("issue-closed"))
      await changeset.emit({ type: "Resumed", task: number, cause: "issue-closed" });
    return undefined;
  }
  if (task.phase === "pending") {
    await changeset.emit({ type: "Cancelled", task: number, reason: "" });
    return undefined;
  }
  // Closed by somebody who may not cancel, it is closed before its time like any other.
  if (change === "closed-as-not-planned" && !(await cancel(changeset, act, task, { kind: "cancel" }))) return undefined;
  const cause = change === "deleted" ? "issue-deleted" : "issue-closed";
  if (task.phase === "open" && !task.stalls.includes(cause))
    await changeset.emit({ type: "Stalled", task: number, cause });
  return undefined;
}
