import { atMost, noted } from "../support/figures.mjs";
import { recordsCommits } from "../support/records.mjs";
import { withRig } from "../support/rig.mjs";
import { createHub, isWrite, paces, rosterOf, taskIn } from "../support/task.mjs";

const teams = [
  ...Object.entries(paces).map(([name, pace]) => ({ name: `${name} agents`, pace })),
  { name: "slow agents that leave out the optional hand-ins", pace: paces.slow, skips: /^hand-in/ },
  { name: "usual agents, where GraphQL is unavailable", pace: paces.usual, graphql: false },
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

/** One task alone in a new workspace, from its dispatch until nothing is left to write. */
function writesOf(options, { pace, skips, graphql }) {
  return withRig({ ...options, stepped: true, graphql }, async (rig) => {
    const hub = createHub(rig.sandbox, "acme/collab", rosterOf(1));
    await rig.start();
    const steps = taskIn(rig.sandbox, hub, "01").steps.filter((step) => !skips?.test(step.name));
    const made = await callsOf(rig, () => play(rig, steps, pace));
    const reads = made.filter((call) => !isWrite(call) && call.status !== 304).length;
    return { writes: made.filter(isWrite).length, reads, commits: recordsCommits(hub).length };
  });
}

/** Each task has been handed in, and nothing has happened for twenty minutes. */
function idleWith(options, count) {
  return withRig({ ...options, stepped: true }, async (rig) => {
    const { sandbox } = rig;
    const hub = createHub(sandbox, "acme/collab", rosterOf(1));
    await rig.start();
    const tasks = Array.from({ length: count }, (_, name) => taskIn(sandbox, hub, `${name}`));
    for (const { act } of tasks.flatMap(({ steps }) => steps.slice(0, 4))) {
      act();
      await rig.pass(15);
    }
    for (let minute = 0; minute < 20; minute++) await rig.pass(60);
    const idle = await callsOf(rig, () => wait(rig, 60));
    const chatter = await callsOf(rig, () => {
      sandbox.user("writer0-account").comment(tasks[0].issue, "第二节还在改，稍后再说。");
      sandbox.user("passer-by").comment(tasks[0].pull, "Looks good to me.");
      return rig.pass(0);
    });
    return { idle, chatter };
  });
}

export async function calls(options) {
  const rows = [];
  for (const { name, ...team } of teams) {
    const { writes, reads, commits } = await writesOf(options, team);
    const measure = `Writes for a task by comments, records included: ${name}`;
    if (name !== "usual agents") {
      rows.push(noted(measure, writes));
      continue;
    }
    rows.push(atMost(measure, writes, 40), atMost(`Records commits for a task alone: ${name}`, commits, 4));
    rows.push(noted(`Reads other than 304s, sweeps included: ${name}`, reads));
  }
  const [one, many] = [await idleWith(options, 1), await idleWith(options, 30)];
  // That list is read with the App's own token, which is new each real second, so a 304 for it is a matter of luck.
  const charged = many.idle.filter(
    ({ status, operation }) => status !== 304 && operation !== "apps/list-installations",
  );
  return [
    ...rows,
    atMost("Calls for a comment that holds no command", one.chatter.length, 0),
    noted("Calls a minute when idle: 1 open task", one.idle.length),
    atMost("Calls a minute when idle: 30 open tasks", many.idle.length, one.idle.length),
    atMost("Of those, answers other than 304, the list of installations aside", charged.length, 0),
  ];
}
