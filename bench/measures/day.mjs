import { atMost, median, noted } from "../support/figures.mjs";
import { withRig } from "../support/rig.mjs";
import { createHub, isForRecords, isWrite, paces, rosterOf, taskIn } from "../support/task.mjs";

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

/** Plays tasks one after another, knowing only what GitHub shows. It yields whenever it has to wait. */
function* work({ sandbox, clock }, hub, slot, vary, seen) {
  const waitFor = function* (isSo, waits) {
    const wait = { from: clock.time };
    waits?.push(wait);
    while (!isSo()) yield;
    wait.to = clock.time;
  };
  for (let number = 0; ; number++) {
    const task = taskIn(sandbox, hub, `${slot}-${number}`, slot % groups);
    let read = 0;
    for (const { name, login, pause, called, act } of task.steps) {
      const isCall = ({ author, body }) =>
        author === sandbox.bot && body.includes(`@${login}`) && !body.includes(" card:");
      if (called) yield* waitFor(() => task.issue.comments.slice(read).some(isCall), seen.calls);
      const due = clock.time + paces.usual[pause] * vary() * 1000;
      yield* waitFor(() => clock.time >= due);
      if (name.startsWith("lock")) yield* waitFor(() => !task.pull.labels.includes("@lock"));
      read = task.issue?.comments.length ?? 0;
      act();
      if (name.startsWith("push")) yield* waitFor(() => task.pull.check("paidan"), seen.gates);
      if (name === "lock D") yield* waitFor(() => task.pull.check("paidan").conclusion === "success", seen.gates);
    }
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
    const commits = [{ from: began }];
    while (clock.time - began < hours * 3600_000) {
      for (const slot of slots) slot.next();
      await rig.pass(0);
      for (const slot of slots) slot.next();
      await rig.pass(stepSeconds);
      spent.writes += sandbox.calls.filter(isWrite).length;
      spent.quota += sandbox.calls.filter(({ status }) => status !== 304).length;
      if (sandbox.calls.some((call) => isWrite(call) && isForRecords(call))) {
        commits.at(-1).to = clock.time;
        commits.push({ from: clock.time });
      }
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
      noted("20 agents: calls an hour that count against the 5,000", spent.quota / hours),
      noted("20 agents: wait to be called, seconds (median)", median(seconds(seen.calls))),
      noted("20 agents: longest wait to be called, seconds", Math.max(...seconds(seen.calls))),
      noted("20 agents: longest gap between records commits, seconds", Math.max(...seconds(commits))),
      noted("20 agents: cards, labels and titles still to be written at the end", dirty.length),
    ];
  });
}
