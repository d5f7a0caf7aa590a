import { Gauge, Histogram, Registry } from "prom-client";
import type { Runtime } from "../engine/runtime.ts";
import { sweepsBehind } from "../engine/schedule/sweep-schedule.ts";
import { writesPerHour } from "../github/write/budget.ts";
import { budgetOf } from "./board/budget.ts";

const buckets = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 3600];

export interface Metrics {
  decided(ms: number): void;
  written(ms: number, what: string): void;
  scrape(): Promise<string>;
  contentType: string;
}

/** A scrape needs no token, so no label may name a repository, an agent or a task. */
export function metricsOf(runtime: Runtime): Metrics {
  const { store, github, now } = runtime;
  const registry = new Registry();
  const about = (name: string, help: string, ...labelNames: string[]) => ({
    name: `paidan_${name}`,
    help,
    labelNames,
    registers: [registry],
  });

  const toDecision = new Histogram({
    ...about("decision_lag_seconds", "From an act's arrival to its decision."),
    buckets,
  });
  const toWrite = new Histogram({
    ...about("write_lag_seconds", "From an act's arrival until GitHub shows the result.", "what"),
    buckets,
  });

  const depth = new Gauge(about("inbox_depth", "Acts that wait for a decision, parked ones aside."));
  const age = new Gauge(about("inbox_oldest_age_seconds", "How long the oldest of them has waited."));
  const waiting = new Gauge(about("writes_waiting", "Writes that GitHub has yet to get, parked ones aside."));
  const parked = new Gauge(about("parked", "Work that keeps failing, and is tried only now and then.", "source"));
  const failing = new Gauge(about("failing", "Work that has failed and will soon be tried again, parked work aside."));
  const swept = new Gauge(
    about("last_good_sweep_timestamp_seconds", "The last good sweep of the repository that is furthest behind, or 0."),
  );
  const behind = new Gauge(
    about("sweeps_behind", "Repositories with no good sweep for five intervals; discovery is one."),
  );
  const held = new Gauge(about("records_held_up", "Hubs whose records commit can't land, by the cause.", "cause"));
  const offset = new Gauge(about("clock_offset_seconds", "How far GitHub's clock is ahead of this machine's."));
  const used = new Gauge(about("write_budget_used", "Writes in the last hour.", "installation"));
  const limit = new Gauge(about("write_budget_limit", "Writes allowed in an hour.", "installation"));
  const paused = new Gauge(
    about("github_pause_seconds", "What is left of a pause asked for by GitHub.", "installation"),
  );

  const measure = async (): Promise<void> => {
    const load = await store.backlog.load();
    const [failures, sweptAt, late, busy] = await Promise.all([
      store.backlog.failing(),
      store.retries.lastGoodSweep(),
      sweepsBehind(runtime),
      store.projections.busyRecords(),
    ]);
    const budgets = [];
    for (const installation of await store.repos.installations()) {
      budgets.push(await budgetOf(runtime, installation));
    }
    // No waiting from here on, so that a scrape never sees another's half-filled gauges.
    depth.set(load.acts);
    age.set(Math.max(now() - (load.oldestAt ?? now()), 0) / 1000);
    waiting.set(load.writes);
    failing.set(failures);
    swept.set((sweptAt ?? 0) / 1000);
    behind.set(late);
    held.set({ cause: "busy-branch" }, busy);
    offset.set((now() - Date.now()) / 1000);
    for (const [source, count] of Object.entries(load.parked)) parked.set({ source }, count);
    for (const gauge of [used, limit, paused]) gauge.reset();
    for (const { installation, hour, pausedUntil } of budgets) {
      paused.set({ installation }, Math.max((pausedUntil ?? 0) - now(), 0) / 1000);
      if (!github.budget.pacing) continue;
      used.set({ installation }, hour);
      limit.set({ installation }, writesPerHour);
    }
  };

  return {
    decided: (ms) => toDecision.observe(Math.max(ms, 0) / 1000),
    written: (ms, what) => toWrite.observe({ what }, Math.max(ms, 0) / 1000),
    scrape: () => measure().then(() => registry.metrics()),
    contentType: registry.contentType,
  };
}
