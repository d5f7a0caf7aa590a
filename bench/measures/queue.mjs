import { atMost, median, noted } from "../support/figures.mjs";
import { withRig } from "../support/rig.mjs";
import { createHub } from "../support/task.mjs";

const [short, long] = [30, 1000];
const rounds = 15;

const roster = `agents:
  lead: { role: controller, github: lead-account }
  writer: { role: worker, github: writer-account, capacity: 1 }
  checker: { role: verifier, github: checker-account }
flows:
  fix:
    A: { owner: writer, signer: checker }
defaultFlow: fix
timeouts: { ack: 30d }
`;

function order({ rig, hub, issues }) {
  const body = `派单: auto\n任务: 写一章\n输出: chapters/${issues.length}.md`;
  issues.push(rig.sandbox.user("lead-account").openIssue(hub, { title: `第 ${issues.length} 章`, body }));
}

async function fill(rig, length) {
  const side = { rig, hub: createHub(rig.sandbox, "acme/collab", roster), issues: [] };
  // Unpaced, so that no card of the filling is still owed when the measuring begins.
  await rig.start({ PAIDAN_SWEEP: "24h", PAIDAN_PACING: "off" });
  while (side.issues.length <= length) {
    order(side);
    if (side.issues.length % 50 === 0) await rig.pass(1);
  }
  await rig.pass(3700);
  const queued = await rig.store.state(side.hub.id).find("task", { prefix: ["queue:"] });
  if (queued.length !== length) throw new Error(`${queued.length} tasks are queued, not ${length}.`);
  return side;
}

/** One task joins the queue, and the one in hand ends, so that the next starts. */
async function costOfAct(side, round) {
  const { rig, issues } = side;
  const before = await rig.server.usage();
  order(side);
  await rig.pass(60);
  rig.sandbox.user("lead-account").comment(issues[round], "/cancel");
  await rig.pass(60);
  return ((await rig.server.usage()).cpuMs - before.cpuMs) / 2;
}

export function queue(options) {
  return withRig({ ...options, stepped: true }, (small) =>
    withRig({ ...options, stepped: true }, async (large) => {
      const sides = [await fill(small, short), await fill(large, long)];
      const costs = [[], []];
      for (let round = 0; round < rounds; round++) {
        for (const [index, side] of sides.entries()) costs[index].push(await costOfAct(side, round));
      }
      return [
        noted(`One act: processor ms with ${short} tasks queued`, median(costs[0])),
        atMost(`One act: times that with ${long} queued`, median(costs[1]) / median(costs[0]), 1.5),
      ];
    }),
  );
}
