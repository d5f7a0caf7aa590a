import { checkRight, wasReplaced } from "../identity/rights.ts";
import { sameName } from "../identity/roster.ts";
import { type Act, identify, isRefusal } from "../identity/speaker.ts";
import { revive, runningAttempt } from "../lifecycle/attempts.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import { stagesFrom, stageTable } from "../model/stages.ts";
import { ownerOf, type Task } from "../model/task.ts";

export async function acknowledge(
  changeset: Changeset,
  act: Act,
  task: Task,
  request: RequestOf<"ack">,
): Promise<Ruling> {
  const stage = task.current;
  const owners = stagesFrom(stage).map((each) => (stageTable[each].needsAck ? ownerOf(task, each) : undefined));
  const by = await identify(changeset, act, { command: "ack", as: request.as, likely: owners });
  if (isRefusal(by)) return by;
  const own = stagesFrom(stage)[owners.findIndex((owner) => sameName(owner, by.agent))];
  if (own && own !== stage && !wasReplaced(by, task)) return { code: "not-started", stage: own };
  const attempt = checkRight("ack", by, await changeset.roster(), task) ?? runningAttempt(changeset, task);
  if (isRefusal(attempt)) return attempt;
  if (attempt.acknowledgedAt !== undefined && !task.stalls.includes("silent")) return undefined;
  await changeset.emit({
    type: "Acknowledged",
    task: task.number,
    stage,
    by,
    comment: act.edit ? undefined : act.comment,
  });
  await revive(changeset, task);
  return undefined;
}
