import { judge } from "../gate/judge.ts";
import { cedeOnReopening } from "../holds/handovers.ts";
import { holdFinder, holdsOf } from "../holds/holds.ts";
import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import { overRefusal } from "../lifecycle/attempts.ts";
import { recordFailure, someOf } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import { cleanPattern, matcher, overlap, splitRepository } from "../model/paths.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import { type StageName, stageNames } from "../model/stages.ts";
import { pullOf, type Task } from "../model/task.ts";
import { type Actor, secondOf, type Thread } from "../model/values.ts";
import { observePull } from "../observe/pulls.ts";

/** Releases the paths of other tasks that block a pull request. False if none do. */
async function releaseBlockers(
  changeset: Changeset,
  thread: Thread,
  by: Actor,
  request: RequestOf<"unlock">,
  task?: Task,
): Promise<boolean> {
  const pull = await observePull(changeset, thread);
  if (pull?.state !== "open") return false;
  const named = request.path === undefined ? undefined : matcher([patternOf(request.path)]);
  const paths = (await judge(changeset, pull)).reasons.flatMap((reason) =>
    reason.code === "held-by-task" && (named?.(reason.path) ?? true)
      ? [{ holder: reason.holder, path: reason.path }]
      : [],
  );
  if (paths.length === 0) return false;
  const reason = request.reason ?? "";
  await recordFailure(changeset, {
    task,
    pull: thread,
    kind: "lock-conflict",
    agent: by.agent,
    cause: { code: "force-unlock", paths: someOf(paths.map(({ path }) => path)), reason },
    remedy: { code: "released" },
    alert: by.maintainer && thread,
  });
  await changeset.emit({ type: "ForceUnlock", by, reason, what: { pull: thread, paths } });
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
  changeset: Changeset,
  act: Act,
  task: Task | undefined,
  request: RequestOf<"unlock">,
): Promise<Ruling> {
  const by = await authorise(changeset, act, { command: "unlock", as: request.as, likely: [] }, task);
  if (isRefusal(by)) return by;
  // Through the API there is only the task's number, which then stands for its pull request too.
  const pull = act.isPull ? act.thread : task && "agent" in act.from ? pullOf(task) : undefined;
  if (pull && !request.stage && (await releaseBlockers(changeset, pull, by, request, task))) return undefined;
  if (!task) return { code: act.isPull ? "nothing-locked" : "no-task" };
  const over = overRefusal(await changeset.task(task.number));
  if (over) return over;
  const stage = stageToReopen(task, request);
  const held = stage && task.stages[stage].attempt?.lock;
  if (!stage || !held) return { code: "nothing-locked" };
  // One that was overtaken by a rejection or a reopening meant a lock that is gone, not the one before it.
  if (secondOf(changeset.at) < secondOf(Math.max(held.at, task.setback?.at ?? 0))) return { code: "stale-act", stage };
  const reason = request.reason ?? "";
  await recordFailure(changeset, {
    task,
    kind: "lock-conflict",
    agent: by.agent,
    cause: { code: "force-unlock", paths: someOf(held.files.map(([path]) => path)), reason },
    about: [stage, task.attempts],
    remedy: { code: "sent-back", to: stage },
    alert: by.maintainer && act.thread,
  });
  await changeset.emit({ type: "ForceUnlock", by, reason, what: { task: task.number, stage } });
  await cedeOnReopening(changeset, task);
  return undefined;
}
