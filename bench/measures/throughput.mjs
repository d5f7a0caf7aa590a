import { createToken } from "../../dist/cli/tokens.js";
import { PaidanClient } from "../../dist/client/index.js";
import { atLeast, atMost, noted } from "../support/figures.mjs";
import { recordsCommits, recordsLag } from "../support/records.mjs";
import { until, withRig } from "../support/rig.mjs";
import { dispatchToRunner, playAsRunner, runnerAgents, runnerRoster } from "../support/runner-task.mjs";
import { createHub, isWrite } from "../support/task.mjs";
import { startInstantTeam } from "./runner.mjs";

// More than the budget has room for, at 21 minutes a task.
const tasksAtOnce = 16;
// The first hour starts with a whole budget, and is left out.
const [warmUpHours, hours] = [1, 3];

export async function startRunnersHub(rig) {
  const hub = createHub(rig.sandbox, "acme/collab", runnerRoster);
  await rig.start();
  await until("the workspace", async () => (await rig.count("documents", { kind: "workspace" })) === 1);
  return hub;
}

function costOf({ sandbox }, hub) {
  const comments = hub.threads.flatMap((thread) => thread.comments).filter(({ author }) => author === sandbox.bot);
  return {
    writes: sandbox.calls.filter(isWrite).length,
    comments: comments.length,
    commits: recordsCommits(hub).length,
  };
}

/** The real `paidan work`, on the real clock, with programs that answer at once. */
function byPaidanWork(options) {
  return withRig(options, async (rig) => {
    const hub = await startRunnersHub(rig);
    const team = await startInstantTeam(rig, hub.fullName, runnerAgents);
    try {
      const issue = dispatchToRunner(rig.sandbox, hub, "01", "无");
      await until("the task to be merged", () => issue.state === "closed", { seconds: 300, everyMs: 200 });
      const isAllWritten = async () => (await rig.store.backlog.nextAt()) === undefined;
      await until("the last writes", isAllWritten, { seconds: 700, everyMs: 200 });
      return costOf(rig, hub);
    } finally {
      await team.stop();
    }
  });
}

function withStandIn(options, use) {
  return withRig({ ...options, stepped: true, rateLimits: true }, async (rig) => {
    const [hub, clients] = [await startRunnersHub(rig), {}];
    for (const agent of runnerAgents) {
      const token = await createToken(rig.store, agent, undefined, { work: true });
      clients[agent] = new PaidanClient({ url: rig.server.url, token, retries: 0 });
    }
    return use(rig, hub, (name) => playAsRunner(rig, hub, clients, name));
  });
}

async function alone(rig, hub, play) {
  for await (const _ of play("01")) await rig.pass(1);
  for (let second = 0; second < 600; second++) await rig.pass(1);
  return costOf(rig, hub);
}

async function flatOut(rig, hub, play) {
  const { sandbox, clock } = rig;
  const [players, began] = [[], clock.time];
  const spent = { started: 0, merged: 0, writes: 0 };
  while (clock.time - began < (warmUpHours + hours) * 3600_000) {
    const counts = clock.time - began >= warmUpHours * 3600_000;
    // They join a minute apart, so that they are not all in the same stage.
    if (players.length < Math.min(tasksAtOnce, (clock.time - began) / 60_000)) players.push(play(`${spent.started++}`));
    for (const [index, player] of players.entries()) {
      if (!(await player.next()).done) continue;
      players[index] = play(`${spent.started++}`);
      spent.merged += Number(counts);
    }
    await rig.pass(0);
    await rig.pass(5);
    if (counts) spent.writes += sandbox.calls.filter(isWrite).length;
    sandbox.clearLogs();
  }
  return [
    atLeast("The runner flat out: tasks an hour", spent.merged / hours, 30),
    atMost("The runner flat out: writes for a task", spent.writes / spent.merged, 16),
    atMost("The runner flat out: furthest that the records were behind, seconds", await recordsLag(rig, hub), 600),
    atMost("The runner flat out: calls refused by a limit", sandbox.breaches, 0),
    atMost("The runner flat out: failures recorded", await rig.count("documents", { kind: "failure" }), 0),
  ];
}

export async function throughput(options) {
  const rowsOf = (how, { writes, comments, commits }) => [
    atMost(`Writes for a task ${how}, deliveries, merge and records included`, writes, 25),
    atMost(`Bot comments on a task ${how}`, comments, 2),
    atMost(`Records commits for a task ${how}`, commits, 4),
  ];
  const restOnly = await withStandIn({ ...options, graphql: false }, alone);
  return [
    ...rowsOf("by paidan work with instant programs", await byPaidanWork(options)),
    ...rowsOf("by a runner at the usual pace", await withStandIn(options, alone)),
    noted("Writes for that task where GraphQL is unavailable", restOnly.writes),
    ...(await withStandIn(options, flatOut)),
  ];
}
