import { backOff, Postponed, retryAfter, type Waits } from "../../github/client/errors.ts";
import { workspaceNotes } from "../../store/keys.ts";
import { failuresToPark } from "../../store/retries.ts";
import { catchUp } from "../intake/catch-up.ts";
import type { Runtime } from "../runtime.ts";
import { pollAgainIn } from "./polling.ts";
import { refreshStale } from "./refresh-stale.ts";

const parkedWaitMs = { least: 5 * 60_000, most: 6 * 3600_000 };
const missedIntervals = 5;
// Time for a sweep that is merely slow, or that waits for its turn after a start.
const slowSweepMs = 60_000;

/** The first and the longest wait after a failed sweep or discovery. With --poll they are the only input. */
export function sweepWaits(sweepMs: number): Waits {
  return { first: Math.min(5000, sweepMs), most: Math.min(60_000, 4 * sweepMs) };
}

/** How many repositories have had no good sweep for five intervals. Discovery counts as one. */
export function sweepsBehind({ store, now, sweepMs }: Runtime): Promise<number> {
  const since = now() - missedIntervals * sweepMs;
  return store.retries.behind(since, since - slowSweepMs);
}

/** No webhook says that a thread has room again or a rule has eased, so parked work is tried again, ever more rarely. */
async function retryParked({ store, now }: Runtime, workspace: number): Promise<void> {
  const { inbox, outbox, view, timer } = (await store.backlog.load(workspace)).parked;
  const count = inbox + outbox + view + timer;
  const last = await store.notes.get(workspace, workspaceNotes.parked);
  const note = (waitMs: number): Promise<void> =>
    store.notes.set(workspace, workspaceNotes.parked, { count, since: now(), waitMs });
  if (!last || count > last.count || last.since > now()) return note(parkedWaitMs.least);
  if (count < last.count) return note(last.waitMs);
  if (count === 0 || now() < last.since + last.waitMs) return;
  await note(Math.min(last.waitMs * 2, parkedWaitMs.most));
  await store.backlog.retry(workspace, now());
}

async function putOff({ store, log, now, sweepMs }: Runtime, id: number, name: string, error: unknown): Promise<void> {
  const { reason, failed } = retryAfter(error, 0, now());
  const attempts = (await store.retries.attempts("sweep", id)) + Number(failed);
  const until = error instanceof Postponed ? error.until : now() + backOff(sweepWaits(sweepMs), attempts);
  if (failed && attempts === failuresToPark) log.error({ repository: name, reason }, "Parked a sweep");
  else log[failed ? "warn" : "info"]({ repository: name, reason }, "Could not catch up");
  await store.transaction(async ({ repos, retries }) => {
    await repos.update(id, { sweep_at: until });
    await retries.note("sweep", id, { attempts, until, reason }, now());
  });
}

/** Reads what has happened in a repository that no webhook reported, and files it in the inbox. */
export async function sweep(runtime: Runtime, id: number): Promise<void> {
  const { store, now, sweepMs } = runtime;
  const repo = await store.repos.get(id);
  if (!repo?.active || !(await store.repos.claimSweep(id, now(), now() + sweepMs))) return;
  const [startedAt, last] = [now(), runtime.github.caches.polls.get(`${id}`)];
  // One that comes before its time was asked for, as after a start or a change of reach.
  const isWhole = !last || startedAt < last.quickAt || startedAt >= last.wholeAt + sweepMs;
  let againIn: number | undefined;
  try {
    const swept = await catchUp(runtime, repo, isWhole);
    if (isWhole) await refreshStale(runtime, repo);
    againIn = await pollAgainIn(runtime, repo, swept);
  } catch (error) {
    return putOff(runtime, id, repo.name, error);
  }
  await store.repos.update(id, { swept_at: now() });
  if (againIn !== undefined) {
    // On a slow GitHub the sweeps must still leave a gap.
    const quickAt = Math.max(startedAt + againIn, now() + againIn / 4);
    runtime.github.caches.polls.set(`${id}`, { wholeAt: isWhole ? startedAt : last.wholeAt, quickAt });
    await store.repos.sweepBy({ id }, quickAt);
  }
  // GitHub is back, so the timers that were parked while it was away need not wait any longer.
  if (await store.retries.clear("sweep", id)) await store.clocks.retryTimers(repo.workspace, now());
  if (isWhole && repo.workspace === id) await retryParked(runtime, id);
}
