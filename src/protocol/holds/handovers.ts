import type { Changeset } from "../model/changeset.ts";
import { terms } from "../model/keys.ts";
import { tasksNear } from "../model/lookups.ts";
import { overlap } from "../model/paths.ts";
import { stageNames } from "../model/stages.ts";
import { isFinished, type Task } from "../model/task.ts";
import { withoutDependents } from "./dependencies.ts";
import { claimsOf, clashes, type Hold } from "./holds.ts";

// A path has one holder. When two tasks would hold it, the one that had it first gives it up.

async function othersNear(changeset: Changeset, task: Task, patterns: string[]): Promise<Task[]> {
  const near = task.repo === undefined || patterns.length === 0 ? [] : await tasksNear(changeset, task.repo, patterns);
  return withoutDependents(
    changeset,
    task.number,
    near.filter(({ number }) => number !== task.number),
  );
}

/** Takes over the finished tasks' files that a starting dispatch names. */
export async function takeOver(changeset: Changeset, task: Task, outputs: string[]): Promise<void> {
  for (const holder of (await othersNear(changeset, task, outputs)).filter(isFinished)) {
    const claims = claimsOf(holder);
    const patterns = outputs.filter((output) => claims.some((claim) => clashes(claim, output)));
    if (patterns.length > 0)
      await changeset.emit({ type: "HandedOver", task: holder.number, to: task.number, patterns });
  }
}

/** A dispatch that has yet to start only queues for a finished task's files. */
function isQueued(task: Task, { stage }: Hold, behind: Task): boolean {
  return isFinished(behind) && task.stages[stage].owner === undefined;
}

async function cedePaths(changeset: Changeset, task: Task, claims: Hold[], others: Task[]): Promise<void> {
  for (const other of others) {
    const theirs = claimsOf(other).filter((claim) => !isQueued(other, claim, task));
    for (const stage of stageNames) {
      const ours = claims.filter((claim) => claim.stage === stage && !isQueued(task, claim, other));
      const contested = theirs.filter((their) =>
        ours.some((our) => clashes(our, their.pattern) && clashes(their, our.pattern)),
      );
      const patterns = [...new Set(contested.map(({ pattern }) => pattern))];
      if (patterns.length === 0) continue;
      await changeset.emit({ type: "HandedOver", task: task.number, to: other.number, patterns, stages: [stage] });
    }
  }
}

/** A done task that is reopened leaves to other tasks the files that they reserved while it was done. */
export async function cedeOnReopening(changeset: Changeset, before: Task): Promise<void> {
  if (before.phase !== "done") return;
  const task = await changeset.task(before.number);
  const claims = claimsOf(task);
  const others = await othersNear(
    changeset,
    task,
    claims.map(({ pattern }) => pattern),
  );
  await cedePaths(
    changeset,
    task,
    claims,
    others.filter(({ phase }) => phase === "open"),
  );
}

function namedBy(task: Task): string[] {
  const stages = task.phase === "cancelled" ? [] : Object.values(task.stages);
  return stages.flatMap(({ dispatch, attempt }) => attempt?.lock?.patterns ?? dispatch?.outputs ?? []);
}

/** Files that the task took over and no longer names go back to their earlier holder, unless another has them by now. */
export async function handBack(changeset: Changeset, task: Task): Promise<void> {
  for (const { number, repo, ceded } of await changeset.find("task", { equal: [terms.task.cededTo(task.number)] })) {
    const named = new Set(repo === task.repo ? namedBy(task) : []);
    const dropped = ceded.filter(({ to, pattern }) => to === task.number && !named.has(pattern));
    const patterns = [...new Set(dropped.map(({ pattern }) => pattern))];
    if (patterns.length === 0) continue;
    await changeset.emit({ type: "HandedBack", task: number, from: task.number, patterns });
    const holder = await changeset.task(number);
    const regained = claimsOf(holder).filter(({ stage, pattern }) =>
      dropped.some((gone) => gone.stages.includes(stage) && overlap(gone.pattern, pattern)),
    );
    await cedePaths(changeset, holder, regained, await othersNear(changeset, holder, patterns));
  }
}
