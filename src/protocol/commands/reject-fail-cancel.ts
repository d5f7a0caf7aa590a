import { cedeOnReopening } from "../holds/handovers.ts";
import type { Roster } from "../identity/roster.ts";
import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import { acknowledgedAttempt, overRefusal } from "../lifecycle/attempts.ts";
import { recordFailure } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import { type StageName, stageBefore, stageIndex } from "../model/stages.ts";
import { currentAttempt, ownerOf, type Task } from "../model/task.ts";
import { turnOf } from "../model/turn.ts";
import { endObjectionBy, likelyRejecters, objectionBy } from "./objections.ts";

function fallsBackTo(stage: StageName, roster: Roster): StageName {
  if (roster.onReject === "previous") return stageBefore(stage) ?? stage;
  return stage === "A-draft" ? stage : "B-refine";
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
  const by = await authorise(changeset, act, { act: "reject", as: request.as, likely }, task);
  if (isRefusal(by)) return by;
  const acknowledged = acknowledgedAttempt(changeset, task);
  // An objection may have been heard only after its stage had passed, so its author need not wait for the next `/ack`.
  const isExcused = isRefusal(acknowledged) && acknowledged.code === "not-acknowledged" && objectionBy(task, by.agent);
  const attempt = (isExcused && currentAttempt(task)) || acknowledged;
  if (isRefusal(attempt)) return attempt;
  const { reason, to = fallsBackTo(stage, roster) } = request;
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

export async function reportFailure(
  changeset: Changeset,
  act: Act,
  task: Task,
  request: RequestOf<"fail">,
): Promise<Ruling> {
  const roster = await changeset.roster();
  const likely = [turnOf(task, roster)?.agent, ownerOf(task, task.current)];
  const by = await authorise(changeset, act, { act: "fail", as: request.as, likely }, task);
  if (isRefusal(by)) return by;
  const over = overRefusal(task);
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

export async function cancel(
  changeset: Changeset,
  act: Act,
  here: Task | undefined,
  request: RequestOf<"cancel">,
): Promise<Ruling> {
  const task = request.task === undefined ? here : await changeset.get("task", request.task);
  const by = await authorise(changeset, act, { act: "cancel", as: request.as, likely: [] }, task);
  if (isRefusal(by)) return by;
  if (!task) return { code: "no-task" };
  if (task.phase === "merged") return { code: "task-over", phase: task.phase };
  if (task.phase !== "cancelled")
    await changeset.emit({ type: "Cancelled", task: task.number, by, reason: request.reason ?? "" });
  return undefined;
}
