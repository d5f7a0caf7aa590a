import { atMost, noted } from "../support/figures.mjs";
import { withRig } from "../support/rig.mjs";
import { createHub, isForRecords, isWrite, paces, rosterOf, taskIn } from "../support/task.mjs";

const teams = [
  ...Object.entries(paces).map(([name, pace]) => ({ name: `${name} agents`, pace })),
  { name: "slow agents that leave out the optional hand-ins", pace: paces.slow, skips: /^hand-in/ },
];

/** Second by second, so that whatever comes due is written then, and not put off into a later write. */
async function wait(rig, seconds) {
  for (let second = 0; second < seconds; second++) await rig.pass(1);
}

async function play(rig, steps, pace) {
  for (const step of steps) {
    await wait(rig, pace[step.pause]);
    step.act();
    await rig.pass(0);
  }
  await wait(rig, 600);
}

async function callsOf({ sandbox }, work) {
  sandbox.clearLogs();
  await work();
  return [...sandbox.calls];
}

export function calls(options) {
  return withRig({ ...options, stepped: true }, async (rig) => {
    const { sandbox } = rig;
    const hub = createHub(sandbox, "acme/collab", rosterOf(1));
    await rig.start();
    const rows = [];
    for (const [index, { name, pace, skips }] of teams.entries()) {
      const steps = taskIn(sandbox, hub, `${index}`).steps.filter((step) => !skips?.test(step.name));
      const made = await callsOf(rig, () => play(rig, steps, pace));
      const writes = made.filter((call) => isWrite(call) && !isForRecords(call));
      rows.push(atMost(`Writes for a task, records aside: ${name}`, writes.length, 40));
      if (pace !== paces.usual) continue;
      rows.push(noted("Writes for its records: usual agents", made.filter(isWrite).length - writes.length));
      const reads = made.filter((call) => !isWrite(call) && call.status !== 304);
      rows.push(noted("Reads other than 304s, catch-up included: usual agents", reads.length));
      await rig.pass(3600);
    }

    const finished = hub.threads.map(({ number }) => number);
    const open = taskIn(sandbox, hub, "open");
    await play(rig, open.steps.slice(0, 4), paces.quick);
    const idle = await callsOf(rig, () => wait(rig, 60));
    const isAboutFinished = ({ path }) => finished.includes(Number(/\/(?:issues|pulls)\/(\d+)/.exec(path)?.[1]));
    // That list is read with the App's own token, which is new each real second, so a 304 for it is a matter of luck.
    const charged = idle.filter(({ status, operation }) => status !== 304 && operation !== "apps/list-installations");
    const chatter = await callsOf(rig, () => {
      sandbox.user("writer0-account").comment(open.issue, "第二节还在改，稍后再说。");
      sandbox.user("passer-by").comment(open.pull, "Looks good to me.");
      return rig.pass(0);
    });
    return [
      ...rows,
      atMost("Calls for a comment that holds no command", chatter.length, 0),
      noted("Idle catch-up, one open pull request: calls", idle.length),
      atMost("Idle catch-up: answers other than 304, the list of installations aside", charged.length, 0),
      atMost("Idle catch-up: calls about finished tasks", idle.filter(isAboutFinished).length, 0),
    ];
  });
}
