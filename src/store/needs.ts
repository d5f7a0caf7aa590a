import { openPulls, openTasks } from "../protocol/model/lookups.ts";
import type { Pull } from "../protocol/model/pull.ts";
import { pullOf, type Task } from "../protocol/model/task.ts";
import { threadKey } from "../protocol/model/values.ts";
import { type Need, needOfPull, needOfTask } from "../protocol/needs.ts";
import type { WorkspaceState } from "./documents.ts";
import type { Store } from "./store.ts";

export interface OpenTask {
  task: Task;
  /** Its pull request, if that is open. */
  pull?: Pull;
}

/** Every task that is neither merged nor cancelled, by number. */
export async function readOpenTasks(state: WorkspaceState): Promise<OpenTask[]> {
  const pulls = new Map((await openPulls(state)).map((pull) => [threadKey(pull), pull]));
  const tasks = (await openTasks(state)).sort((a, b) => a.number - b.number);
  return tasks.map((task) => {
    const thread = pullOf(task);
    return { task, pull: thread && pulls.get(threadKey(thread)) };
  });
}

/** All that waits for a person in the workspace, the oldest first. */
export async function readNeeds({ ledger }: Store, state: WorkspaceState): Promise<Need[]> {
  const roster = (await state.get("workspace", ""))?.roster;
  if (!roster) return [];
  const open = await readOpenTasks(state);
  const stalled = open.filter(({ task }) => task.stalls.length > 0).map(({ task }) => task.number);
  const stalls = await ledger.ofTasks(state.workspace, stalled, ["Stalled"]);
  const stalledAt = new Map(stalls.map(({ task, at }) => [task, at]));
  const joined = new Set(open.map(({ pull }) => pull));
  const needs = [
    ...open.map(({ task, pull }) => needOfTask(task, pull, roster, stalledAt.get(task.number))),
    ...(await openPulls(state)).filter((pull) => !joined.has(pull)).map(needOfPull),
  ];
  return needs.filter((need) => need !== undefined).sort((a, b) => a.since - b.since);
}
