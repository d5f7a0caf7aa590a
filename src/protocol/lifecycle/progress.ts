import { charactersIn } from "../gate/evidence.ts";
import { handBack, takeOver } from "../holds/handovers.ts";
import { cancelledSourceOf, checkDispatch } from "../holds/inputs.ts";
import { awaitMissingInputs, noteMissingInputs } from "../holds/missing-inputs.ts";
import { noteGivenInputs } from "../holds/stale.ts";
import { vacancyIn } from "../identity/eligibility.ts";
import { controllerOf } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { terms } from "../model/keys.ts";
import { pullOfTask } from "../model/lookups.ts";
import { sameFiles } from "../model/paths.ts";
import { isFinal, stageTable } from "../model/stages.ts";
import { currentAttempt, isInDoubt, isOver, previousStage, type Task } from "../model/task.ts";
import { isCode } from "../model/text-files.ts";
import { type Source, threadKey } from "../model/values.ts";
import { join, observePull } from "../observe/pulls.ts";
import { relieveOfNewWork } from "../work/pauses.ts";
import { revive } from "./attempts.ts";
import { nextOwner } from "./owners.ts";
import { followChecks } from "./stage-checks.ts";

async function joinWaitingPull(changeset: Changeset, task: Task): Promise<void> {
  const { hub } = await changeset.workspace();
  const own =
    task.repo === hub.id ? await changeset.get("pull", threadKey({ repo: hub.id, number: task.number })) : undefined;
  const naming = await changeset.find("pull", { equal: [terms.pull.names(task.number)] });
  for (const pull of [...(own ? [own] : []), ...naming.toSorted((a, b) => b.number - a.number)]) {
    if (await join(changeset, task, pull)) return;
  }
}

async function complete(changeset: Changeset, task: Task): Promise<void> {
  const { signature, lock } = currentAttempt(task) ?? {};
  if (task.phase !== "open" || isInDoubt(task) || !signature || !lock || !sameFiles(signature.files, lock.files))
    return;
  const stage = task.current;
  const characters = isFinal(stage) ? await charactersIn(changeset, task.repo ?? 0, signature.files) : undefined;
  const isCodeDone = isFinal(stage) && isCode(signature.files);
  const size = isCodeDone ? (await pullOfTask(changeset, task))?.change.size : undefined;
  changeset.reread.tasks.add(task.number);
  await changeset.emit({ type: "StageCompleted", task: task.number, stage, characters, size });
}

/** The confirmed inputs of the current stage, or undefined while it must wait. */
async function readyInputs(changeset: Changeset, task: Task): Promise<Source[] | undefined> {
  const stage = task.current;
  const { dispatch, owner, sources, waits: before } = task.stages[stage];
  // A rework keeps the commits that it first started from, so it can't come to wait on a task that waits on it.
  if (!dispatch || owner !== undefined) return sources;
  if (task.stalls.includes("source-cancelled")) return undefined;
  const { waits, sources: confirmed } = await checkDispatch(changeset, task, dispatch);
  if (waits.length === 0) return confirmed;
  if (JSON.stringify(waits) !== JSON.stringify(before)) {
    await changeset.emit({ type: "InputsAwaited", task: task.number, stage, waits });
  }
  return undefined;
}

async function start(changeset: Changeset, task: Task): Promise<void> {
  const stage = task.current;
  const { dispatch, owner, attempt, queued } = task.stages[stage];
  if (task.phase !== "open" || attempt || (!dispatch && stageTable[stage].needsDispatch)) return;
  const sources = await readyInputs(changeset, task);
  if (!sources) return;
  const next = dispatch ? await nextOwner(changeset, task) : controllerOf(await changeset.roster()).id;
  if (next === undefined) return;
  if (owner === undefined) await takeOver(changeset, task, dispatch?.outputs ?? []);
  // The signature and the lock may have been applied out of order; the later of them began this attempt.
  const previous = previousStage(task, stage);
  const { signature, lock } = (previous && task.stages[previous].attempt) ?? {};
  await changeset.emit({
    type: "AttemptStarted",
    at: Math.max(changeset.at, signature?.at ?? 0, lock?.at ?? 0, queued?.at ?? 0),
    task: task.number,
    stage,
    owner: next,
    reason: owner === undefined ? "dispatch" : queued?.takeover && next !== owner ? "backup" : "rework",
    sources,
    head: (await pullOfTask(changeset, task))?.head,
  });
  if (owner === undefined) await noteMissingInputs(changeset, await changeset.task(task.number));
  // For a rework too, since a new dispatch for A forgets what every stage was given.
  await noteGivenInputs(changeset, await changeset.task(task.number));
}

async function stallIfSourceCancelled(changeset: Changeset, task: Task): Promise<void> {
  if (task.stalls.includes("source-cancelled") || !(await cancelledSourceOf(changeset, task))) return;
  await changeset.emit({ type: "Stalled", task: task.number, cause: "source-cancelled" });
}

async function followRoster(changeset: Changeset, task: Task): Promise<void> {
  const isVacant = vacancyIn(task, await changeset.roster()) !== undefined;
  if (isVacant === task.stalls.includes("agent-left")) return;
  await changeset.emit({ type: isVacant ? "Stalled" : "Resumed", task: task.number, cause: "agent-left" });
}

/** The silence was one attempt's, so it ends with that attempt. */
async function forgetSilence(changeset: Changeset, task: Task): Promise<void> {
  if (!currentAttempt(task)) await revive(changeset, task);
}

async function findLostPull(changeset: Changeset, task: Task): Promise<void> {
  const { repo, pull } = task;
  if (repo !== undefined && pull !== undefined && !(await pullOfTask(changeset, task))) {
    await observePull(changeset, { repo, number: pull });
  }
}

/** Does whatever follows by itself from a task's state. */
export async function progress(changeset: Changeset, number: number): Promise<void> {
  await handBack(changeset, await changeset.task(number));
  const steps = [
    findLostPull,
    joinWaitingPull,
    stallIfSourceCancelled,
    awaitMissingInputs,
    followChecks,
    complete,
    forgetSilence,
    start,
    followRoster,
    relieveOfNewWork,
  ];
  for (const step of steps) {
    const task = await changeset.task(number);
    if (!isOver(task)) await step(changeset, task);
  }
}
