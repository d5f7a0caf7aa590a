import { realTime } from "../../dist/sandbox/timing.js";
import { atMost, noted } from "../support/figures.mjs";
import { firstPass } from "../support/play.mjs";
import { until, withRig } from "../support/rig.mjs";
import { dispatchToRunner, runnerAgents } from "../support/runner-task.mjs";
import { createHub, paces, rosterOf, taskIn } from "../support/task.mjs";
import { startInstantTeam } from "./runner.mjs";
import { startRunnersHub } from "./throughput.mjs";

const atOnce = 200;
const groups = 6;

const tasksIn = (sandbox, hub, length) => Array.from({ length }, (_, n) => taskIn(sandbox, hub, `${n}`, n % groups));

/** On the real clock, from the opening of the first issue. */
function firstCall(options) {
  return withRig(options, async (rig) => {
    const { sandbox } = rig;
    const hub = createHub(sandbox, "acme/collab", rosterOf(groups));
    await rig.start();
    await until("the workspace", async () => (await rig.count("documents", { kind: "workspace" })) === 1);
    const [tasks, began] = [tasksIn(sandbox, hub, atOnce), realTime()];
    for (const { steps } of tasks) steps[0].act();
    await until("a call", () => tasks.some(({ issue }) => issue.comments.some(({ body }) => body.startsWith("@"))));
    return (realTime() - began) / 1000;
  });
}

function firstPassOf(options, count, pace) {
  return withRig({ ...options, stepped: true, rateLimits: true }, async (rig) => {
    const hub = createHub(rig.sandbox, "acme/collab", rosterOf(groups));
    await rig.start();
    const seconds = await firstPass(rig, tasksIn(rig.sandbox, hub, count), pace, 5);
    return { seconds, breaches: rig.sandbox.breaches };
  });
}

/** The real `paidan work` with instant programs, on the real clock: seconds to the first run, and to the first pass. */
function byRunner(options, count) {
  return withRig(options, async (rig) => {
    const hub = await startRunnersHub(rig);
    const team = await startInstantTeam(rig, hub.fullName, runnerAgents);
    try {
      const began = Date.now();
      for (let n = 0; n < count; n++) dispatchToRunner(rig.sandbox, hub, `${n}`, "无");
      const hasPassed = () => hub.pulls.some((pull) => pull.check("paidan")?.conclusion === "success");
      await until("a task to pass", hasPassed, { seconds: 900, everyMs: 50 });
      return { run: (team.starts()[0].at - began) / 1000, pass: (Date.now() - began) / 1000 };
    } finally {
      await team.stop();
    }
  });
}

export async function rush(options) {
  const rows = [atMost(`${atOnce} tasks at once: first agent called, seconds`, await firstCall(options), 2)];
  for (const name of ["usual", "quick"]) {
    const [alone, many] = [await firstPassOf(options, 1, paces[name]), await firstPassOf(options, atOnce, paces[name])];
    rows.push(
      noted(`A task alone, ${name} agents: seconds to green`, alone.seconds),
      atMost(`${atOnce} tasks at once, ${name} agents: first green, against that`, many.seconds / alone.seconds, 1.5),
      atMost(`${atOnce} tasks at once, ${name} agents: calls refused by a limit`, many.breaches, 0),
    );
  }
  const [alone, many] = [await byRunner(options, 1), await byRunner(options, atOnce)];
  return [
    ...rows,
    atMost(`${atOnce} tasks at once, paidan work: first program started, seconds`, many.run, 2),
    noted("A task alone, paidan work with instant programs: seconds to green", alone.pass),
    atMost(`${atOnce} tasks at once, paidan work: first green, against that`, many.pass / alone.pass, 1.5),
  ];
}
