import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import type { Task } from "../model/task.ts";

/** `/status` and `/help`, which differ only in the answer that is rendered. */
export async function ask(
  changeset: Changeset,
  act: Act,
  task: Task | undefined,
  request: RequestOf<"status" | "help">,
): Promise<Ruling> {
  const by = await authorise(changeset, act, { command: request.kind, as: request.as, likely: [] });
  if (isRefusal(by)) return by;
  changeset.notices.push({ kind: request.kind, thread: act.thread, task: task?.number });
  return undefined;
}
