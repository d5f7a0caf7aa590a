import type { Draft } from "./draft.ts";
import { recordFailure, someOf } from "./failures.ts";
import { judge } from "./gate.ts";
import { holdFinder, holdsOf } from "./holds.ts";
import { cleanPattern, matcher, overlap, splitRepository } from "./paths.ts";
import { observePull } from "./pulls.ts";
import type { Ruling } from "./refusals.ts";
import type { RequestOf } from "./requests.ts";
import type { Roster } from "./roster.ts";
import { acknowledgedAttempt } from "./signing.ts";
import { type Act, authorise, isRefusal } from "./speaker.ts";
import { type StageName, stageBefore, stageIndex, stageNames } from "./stages.ts";
import { currentAttempt, ownerOf, pullOf, type Task } from "./task.ts";
import { signerOf, turnOf } from "./turn.ts";
import { type Actor, secondOf, type Thread } from "./values.ts";

function overRefusal({ phase }: Task): Ruling {
  return phase === "merged" || phase === "cancelled" ? { code: "task-over", phase } : undefined;
}

function fallsBackTo(stage: StageName, roster: Roster): StageName {
  if (roster.onReject === "previous") return stageBefore(stage) ?? stage;
  return stage === "A-draft" ? stage : "B-refine";
}

export async function reject(draft: Draft, act: Act, task: Task, request: RequestOf<"reject">): Promise<Ruling> {
  const roster = await draft.roster();
  const stage = task.current;
  const auditing = stage === "C-audit" && !currentAttempt(task)?.handIn;
  const likely = [auditing ? ownerOf(task, stage) : undefined, signerOf(task, stage, roster)];
  const by = await authorise(draft, act, { act: "reject", as: request.as, likely }, task);
  if (isRefusal(by)) return by;
  const attempt = acknowledgedAttempt(draft, task);
  if (isRefusal(attempt)) return attempt;
  const { reason, to = fallsBackTo(stage, roster) } = request;
  if (reason.trim() === "") return { code: "reason-required" };
  if (stageIndex(to) > stageIndex(stage)) return { code: "cannot-reject-forward", to, current: stage };
  await recordFailure(draft, {
    task,
    kind: "content",
    agent: ownerOf(task, to) ?? attempt.owner,
    cause: { code: "rejected", by: by.agent, reason },
    remedy: { code: "sent-back", to },
  });
  await draft.emit({ type: "Rejected", task: task.number, stage, to, by, reason });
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
    remedy: { code: request.failure === "credential" ? "controller-credential" : "called-controller" },
    alert: act.thread,
  });
  return undefined;
}

/** Releases the paths of other tasks that block a pull request. False if none do. */
async function releaseBlockers(
  draft: Draft,
  thread: Thread,
  by: Actor,
  request: RequestOf<"unlock">,
  task?: Task,
): Promise<boolean> {
  const pull = await observePull(draft, thread);
  if (pull?.state !== "open") return false;
  const named = request.path === undefined ? undefined : matcher([patternOf(request.path)]);
  const paths = (await judge(draft, pull)).reasons.flatMap((reason) =>
    reason.code === "held-by-task" && (named?.(reason.path) ?? true)
      ? [{ holder: reason.holder, path: reason.path }]
      : [],
  );
  if (paths.length === 0) return false;
  const reason = request.reason ?? "";
  await recordFailure(draft, {
    task,
    pull: thread,
    kind: "lock-conflict",
    agent: by.agent,
    cause: { code: "force-unlock", paths: someOf(paths.map(({ path }) => path)), reason },
    remedy: { code: "released" },
  });
  await draft.emit({ type: "ForceUnlock", by, reason, what: { pull: thread, paths } });
  return true;
}

function patternOf(typed: string): string {
  return cleanPattern(splitRepository(typed).path) ?? ".";
}

function stageToReopen(task: Task, { stage, path }: RequestOf<"unlock">): StageName | undefined {
  const locked = stageNames.filter((each) => task.stages[each].attempt?.lock);
  if (stage) return locked.find((each) => each === stage);
  if (path === undefined) return locked.at(-1);
  const holds = holdsOf(task).filter(({ kind }) => kind === "locked");
  const pattern = patternOf(path);
  return holdFinder(holds)(pattern)?.stage ?? holds.find((hold) => overlap(hold.pattern, pattern))?.stage;
}

export async function forceUnlock(
  draft: Draft,
  act: Act,
  task: Task | undefined,
  request: RequestOf<"unlock">,
): Promise<Ruling> {
  const by = await authorise(draft, act, { act: "unlock", as: request.as, likely: [] }, task);
  if (isRefusal(by)) return by;
  // Through the API there is only the task's number, which then stands for its pull request too.
  const pull = act.isPull ? act.thread : task && "agent" in act.from ? pullOf(task) : undefined;
  if (pull && !request.stage && (await releaseBlockers(draft, pull, by, request, task))) return undefined;
  if (!task) return { code: act.isPull ? "nothing-locked" : "no-task" };
  const over = overRefusal(await draft.task(task.number));
  if (over) return over;
  const stage = stageToReopen(task, request);
  const held = stage && task.stages[stage].attempt?.lock;
  if (!stage || !held) return { code: "nothing-locked" };
  if (secondOf(draft.at) < secondOf(held.at)) return { code: "stale-act", stage };
  const reason = request.reason ?? "";
  await recordFailure(draft, {
    task,
    kind: "lock-conflict",
    agent: by.agent,
    cause: { code: "force-unlock", paths: someOf(held.files.map(([path]) => path)), reason },
    about: [stage, task.attempts],
    remedy: { code: "sent-back", to: stage },
  });
  await draft.emit({ type: "ForceUnlock", by, reason, what: { task: task.number, stage } });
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
