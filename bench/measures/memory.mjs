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

/** Plays acts at an even pace, and samples what the server uses. */
async function run(rig, acts, minutes) {
  const samples = [];
  const began = Date.now();
  for (let act = 0; act < minutes * 60 * actsPerSecond; act++) {
    await sleep(began + (act * 1000) / actsPerSecond - Date.now());
    acts.next().value();
    if (act % (sampleSeconds * actsPerSecond) > 0) continue;
    samples.push({ ...(await rig.server.usage()), at: Date.now() });
    rig.sandbox.clearLogs();
  }
  return samples;
}

function sizeInFifth(samples, n) {
  return median(samples.slice((samples.length * (n - 1)) / 5, (samples.length * n) / 5).map(({ rssMb }) => rssMb));
}

/** One installation for each workspace. All along, catch-up runs as usual, and tasks go through their stages. */
export function memory({ workspaces, warmUp, minutes, ...options }) {
  return withRig(options, async (rig) => {
    const { tasks, peakMb: firstPeakMb } = await populate(rig, workspaces);
    rig.sandbox.setLatency(latencyMs);
    await rig.start();
    const acts = actsOf(tasks);
    const warming = await run(rig, acts, warmUp);
    const soak = await run(rig, acts, minutes);
    const [first, last] = [soak[0], { ...(await rig.server.usage()), at: Date.now() }];
    const [early, late] = [sizeInFifth(soak, 1), sizeInFifth(soak, 5)];
    return [
      atMost(`Memory, ${workspaces} workspaces and ${tasks.length} open tasks: peak MB`, last.peakMb, 250),
      noted(`Memory in the first fifth of a ${warmUp}-minute warm-up: MB`, sizeInFifth(warming, 1)),
      noted(`Memory in the first fifth of the ${minutes}-minute soak after it: MB`, early),
      noted("Memory in the soak's last fifth: MB", late),
      atMost("Memory: the soak's last fifth over its first", late / early, 1.05),
      noted("Stages completed meanwhile", await rig.count("ledger", { type: "StageCompleted" })),
      noted("Processor through the soak: % of a core", (100 * (last.cpuMs - first.cpuMs)) / (last.at - first.at)),
      noted("Memory while taking all of them in at once: peak MB", firstPeakMb),
    ];
  });
}
