import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import { overRefusal } from "../lifecycle/attempts.ts";
import { recordFailure } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import { ownerOf, type Task } from "../model/task.ts";
import { turnOf } from "../model/turn.ts";
import { secondOf } from "../model/values.ts";

export async function reportFailure(
  changeset: Changeset,
  act: Act,
  task: Task,
  request: RequestOf<"fail">,
): Promise<Ruling> {
  const roster = await changeset.roster();
  const likely = [turnOf(task, roster)?.agent, ownerOf(task, task.current)];
  const by = await authorise(changeset, act, { command: "fail", as: request.as, likely }, task);
  if (isRefusal(by)) return by;
  // A cancellation waits for no earlier act, so a report that was made before it can be heard after it.
  const wasInTime = task.phase === "cancelled" && secondOf(changeset.at) <= secondOf(task.cancelledAt ?? 0);
  const over = wasInTime ? undefined : overRefusal(task);
  if (over) return over;
  await recordFailure(changeset, {
    task,
    kind: request.failure,
    agent: by.agent,
    cause: { code: "reported", reason: request.reason },
    about: act.edit && { comment: act.comment },
    remedy: { code: request.failure === "credential" ? "controller-credential" : "called-controller" },
    alert: act.thread,
  });
  return undefined;
}
