import type { Draft } from "./draft.ts";
import { openPulls, pullOfTask, taskOfPull } from "./lookups.ts";
import type { Pull } from "./pull.ts";
import { entriesOf } from "./speaker.ts";
import type { Reason } from "./verdict.ts";

export type Stack = Extract<Reason, { code: "stacked" }>;

/** The open pull requests that this one merges into, directly or through others, and the branches on the way. */
async function beneath(draft: Draft, pull: Pull): Promise<{ pulls: Pull[]; branches: Set<string | undefined> }> {
  const [pulls, branches] = [new Set<Pull>(), new Set<string | undefined>()];
  // A release pull request may come from the default branch, and a merge into that must never be excused.
  const trunk = await draft.facts.defaultBranch(pull.repo);
  if (pull.base === trunk) return { pulls: [], branches };
  const open = (await openPulls(draft, pull.repo)).filter(({ number, fork }) => number !== pull.number && !fork);
  branches.add(pull.baseBranch);
  for (const branch of branches) {
    for (const parent of open.filter((each) => each.branch === branch)) {
      pulls.add(parent);
      if (parent.base !== trunk) branches.add(parent.baseBranch);
    }
  }
  return { pulls: [...pulls], branches };
}

export async function isStackedOn(draft: Draft, pull: Pull, parent: Pull): Promise<boolean> {
  if (parent.fork || parent.repo !== pull.repo || parent.base === pull.base) return false;
  return (await beneath(draft, pull)).branches.has(parent.branch);
}

/** The tasks that it names. A worker's that names none is taken to mean the task whose branch it goes into. */
async function tasksMeant(draft: Draft, pull: Pull): Promise<number[]> {
  const roles = entriesOf(await draft.workspace(), pull.author).map(({ role }) => role);
  if (pull.names.length > 0 || !(roles.includes("worker") || roles.includes("verifier"))) return pull.names;
  const tasks = await Promise.all((await beneath(draft, pull)).pulls.map((parent) => taskOfPull(draft, parent)));
  return tasks.flatMap((task) => task?.number ?? []);
}

/** Set if the pull request is no task's own, and goes into the branch of one that is. */
export async function stackOf(draft: Draft, pull: Pull): Promise<Stack | undefined> {
  if ((await taskOfPull(draft, pull))?.pull === pull.number) return undefined;
  for (const number of await tasksMeant(draft, pull)) {
    const task = await draft.get("task", number);
    const own = task && (await pullOfTask(draft, task));
    // Two merges may be heard of in either order.
    const wasInTime = pull.merge !== undefined && pull.merge.at <= (own?.merge?.at ?? Number.POSITIVE_INFINITY);
    const isUnderWay = task?.phase === "open" || task?.phase === "done";
    if (own && (isUnderWay || wasInTime) && (await isStackedOn(draft, pull, own)))
      return { code: "stacked", task: number, onto: own.number };
  }
  return undefined;
}
