import { type Logger, pino } from "pino";
import { Backpressure } from "../engine/intake/backpressure.ts";
import type { Runtime } from "../engine/runtime.ts";
import { GitHubClock } from "../engine/schedule/clock.ts";
import { Latency } from "../engine/schedule/latency.ts";
import { GitHub } from "../github/client/client.ts";
import { Git } from "../github/read/git.ts";
import { Budget, type BudgetLog } from "../github/write/budget.ts";
import { serverNotes } from "../store/keys.ts";
import { notePause } from "../store/rate-limit-pauses.ts";
import { openStore, type Store } from "../store/store.ts";
import type { Settings } from "./settings.ts";
import { UsageError } from "./usage-error.ts";

export interface Surroundings {
  /** The machine's clock. */
  now?: () => number;
  log?: Logger;
}

function budgetLog({ db, writes, notes }: Store): BudgetLog {
  return {
    take: (installation, allowances, now) => writes.take(installation, allowances, now),
    count: (installation, since) => writes.count(installation, since),
    pausedUntil: (installation) => notes.get(0, serverNotes.paused(installation)),
    pause: async (installation, until, now) => {
      await notePause(db, installation, { from: now, to: until });
      await notes.set(0, serverNotes.paused(installation), until);
    },
  };
}

/** The store and the GitHub client, with nothing running. Enough for a command that does one thing and ends. */
export async function openRuntime(settings: Settings, { now: machine, log }: Surroundings = {}): Promise<Runtime> {
  const clock = new GitHubClock(machine);
  const { now } = clock;
  const store = await openStore(settings.store).catch((error: Error) => {
    throw new UsageError(
      `The database in ${"url" in settings.store ? "DATABASE_URL" : "PAIDAN_DATA"} can't be opened: ${error.message}`,
    );
  });
  return {
    store,
    github: new GitHub(settings.credentials, new Budget(budgetLog(store), settings.pacing, now), now, clock.watch),
    git: new Git(),
    log: log ?? pino({ level: settings.logLevel }),
    lag: new Latency(),
    backpressure: new Backpressure(),
    clock,
    now,
    sweepMs: settings.sweepMs,
    pollMs: settings.pollMs,
    wake: () => {},
    announce: () => {},
  };
}
