import { terms } from "../protocol/model/keys.ts";
import type { Pull } from "../protocol/model/pull.ts";
import { isOver, pullOf, type Task } from "../protocol/model/task.ts";
import { type Failure, type Instant, threadKey } from "../protocol/model/values.ts";
import { type Need, needOfPull, needOfRoster, needOfTask, type Stall } from "../protocol/needs.ts";
import type { WorkspaceState } from "./documents.ts";
import type { Ledger } from "./ledger.ts";
import { readStoppages } from "./stoppages.ts";
import type { Store } from "./store.ts";

export interface OpenTask {
  task: Task;
  /** Its pull request, if that is open and fails the check. No other bears on what the task needs. */
  failing?: Pull;
}

function failingPulls(state: WorkspaceState): Promise<Pull[]> {
  return state.findShared("pull", { equal: [terms.pull.failing] });
}

function pullAmong(pulls: Map<string, Pull>, task: Task | undefined): Pull | undefined {
  const thread = task && pullOf(task);
  return thread && pulls.get(threadKey(thread));
}

/** Every task that is neither merged nor cancelled, by number. */
export async function readOpenTasks(state: WorkspaceState): Promise<OpenTask[]> {
  const pulls = new Map((await failingPulls(state)).map((pull) => [threadKey(pull), pull]));
  const tasks = (await state.findShared("task", { equal: [terms.task.open] })).toSorted((a, b) => a.number - b.number);
  return tasks.map((task) => ({ task, failing: pullAmong(pulls, task) }));
}

/** Gives each item its task's pull request, if that is open. */
export async function withPulls<Item extends { task?: Task; pull?: Pull }>(
  state: WorkspaceState,
  items: Item[],
): Promise<(Item & { pull?: Pull })[]> {
  const threads = items.flatMap(({ task }) => (task && !isOver(task) && pullOf(task)) || []);
  const open = (await state.getAll("pull", threads.map(threadKey))).filter((pull) => pull.state === "open");
  const pulls = new Map(open.map((pull) => [threadKey(pull), pull]));
  return items.map((item) => ({ ...item, pull: item.pull ?? pullAmong(pulls, item.task) }));
}

async function readStalls(ledger: Ledger, workspace: number, open: OpenTask[]): Promise<Map<number, Stall>> {
  const stalled = new Map(open.filter(({ task }) => task.stalls.length > 0).map(({ task }) => [task.number, task]));
  const stalls = new Map<number, Stall>();
  const reports = new Map<number | undefined, Failure>();
  for (const event of await ledger.ofTasks(workspace, [...stalled.keys()], ["Stalled", "FailureRecorded"])) {
    if (event.type === "FailureRecorded") {
      if (event.failure.cause.code === "reported" && event.failure.remedy.code === "stalled")
        reports.set(event.failure.task, event.failure);
    } else if (stalled.get(event.task)?.stalls[0] === event.cause) {
      stalls.set(event.task, {
        at: event.at,
        failure: event.cause === "gave-up" ? reports.get(event.task) : undefined,
      });
    }
  }
  return stalls;
}

/**
 * All that waits for a person in the workspace: what stops the bot itself, and then the rest, each the oldest first.
 * Only a pull request that fails is filled in. Pass the needs that will be worded through `withPulls`.
 */
export async function readNeeds(store: Store, state: WorkspaceState, now: Instant): Promise<Need[]> {
  const { ledger } = store;
  const workspace = await state.get("workspace", "");
  if (!workspace?.roster) return [];
  const setting = { roster: workspace.roster, pauses: workspace.pauses, now };
  const open = await readOpenTasks(state);
  // With no task open, removing the roster is how the bot is switched off.
  const isBroken = workspace.fault && (!workspace.removed || open.length > 0);
  const broken =
    isBroken && (await ledger.latest(state.workspace, workspace.removed ? "RosterRemoved" : "RosterBroken"));
  const stalls = await readStalls(ledger, state.workspace, open);
  const stale = await state.find("task", { equal: [terms.task.stale] });
  const joined = new Set(open.map(({ failing }) => failing));
  const needs = [
    ...open.map(({ task, failing }) => needOfTask(task, failing, setting, stalls.get(task.number))),
    ...stale.map((task) => needOfTask(task, undefined, setting)),
    ...(await failingPulls(state)).filter((pull) => !joined.has(pull)).map(needOfPull),
  ];
  // A list that is cut short must not lose them, and the rest may not be settled until they are.
  const stoppages = [
    ...(await readStoppages(store, workspace, now)),
    broken ? needOfRoster(workspace, broken.at) : undefined,
  ];
  return [stoppages, needs].flatMap((some) =>
    some.filter((need) => need !== undefined).sort((a, b) => a.since - b.since),
  );
}
