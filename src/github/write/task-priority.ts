import { openTasks } from "../../protocol/model/lookups.ts";
import type { State } from "../../protocol/model/state.ts";
import { currentAttempt } from "../../protocol/model/task.ts";
import type { GitHub } from "../client/client.ts";
import type { Priority } from "./budget.ts";

// With no more tasks than this, the budget has room for all of them.
const crowd = 5;
// A task that has been this long in one stage is not about to finish, and must not keep the others back.
const stillMs = 3600_000;
// Every write that waits asks, and the answer takes a read of every open task.
const keptMs = 2000;

async function oldestIn(github: GitHub, state: State, workspace: number): Promise<number | undefined> {
  const [now, known] = [github.now(), github.caches.oldestTasks.get(`${workspace}`)];
  if (known && Math.abs(now - known.at) < keptMs) return known.task;
  const moving = (await openTasks(state)).filter(
    (task) => task.stalls.length === 0 && (currentAttempt(task)?.since ?? 0) > now - stillMs,
  );
  if (moving.length <= crowd) return undefined;
  const task = moving.reduce((least, { number }) => Math.min(least, number), Number.POSITIVE_INFINITY);
  github.caches.oldestTasks.set(`${workspace}`, { at: now, task });
  return task;
}

/**
 * The priority of a write that a task can't go on without. In a crowded workspace the oldest task under way has writes
 * of its own, so that work is finished before more is begun.
 */
export async function priorityFor(
  { github, state, workspace }: { github: GitHub; state: State; workspace: number },
  task: number | undefined,
  otherwise: "call" | "opening" = "call",
): Promise<Priority> {
  if (task === undefined || !github.budget.pacing) return otherwise;
  return (await oldestIn(github, state, workspace)) === task ? "oldest" : otherwise;
}
