import { entriesOf } from "../identity/accounts.ts";
import { needsTask } from "../identity/roster.ts";
import type { Changeset } from "../model/changeset.ts";
import { openPulls, pullOfTask, taskOfPull } from "../model/lookups.ts";
import type { Pull } from "../model/pull.ts";
import type { Reason } from "./verdict.ts";

export type Stack = Extract<Reason, { code: "stacked" }>;

/** The open pull requests that this one merges into, directly or through others, and the branches on the way. */
async function beneath(
  changeset: Changeset,
  pull: Pull,
): Promise<{ pulls: Pull[]; branches: Set<string | undefined> }> {
  const [pulls, branches] = [new Set<Pull>(), new Set<string | undefined>()];
  // A release pull request may come from the default branch, and a merge into that must never be excused.
  const trunk = await changeset.facts.defaultBranch(pull.repo);
  if (pull.base === trunk) return { pulls: [], branches };
  const open = (await openPulls(changeset, pull.repo)).filter(({ number, fork }) => number !== pull.number && !fork);
  branches.add(pull.baseBranch);
  for (const branch of branches) {
    for (const parent of open.filter((each) => each.branch === branch)) {
      pulls.add(parent);
      if (parent.base !== trunk) branches.add(parent.baseBranch);
    }
  }
  return { pulls: [...pulls], branches };
}

export async function isStackedOn(changeset: Changeset, pull: Pull, parent: Pull): Promise<boolean> {
  if (parent.fork || parent.repo !== pull.repo || parent.base === pull.base) return false;
  return (await beneath(changeset, pull)).branches.has(parent.branch);
}

/** The tasks that it names. A worker's that names none is taken to mean the task whose branch it goes into. */
async function tasksMeant(changeset: Changeset, pull: Pull): Promise<number[]> {
  const authors = entriesOf(await changeset.workspace(), pull.author);
  if (pull.names.length > 0 || !authors.some(({ role }) => needsTask(role))) return pull.names;
  const tasks = await Promise.all(
    (await beneath(changeset, pull)).pulls.map((parent) => taskOfPull(changeset, parent)),
  );
  return tasks.flatMap((task) => task?.number ?? []);
}

/** Set if the pull request is no task's own, and goes into the branch of one that is. */
export async function stackOf(changeset: Changeset, pull: Pull): Promise<Stack | undefined> {
  if ((await taskOfPull(changeset, pull))?.pull === pull.number) return undefined;
  for (const number of await tasksMeant(changeset, pull)) {
    const task = await changeset.get("task", number);
    const own = task && (await pullOfTask(changeset, task));
    // Two merges may be heard of in either order.
    const wasInTime = pull.merge !== undefined && pull.merge.at <= (own?.merge?.at ?? Number.POSITIVE_INFINITY);
    const isUnderWay = task?.phase === "open" || task?.phase === "done";
    if (own && (isUnderWay || wasInTime) && (await isStackedOn(changeset, pull, own)))
      return { code: "stacked", task: number, onto: own.number };
  }
  return undefined;
}
