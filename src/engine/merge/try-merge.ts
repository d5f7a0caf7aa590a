import { Postponed } from "../../github/client/errors.ts";
import { finishDecision } from "../../protocol/finish-decision.ts";
import { recheck } from "../../protocol/gate/recheck.ts";
import { holdMerge, patienceFor, sendConflictBack } from "../../protocol/merge/auto-merge.ts";
import type { Obstacle } from "../../protocol/merge/obstacles.ts";
import { awaitsAutoMerge, mergeDelayMs, mergeTimer } from "../../protocol/merge/schedule.ts";
import { pullOfTask } from "../../protocol/model/lookups.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import { pullOf, type Task } from "../../protocol/model/task.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { type MergeProgress, workspaceNotes } from "../../store/keys.ts";
import type { Batch } from "../decide/batch.ts";
import { stillStands } from "../decide/confirm.ts";
import { beginDecision, type Decision } from "../decide/decision.ts";
import { followMergeOnBranch } from "../decide/default-branch.ts";
import { persist } from "../persist/persist.ts";
import { hasUnappliedActs, hasUnappliedNews, readObstacles, showsWithinMs, unseenChanges } from "./obstacles.ts";
import { sendMerge } from "./send.ts";

// The merge is sent by the workspace's one writer, so that no decision can come between the last look and the merge.
// Its timer ends only in a decision that finds the task no longer waiting, so a crash can't lose it.

const longestWaitMs = { waiting: 30_000, held: 300_000, refused: 3600_000 };

interface Try {
  batch: Batch;
  decision: Decision;
  task: Task;
  pull: Pull;
  progress: MergeProgress;
}

function save({ batch, task }: Try, progress: MergeProgress): Promise<void> {
  return batch.runtime.store.notes.set(batch.workspace, workspaceNotes.merge(task.number), progress);
}

/** Calls the controller if the obstacles have lasted. Gives the time until the next try, which grows with their age. */
async function wait(attempt: Try, obstacles: Obstacle[]): Promise<number> {
  const { decision, task, pull, progress } = attempt;
  const { changeset } = decision;
  const patience = patienceFor(obstacles, await changeset.roster());
  // Obstacles that take turns, such as two unknown states, are one wait.
  const kind = `${task.attempts} ${pull.head} ${patience}`;
  const since = progress.waiting?.kind === kind ? progress.waiting.since : changeset.at;
  await save(attempt, { waiting: { kind, since } });
  const age = changeset.at - since;
  if (age < patience) return Math.max(Math.min(age / 2, longestWaitMs.waiting, patience - age), mergeDelayMs);
  await holdMerge(changeset, task, obstacles);
  await finishDecision(changeset);
  // Each refused merge has cost a write.
  const longest = obstacles.some(({ code }) => code === "refused") ? longestWaitMs.refused : longestWaitMs.held;
  return Math.max(Math.min(age / 2, longest), mergeDelayMs);
}

async function merge(attempt: Try): Promise<number> {
  const { batch, decision, task, pull, progress } = attempt;
  const { store, now, log } = batch.runtime;
  const method = (await decision.changeset.roster()).mergeMethod ?? "merge";
  const outcome = await sendMerge(batch, pull, method, async () => {
    // Waiting for the budget takes time, and another replica may have taken the workspace over.
    const hasMoved = (await store.ledger.head(batch.workspace)).hash !== decision.head.hash;
    if (hasMoved || (await hasUnappliedActs(batch, task, pull)) || (await hasUnappliedNews(batch, pull)))
      throw new Postponed("Something came in just before the merge.", now());
    await save(attempt, { ...progress, sentAt: now() });
  });
  if (typeof outcome !== "string") return wait(attempt, [outcome]);
  log.info({ workspace: batch.workspace, task: task.number, commit: pull.head, outcome }, "Sent a merge");
  if (outcome === "merged") return mergeDelayMs;
  // A GitHub that keeps failing the merge must not keep it from the controller.
  const sentAt = now();
  const waitMs = await wait(attempt, [{ code: "unknown", what: "mergeability" }]);
  const { waiting } = (await store.notes.get(batch.workspace, workspaceNotes.merge(task.number))) ?? {};
  await save(attempt, { waiting, sentAt });
  return waitMs;
}

/** Gives the time until the next try, none if the rules have set it, or `again` if the inbox must be applied first. */
async function proceed(attempt: Try): Promise<number | "again" | undefined> {
  const { batch, decision, task, pull, progress } = attempt;
  const { changeset } = decision;
  if (progress.sentAt !== undefined && Math.abs(changeset.at - progress.sentAt) < showsWithinMs) return mergeDelayMs;
  const obstacles = await readObstacles(batch, changeset, task, pull);
  if (obstacles !== "conflict" && obstacles.length > 0) return wait(attempt, obstacles);
  changeset.reread.tasks.add(task.number);
  if (obstacles === "conflict") {
    await sendConflictBack(changeset, task, pull);
    return void (await finishDecision(changeset));
  }
  if (!(await stillStands(batch, decision))) return "again";
  const unseen = await unseenChanges(batch, changeset, task, pull);
  // Whatever is stored from here on rests on the reads above.
  for (const wanted of Object.values(changeset.reread)) wanted.clear();
  return unseen.length > 0 ? wait(attempt, unseen) : merge(attempt);
}

/** Runs when a task's merge timer is due. False if the inbox gained something that must be applied first. */
export async function tryMerge(batch: Batch, number: number): Promise<boolean> {
  const { store, now } = batch.runtime;
  const decision = await beginDecision(batch, "merge", now());
  const { changeset } = decision;
  const [timer, note] = [mergeTimer(number), workspaceNotes.merge(number)];
  const isDue = async (): Promise<boolean> =>
    awaitsAutoMerge(await changeset.task(number), (await changeset.workspace()).roster);
  changeset.timers.set(timer, undefined);
  const thread = (await isDue()) ? pullOf(await changeset.task(number)) : undefined;
  if (thread) {
    await followMergeOnBranch(batch, changeset, thread);
    await recheck(changeset, threadKey(thread));
  }
  await finishDecision(changeset);
  const task = await changeset.task(number);
  const pull = await pullOfTask(changeset, task);
  if (!(await isDue())) await store.notes.set(batch.workspace, note, undefined);
  else if (pull?.state === "open" && changeset.events.length === 0) {
    const progress = (await store.notes.get(batch.workspace, note)) ?? {};
    const waitMs = await proceed({ batch, decision, task, pull, progress });
    if (waitMs === "again") return false;
    if (waitMs !== undefined) changeset.timers.set(timer, now() + Math.ceil(waitMs));
  }
  if (!(await stillStands(batch, decision))) return false;
  await persist(batch, decision);
  return true;
}
