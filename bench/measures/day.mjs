import { atMost, median, noted } from "../support/figures.mjs";
import { playAsShown } from "../support/play.mjs";
import { recordsLag } from "../support/records.mjs";
import { withRig } from "../support/rig.mjs";
import { createHub, isWrite, rosterOf, taskIn } from "../support/task.mjs";

// With the controller and the deputy, 20 agents. There are as many tasks under way as there are workers.
const groups = 6;
const tasksAtOnce = 12;
const stepSeconds = 5;
// A gate that waits longer than GitHub's one-minute window has been starved.
const starvedSeconds = 60;

/** Seeded, from half to one and a half times. */
function jitter() {
  let seed = 1;
  return () => {
    seed = (seed * 48271) % 2147483647;
    return 0.5 + seed / 2147483647;
  };
}

/** Plays tasks one after another. */
function* work(rig, hub, slot, vary, seen) {
  for (let number = 0; ; number++) {
    yield* playAsShown(rig, taskIn(rig.sandbox, hub, `${slot}-${number}`, slot % groups), { vary, seen });
    seen.merged++;
  }
}

export function day({ hours, ...options }) {
  return withRig({ ...options, stepped: true, rateLimits: true }, async (rig) => {
    const { sandbox, clock } = rig;
    const hub = createHub(sandbox, "acme/collab", rosterOf(groups));
    await rig.start();
    const seen = { merged: 0, gates: [], calls: [] };
    const vary = jitter();
    const slots = Array.from({ length: tasksAtOnce }, (_, slot) => work(rig, hub, slot, vary, seen));
    const [began, spent] = [clock.time, { writes: 0, quota: 0 }];
    while (clock.time - began < hours * 3600_000) {
      for (const slot of slots) slot.next();
      await rig.pass(0);
      for (const slot of slots) slot.next();
      await rig.pass(stepSeconds);
      spent.writes += sandbox.calls.filter(isWrite).length;
      spent.quota += sandbox.calls.filter(({ status }) => status !== 304).length;
      sandbox.clearLogs();
    }
    const seconds = (waits) => waits.map(({ from, to = clock.time }) => (to - from) / 1000);
    const dirty = await rig.store.db.selectFrom("views").select("key").where("due_at", "is not", null).execute();
    return [
      atMost(`20 agents for ${hours} hours: calls refused by a limit`, sandbox.breaches, 0),
      atMost("20 agents: longest wait for a verdict, seconds", Math.max(...seconds(seen.gates)), starvedSeconds),
      atMost("20 agents: timeouts and other failures recorded", await rig.count("documents", { kind: "failure" }), 0),
      noted("20 agents: tasks an hour", seen.merged / hours),
      noted("20 agents: writes an hour", spent.writes / hours),
      atMost("20 agents: writes for a task", spent.writes / seen.merged, 16),
      noted("20 agents: calls an hour that count against the 5,000", spent.quota / hours),
      noted("20 agents: wait to be called, seconds (median)", median(seconds(seen.calls))),
      noted("20 agents: longest wait to be called, seconds", Math.max(...seconds(seen.calls))),
      atMost("20 agents: furthest that the records were behind, seconds", await recordsLag(rig, hub), 600),
      noted("20 agents: cards, labels and titles still to be written at the end", dirty.length),
    ];
  });
}
