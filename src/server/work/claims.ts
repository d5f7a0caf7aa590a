import type { z } from "zod";
import { workLimits } from "../../api/basics.ts";
import type { Claim, Heartbeat, heartbeatInput } from "../../api/work.ts";
import { folded } from "../../protocol/identity/roster.ts";
import { pauseOf } from "../../protocol/model/runner-events.ts";
import type { NoteKey } from "../../store/keys.ts";
import type { Store } from "../../store/store.ts";
import type { Caller } from "../api/caller.ts";
import { timeOf } from "../api/task-views.ts";
import { workRefused } from "./errors.ts";
import { findJobs } from "./jobs.ts";

interface Held {
  runner: string;
  until: number;
}

const claimMs = workLimits.claimSeconds * 1000;

/** Changes the agent's live claims, which are by job. Servers that share a database take turns. */
function withClaims<Result>(
  { store, state, agent }: Caller,
  now: number,
  change: (claims: Map<string, Held>, store: Store) => Result | Promise<Result>,
): Promise<Result> {
  const key: NoteKey<[string, Held][]> = `claims:${folded(agent.id)}`;
  return store.transaction(async (inside) => {
    await inside.repos.lock(state.workspace);
    const stored = (await inside.notes.get(state.workspace, key)) ?? [];
    // No runner could renew a claim while the server was down, so that time does not count.
    const lapsed = stored.filter(([, { until }]) => until <= now);
    const backAt = lapsed.length > 0 ? await inside.clocks.backAt(now) : 0;
    const claims = new Map(stored.filter(([, { until }]) => Math.max(until, backAt + claimMs) > now));
    const result = await change(claims, inside);
    await inside.notes.set(state.workspace, key, claims.size > 0 ? [...claims] : undefined);
    return result;
  });
}

function take(claims: Map<string, Held>, job: string, runner: string, now: number): boolean {
  if ((claims.get(job)?.runner ?? runner) !== runner) return false;
  claims.set(job, { runner, until: now + claimMs });
  return true;
}

export async function claim(caller: Caller, job: string, runner: string, now: number): Promise<Claim> {
  if (!(await findJobs(caller, [job])).has(job)) throw workRefused(caller, { code: "job-over" });
  const pause = pauseOf(caller.workspace, caller.agent.id, now);
  if (pause) throw workRefused(caller, { code: "agent-paused", until: pause.until });
  if (!(await withClaims(caller, now, (claims) => take(claims, job, runner, now))))
    throw workRefused(caller, { code: "job-taken" });
  return { until: timeOf(now + claimMs) };
}

export function isAnothers(caller: Caller, job: string, runner: string, now: number): Promise<boolean> {
  return withClaims(caller, now, (claims) => (claims.get(job)?.runner ?? runner) !== runner);
}

export async function release(caller: Caller, job: string, runner: string, now: number): Promise<void> {
  await withClaims(caller, now, (claims) => claims.get(job)?.runner === runner && claims.delete(job));
}

export async function heartbeat(
  caller: Caller,
  beat: z.output<typeof heartbeatInput>,
  now: number,
): Promise<Heartbeat> {
  const { runner, active, quiet, waiting } = beat;
  const jobs = await findJobs(caller, [...active, ...quiet, ...waiting]);
  return withClaims(caller, now, async (claims, store) => {
    const lost = new Set([
      ...[...active, ...quiet].filter((id) => !jobs.has(id) || !take(claims, id, runner, now)),
      ...waiting.filter((id) => !jobs.has(id)),
    ]);
    // One runner's wait must not cover for another's hung program.
    for (const id of [...active, ...waiting.filter((each) => !claims.has(each))]) {
      const job = lost.has(id) ? undefined : jobs.get(id);
      if (job && "task" in job) await store.clocks.sawLife(caller.state.workspace, { heldTask: job.task.number }, now);
    }
    return { lost: [...lost] };
  });
}
