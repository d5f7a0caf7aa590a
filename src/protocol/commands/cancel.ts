import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import type { Task } from "../model/task.ts";

export async function cancel(
  changeset: Changeset,
  act: Act,
  here: Task | undefined,
  request: RequestOf<"cancel">,
): Promise<Ruling> {
  const task = request.task === undefined ? here : await changeset.get("task", request.task);
  const by = await authorise(changeset, act, { command: "cancel", as: request.as, likely: [] }, task);
  if (isRefusal(by)) return by;
  if (!task) return { code: "no-task" };
  if (task.phase === "merged") return { code: "task-over", phase: task.phase };
  if (task.phase !== "cancelled")
    await changeset.emit({ type: "Cancelled", task: task.number, by, reason: request.reason ?? "" });
  return undefined;
}
