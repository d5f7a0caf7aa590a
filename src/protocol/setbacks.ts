import { acknowledgedAttempt, overRefusal } from "./attempts.ts";
import type { Draft } from "./draft.ts";
import { recordFailure } from "./failures.ts";
import { giveWayOnReopening } from "./handovers.ts";
import { endObjectionBy, likelyRejecters, objectionBy } from "./objections.ts";
import type { Ruling } from "./refusals.ts";
import type { RequestOf } from "./requests.ts";
import type { Roster } from "./roster.ts";
import { type Act, authorise, isRefusal } from "./speaker.ts";
import { type StageName, stageBefore, stageIndex } from "./stages.ts";
import { currentAttempt, ownerOf, type Task } from "./task.ts";
import { turnOf } from "./turn.ts";

function fallsBackTo(stage: StageName, roster: Roster): StageName {
  if (roster.onReject === "previous") return stageBefore(stage) ?? stage;
  return stage === "A-draft" ? stage : "B-refine";
}

export async function reject(draft: Draft, act: Act, task: Task, request: RequestOf<"reject">): Promise<Ruling> {
  const roster = await draft.roster();
  const stage = task.current;
  const likely = likelyRejecters(task, roster);
  const by = await authorise(draft, act, { act: "reject", as: request.as, likely }, task);
  if (isRefusal(by)) return by;
  const acknowledged = acknowledgedAttempt(draft, task);
  // An objection may have been heard only after its stage had passed, so its author need not wait for the next `/ack`.
  const isExcused = isRefusal(acknowledged) && acknowledged.code === "not-acknowledged" && objectionBy(task, by.agent);
  const attempt = (isExcused && currentAttempt(task)) || acknowledged;
  if (isRefusal(attempt)) return attempt;
  const { reason, to = fallsBackTo(stage, roster) } = request;
  // A review's reasons may all be on the diff.
  if (reason.trim() === "" && !act.review) return { code: "reason-required" };
  if (stageIndex(to) > stageIndex(stage)) return { code: "cannot-reject-forward", to, current: stage };
  await recordFailure(draft, {
    task,
    kind: "content",
    agent: ownerOf(task, to) ?? attempt.owner,
    cause: { code: "rejected", by: by.agent, reason },
    remedy: { code: "sent-back", to },
  });
  await draft.emit({ type: "Rejected", task: task.number, stage, to, by, reason });
  await endObjectionBy(draft, task, by, "rejected");
  await giveWayOnReopening(draft, task);
  return undefined;
}

export async function reportFailure(draft: Draft, act: Act, task: Task, request: RequestOf<"fail">): Promise<Ruling> {
  const roster = await draft.roster();
  const likely = [turnOf(task, roster)?.agent, ownerOf(task, task.current)];
  const by = await authorise(draft, act, { act: "fail", as: request.as, likely }, task);
  if (isRefusal(by)) return by;
  const over = overRefusal(task);
  if (over) return over;
  await recordFailure(draft, {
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
  draft: Draft,
  act: Act,
  here: Task | undefined,
  request: RequestOf<"cancel">,
): Promise<Ruling> {
  const task = request.task === undefined ? here : await draft.get("task", request.task);
  const by = await authorise(draft, act, { act: "cancel", as: request.as, likely: [] }, task);
  if (isRefusal(by)) return by;
  if (!task) return { code: "no-task" };
  if (task.phase === "merged") return { code: "task-over", phase: task.phase };
  if (task.phase !== "cancelled")
    await draft.emit({ type: "Cancelled", task: task.number, by, reason: request.reason ?? "" });
  return undefined;
}
