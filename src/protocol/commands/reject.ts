import { cedeOnReopening } from "../holds/handovers.ts";
import type { Roster } from "../identity/roster.ts";
import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import { acknowledgedAttempt } from "../lifecycle/attempts.ts";
import { recordFailure } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import { isFinal, lastWritingStage, type StageName, stageIndex } from "../model/stages.ts";
import { currentAttempt, isSkipped, lastStageWithOutputs, ownerOf, previousStage, type Task } from "../model/task.ts";
import { endObjectionBy, likelyRejecters, objectionBy } from "./objections.ts";
import { repeatsRejection } from "./repeats.ts";

function fallsBackTo(task: Task, roster: Roster): StageName {
  const stage = task.current;
  if (roster.onReject === "previous") {
    return task.flow && isFinal(stage) ? lastStageWithOutputs(task) : (previousStage(task, stage) ?? stage);
  }
  return stageIndex(stage) < stageIndex(lastWritingStage) ? stage : lastWritingStage;
}

export async function reject(
  changeset: Changeset,
  act: Act,
  task: Task,
  request: RequestOf<"reject">,
): Promise<Ruling> {
  const roster = await changeset.roster();
  const stage = task.current;
  const likely = likelyRejecters(task, roster);
  const by = await authorise(changeset, act, { command: "reject", as: request.as, likely }, task);
  if (isRefusal(by)) return by;
  const acknowledged = acknowledgedAttempt(changeset, task);
  // An objection may have been heard only after its stage had passed, so its author need not wait for the next `/ack`.
  const isExcused = isRefusal(acknowledged) && acknowledged.code === "not-acknowledged" && objectionBy(task, by.agent);
  const attempt = (isExcused && currentAttempt(task)) || acknowledged;
  if (isRefusal(attempt)) return attempt;
  const { reason, to: named = fallsBackTo(task, roster) } = request;
  const to = (isSkipped(task, named) && previousStage(task, named)) || named;
  if (repeatsRejection(changeset, act, task, by, reason)) return undefined;
  // A review's reasons may all be on the diff.
  if (reason.trim() === "" && !act.review) return { code: "reason-required" };
  if (stageIndex(to) > stageIndex(stage)) return { code: "cannot-reject-forward", to, current: stage };
  await recordFailure(changeset, {
    task,
    kind: "content",
    agent: ownerOf(task, to) ?? attempt.owner,
    cause: { code: "rejected", by: by.agent, reason },
    remedy: { code: "sent-back", to },
  });
  await changeset.emit({ type: "Rejected", task: task.number, stage, to, by, reason });
  await endObjectionBy(changeset, task, by, "rejected");
  await cedeOnReopening(changeset, task);
  return undefined;
}
