import { pino } from "pino";
import { onTestFinished } from "vitest";
import { startService } from "../../src/server/service.ts";
import { readSettings } from "../../src/server/settings.ts";
import { query } from "../support/database.ts";

/** A promise that the test resolves when it chooses. */
export function latch() {
  let open: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** Ends the connections on which this database's replicas hold their locks, and no others. */
export function cutLocks(url) {
  return query(
    url,
    `select pg_terminate_backend(pid, 5000) from pg_stat_activity
      where datname = current_database() and application_name = 'paidan locks'`,
  );
}

/** Another server in this process, on a team's database and clock. It works only when woken or told to settle. */
export async function secondReplica(team) {
  const options = { now: () => team.clock.time, log: pino({ level: "silent" }), ticking: false };
  const second = await startService(readSettings(team.env, { poll: false }), options);
  onTestFinished(() => second.stop());
  return second;
}
