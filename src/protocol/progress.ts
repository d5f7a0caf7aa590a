import type { Draft } from "./draft.ts";
import { vacancyIn } from "./eligibility.ts";
import { charactersIn } from "./evidence.ts";
import { handBack, takeOver } from "./handovers.ts";
import { cancelledSourceOf, checkInputs, inputPaths } from "./inputs.ts";
import { pullOfTask } from "./lookups.ts";
import { awaitMissingInputs, noteMissingInputs } from "./missing-inputs.ts";
import { sameFiles } from "./paths.ts";
import { join, observePull } from "./pulls.ts";
import { controllerOf } from "./roster.ts";
import { stageBefore } from "./stages.ts";
import { currentAttempt, isInDoubt, isOver, type Task } from "./task.ts";
import type { Source } from "./values.ts";

async function joinWaitingPull(draft: Draft, task: Task): Promise<void> {
  const { hub } = await draft.workspace();
  const own = task.repo === hub.id ? await draft.get("pull", `${hub.id}#${task.number}`) : undefined;
  const naming = await draft.find("pull", { equal: [`names:${task.number}`] });
  for (const pull of [...(own ? [own] : []), ...naming.toSorted((a, b) => b.number - a.number)]) {
    if (await join(draft, task, pull)) return;
  }
}

async function complete(draft: Draft, task: Task): Promise<void> {
  const { signature, lock } = currentAttempt(task) ?? {};
  if (task.phase !== "open" || isInDoubt(task) || !signature || !lock || !sameFiles(signature.files, lock.files))
    return;
  const stage = task.current;
  const characters = stage === "D-sign" ? await charactersIn(draft, task.repo ?? 0, signature.files) : undefined;
  draft.reread.tasks.add(task.number);
  await draft.emit({ type: "StageCompleted", task: task.number, stage, characters });
}

/** The confirmed inputs of the current stage, or undefined while it must wait. */
async function readyInputs(draft: Draft, task: Task): Promise<Source[] | undefined> {
  const stage = task.current;
  const { dispatch, owner, sources, waits: before } = task.stages[stage];
  // A rework keeps the commits that it first started from, so it can't come to wait on a task that waits on it.
  if (!dispatch || owner !== undefined) return sources;
  if (task.stalls.includes("source-cancelled")) return undefined;
  const { waits, sources: confirmed } = await checkInputs(
    draft,
    task,
    await inputPaths(draft, task.repo, dispatch.inputs),
  );
  if (waits.length === 0) return confirmed;
  if (JSON.stringify(waits) !== JSON.stringify(before)) {
    await draft.emit({ type: "InputsAwaited", task: task.number, stage, waits });
  }
  return undefined;
}

async function start(draft: Draft, task: Task): Promise<void> {
  const stage = task.current;
  const { dispatch, owner, attempt } = task.stages[stage];
  if (task.phase !== "open" || attempt || (!dispatch && stage !== "D-sign")) return;
  const sources = await readyInputs(draft, task);
  if (!sources) return;
  if (owner === undefined) await takeOver(draft, task, dispatch?.outputs ?? []);
  // The signature and the lock may have been applied out of order; the later of them began this attempt.
  const previous = stageBefore(stage);
  const { signature, lock } = (previous && task.stages[previous].attempt) ?? {};
  await draft.emit({
    type: "AttemptStarted",
    at: Math.max(draft.at, signature?.at ?? 0, lock?.at ?? 0),
    task: task.number,
    stage,
    owner: dispatch ? (owner ?? dispatch.owner) : controllerOf(await draft.roster()).id,
    reason: owner === undefined ? "dispatch" : "rework",
    sources,
    head: (await pullOfTask(draft, task))?.head,
  });
  if (owner === undefined) await noteMissingInputs(draft, await draft.task(task.number));
}

async function stallIfSourceCancelled(draft: Draft, task: Task): Promise<void> {
  if (task.stalls.includes("source-cancelled") || !(await cancelledSourceOf(draft, task))) return;
  await draft.emit({ type: "Stalled", task: task.number, cause: "source-cancelled" });
}

async function followRoster(draft: Draft, task: Task): Promise<void> {
  const isVacant = vacancyIn(task, await draft.roster()) !== undefined;
  if (isVacant === task.stalls.includes("agent-left")) return;
  await draft.emit({ type: isVacant ? "Stalled" : "Resumed", task: task.number, cause: "agent-left" });
}

/** The silence was one attempt's, so it ends with that attempt. */
async function forgetSilence(draft: Draft, task: Task): Promise<void> {
  if (!task.stalls.includes("silent") || currentAttempt(task)) return;
  await draft.emit({ type: "Resumed", task: task.number, cause: "silent" });
}

async function findLostPull(draft: Draft, task: Task): Promise<void> {
  const { repo, pull } = task;
  if (repo !== undefined && pull !== undefined && !(await pullOfTask(draft, task))) {
    await observePull(draft, { repo, number: pull });
  }
}

/** Does whatever follows by itself from a task's state. */
export async function progress(draft: Draft, number: number): Promise<void> {
  await handBack(draft, await draft.task(number));
  const steps = [
    findLostPull,
    joinWaitingPull,
    stallIfSourceCancelled,
    awaitMissingInputs,
    complete,
    forgetSilence,
    start,
    followRoster,
  ];
  for (const step of steps) {
    const task = await draft.task(number);
    if (!isOver(task)) await step(draft, task);
  }
}
