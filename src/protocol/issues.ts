import type { Draft } from "./draft.ts";
import type { Ruling } from "./refusals.ts";
import { cancel } from "./setbacks.ts";
import type { Act } from "./speaker.ts";
import { isOver, neverRan } from "./task.ts";
import { secondOf } from "./values.ts";

export type IssueNews = "marked-as-task" | "closed" | "closed-as-not-planned" | "reopened" | "deleted";

/** What becomes of a task when something happens to its issue. */
export async function observeIssue(draft: Draft, act: Act, news: IssueNews): Promise<Ruling> {
  const { number, repo } = act.thread;
  if (act.isPull || repo !== (await draft.workspace()).hub.id) return undefined;
  const task = await draft.get("task", number);
  const opens = task ? neverRan(task) && news === "reopened" : news === "marked-as-task";
  if (opens) await draft.emit({ type: "TaskOpened", task: number, title: act.title });
  if (!task || isOver(task) || news === "marked-as-task") return undefined;
  if (secondOf(draft.at) < secondOf(task.openedAt)) return undefined;
  if (news === "reopened") {
    if (task.stalls.includes("issue-closed"))
      await draft.emit({ type: "Resumed", task: number, cause: "issue-closed" });
    return undefined;
  }
  if (task.phase === "pending") {
    await draft.emit({ type: "Cancelled", task: number, reason: "" });
    return undefined;
  }
  // Closed by somebody who may not cancel, it is closed before its time like any other.
  if (news === "closed-as-not-planned" && !(await cancel(draft, act, task, { kind: "cancel" }))) return undefined;
  const cause = news === "deleted" ? "issue-deleted" : "issue-closed";
  if (task.phase === "open" && !task.stalls.includes(cause)) await draft.emit({ type: "Stalled", task: number, cause });
  return undefined;
}
