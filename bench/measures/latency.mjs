import { setTimeout as sleep } from "node:timers/promises";
import { realTime } from "../../dist/sandbox/timing.js";
import { atMost, median, noted, quantile } from "../support/figures.mjs";
import { latencyMs, until, withRig } from "../support/rig.mjs";
import { createHub, isCheckWrite, isForRecords, rosterOf, taskIn } from "../support/task.mjs";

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
  const calls = own().filter(
    (call) => call.startedAt <= written.startedAt && !(call.method !== "GET" && isForRecords(call)),
  );
  return { trips: (written.endedAt - began) / latencyMs, calls: calls.length };
}

/** Each task has an installation to itself, since one would run out of writes for the minute. */
export function latency(options) {
  return withRig(options, async (rig) => {
    const { sandbox } = rig;
    const hubs = Array.from({ length: tasks }, (_, n) => createHub(sandbox, `team${n}/collab`, rosterOf(1)));
    await rig.start();
    await until("the workspaces", async () => (await rig.count("documents", { kind: "workspace" })) === tasks);
    const samples = { approval: [], lock: [], push: [] };
    for (const hub of hubs) {
      for (const step of taskIn(sandbox, hub, "01").steps) {
        await rig.quiet();
        await sleep(pauseMs);
        const kind = kindOf(step);
        if (kind) samples[kind].push(await timed(rig, hub, step));
        else step.act();
      }
    }
    const of = (kind, what) => samples[kind].map((sample) => sample[what]);
    return [
      atMost("Approval to the check's write: calls (median)", median(of("approval", "calls")), 2),
      atMost("Approval to the check's write: round trips (median)", median(of("approval", "trips")), 3),
      noted("Approval to the check's write: round trips (95th percentile)", quantile(of("approval", "trips"), 0.95)),
      atMost("Final @lock to a green check: round trips (median)", median(of("lock", "trips")), 4),
      atMost("Push to its verdict: round trips (median)", median(of("push", "trips")), 5),
    ];
  });
}
