import { setTimeout as sleep } from "node:timers/promises";
import { realTime } from "../../dist/sandbox/timing.js";
import { atMost, median } from "../support/figures.mjs";
import { until, withRig } from "../support/rig.mjs";
import { createHub, isCheckWrite, isForRecords, paces, rosterOf, taskIn } from "../support/task.mjs";

const tasks = 11;
const pauseMs = 100;

function kindOf({ name }) {
  if (name.startsWith("approve")) return "approval";
  if (name.startsWith("push")) return "push";
  return name === "lock D" ? "lock" : undefined;
}

/** From the act on GitHub to the answer to the check's write: the time, and every call begun until that write. */
async function timed({ sandbox }, hub, step) {
  sandbox.clearLogs();
  const began = realTime();
  step.act();
  const own = () => sandbox.calls.filter(({ path }) => path.includes(`/${hub.fullName}/`));
  await until(`the check after "${step.name}"`, () => own().find(isCheckWrite)?.endedAt, { everyMs: 100 });
  const written = own().find(isCheckWrite);
  const calls = own().filter((call) => call.startedAt <= written.startedAt && !(call.writes && isForRecords(call)));
  return { ms: written.endedAt - began, calls: calls.length };
}

/** Each task has an installation to itself, since one would run out of writes for the minute. */
function samplesOf(options, settings, kinds) {
  return withRig(options, async (rig) => {
    const { sandbox } = rig;
    const hubs = Array.from({ length: tasks }, (_, n) => createHub(sandbox, `team${n}/collab`, rosterOf(1)));
    await rig.start(settings);
    await until("the workspaces", async () => (await rig.count("documents", { kind: "workspace" })) === tasks);
    const samples = { approval: [], lock: [], push: [] };
    for (const hub of hubs) {
      for (const step of taskIn(sandbox, hub, "01").steps) {
        await rig.quiet();
        await sleep(pauseMs);
        const kind = kindOf(step);
        if (kinds.includes(kind)) samples[kind].push(await timed(rig, hub, step));
        else step.act();
      }
    }
    return samples;
  });
}

/** On the real clock, with no webhooks: from each comment to the answer to the bot's next comment or edit. */
function pollWaits(options) {
  return withRig(options, async (rig) => {
    const { sandbox } = rig;
    const hub = createHub(sandbox, "acme/collab", rosterOf(1));
    await rig.start({}, { poll: true });
    await until("the workspace", async () => (await rig.count("documents", { kind: "workspace" })) === 1);
    const answer = () => sandbox.calls.find(({ operation }) => /^issues\/(create|update)-comment$/.test(operation));
    const [task, waits] = [taskIn(sandbox, hub, "01"), []];
    for (const [index, { name, act }] of task.steps.entries()) {
      sandbox.clearLogs();
      const began = realTime();
      act();
      const isComment = /^(ack|hand-in)/.test(name);
      if (isComment || name === "dispatch") await until(`the answer to "${name}"`, () => answer()?.endedAt);
      if (isComment) waits.push(answer().endedAt - began);
      // Uneven, so that the acts fall at different moments between two sweeps.
      await sleep(paces.quick.react * 1000 + index * 130);
    }
    return waits;
  });
}

export async function latency(options) {
  const { lock, push } = await samplesOf(options, {}, ["lock", "push"]);
  // With pacing on, an approval that leaves the turn with its signer writes no check.
  const { approval } = await samplesOf(options, { PAIDAN_PACING: "off" }, ["approval"]);
  const rows = (what, samples, calls, ms) => [
    atMost(`${what}: calls (median)`, median(samples.map((sample) => sample.calls)), calls),
    atMost(`${what}: ms at 50 ms a call (median)`, median(samples.map((sample) => sample.ms)), ms),
  ];
  return [
    ...rows("Approval to the check's write, pacing off", approval, 2, 150),
    ...rows("Final @lock to a green check", lock, 6, 150),
    ...rows("Push to its verdict", push, 4, 150),
    atMost(
      "--poll: longest wait from a comment to its answer, seconds",
      Math.max(...(await pollWaits(options))) / 1000,
      5,
    ),
  ];
}
