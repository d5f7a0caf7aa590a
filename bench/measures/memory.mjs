import { setTimeout as sleep } from "node:timers/promises";
import { atMost, median, noted } from "../support/figures.mjs";
import { latencyMs, until, withRig } from "../support/rig.mjs";
import { createHub, rosterOf, taskIn } from "../support/task.mjs";

const tasksEach = 5;
const actsPerSecond = 5;
const sampleSeconds = 5;
// Tasks under way for each step of a task, which leaves some seven seconds between one task's acts.
const abreast = 2;
// Nobody is to time out while the others are being set up.
const roster = rosterOf(1, "timeouts: { ack: 24h, silence: 24h }\n");

/** The server sets every task up itself, and is then started again, as on any day but its first. */
async function populate(rig, workspaces) {
  const { sandbox } = rig;
  const hubs = Array.from({ length: workspaces }, (_, n) => createHub(sandbox, `team${n}/collab`, roster));
  const tasks = hubs.flatMap((hub) => Array.from({ length: tasksEach }, (_, n) => taskIn(sandbox, hub, `${n}`)));
  for (const { steps } of tasks) steps.shift().act();
  sandbox.setLatency(0);
  await rig.start({ PAIDAN_SWEEP: "1h" });
  const isDone = async () => {
    sandbox.clearLogs();
    return (await rig.count("terms", { kind: "task", term: "open" })) === tasks.length;
  };
  await until("the tasks to open", isDone, { seconds: 1800, everyMs: 1000 });
  await rig.quiet(1800);
  const { peakMb } = await rig.server.usage();
  await rig.server.stop();
  return { tasks, peakMb };
}

/** Tasks start one after another, so that every kind of act is always under way. They stop short of the merge. */
function* actsOf(tasks) {
  const stepsEach = tasks[0].steps.length - 1;
  for (let round = 0; ; round++) {
    for (let index = Math.max(round - stepsEach + 1, 0) * abreast; index < (round + 1) * abreast; index++) {
      // The next task is always in another workspace.
      const task = tasks[((index * tasksEach) % tasks.length) + Math.floor((index * tasksEach) / tasks.length)];
      if (!task || task.steps.length < 2) throw new Error("Too few workspaces for a soak of this length.");
      yield task.steps.shift().act;
    }
    // Until the line has filled, the acts that are missing are pauses.
    for (let missing = (stepsEach - 1 - round) * abreast; missing > 0; missing--) yield () => {};
  }
}

/** One installation for each workspace. Through the soak, catch-up runs as usual, and tasks go through all their stages. */
export function memory({ workspaces, minutes, ...options }) {
  return withRig(options, async (rig) => {
    const { sandbox } = rig;
    const { tasks, peakMb: firstPeakMb } = await populate(rig, workspaces);
    sandbox.setLatency(latencyMs);
    await rig.start();
    const acts = actsOf(tasks);
    const samples = [];
    const began = Date.now();
    for (let act = 0; act < minutes * 60 * actsPerSecond; act++) {
      await sleep(began + (act * 1000) / actsPerSecond - Date.now());
      acts.next().value();
      if (act % (sampleSeconds * actsPerSecond) > 0) continue;
      samples.push(await rig.server.usage());
      sandbox.clearLogs();
    }
    const last = await rig.server.usage();
    const fifth = (n) =>
      samples.slice((samples.length * n) / 5, (samples.length * (n + 1)) / 5).map(({ rssMb }) => rssMb);
    return [
      atMost(`Memory, ${workspaces} workspaces and ${tasks.length} open tasks: peak MB`, last.peakMb, 250),
      atMost(
        `Memory: last fifth of a ${minutes}-minute soak over its second`,
        median(fifth(4)) / median(fifth(1)),
        1.05,
      ),
      ...[0, 1, 2, 3, 4].map((n) => noted(`Memory in fifth ${n + 1} of the soak: median MB`, median(fifth(n)))),
      noted("Stages completed in the soak", await rig.count("ledger", { type: "StageCompleted" })),
      noted("Processor through the soak: % of a core", (100 * (last.cpuMs - samples[0].cpuMs)) / (Date.now() - began)),
      noted("Memory while taking all of them in at once: peak MB", firstPeakMb),
    ];
  });
}
