import { expect, test } from "vitest";
import { sweep } from "../../src/engine/schedule/sweep-schedule.ts";
import { dispatchText, roster, startTeam } from "../support/team.ts";
import { secondReplica } from "./support.ts";

test("idle sweeps cost no quota, although replicas take turns and each has its own token", async () => {
  const team = await startTeam({ engine: "postgres" });
  await team.begin();
  const replicas = [team.service, await secondReplica(team)];
  const paid = [];
  for (const { runtime } of [...replicas, ...replicas, ...replicas]) {
    await team.store.repos.sweepAllAt(team.clock.time);
    const calls = await team.callsFor(() => sweep(runtime, team.hub.id));
    paid.push([calls.filter(({ status }) => status !== 304).length, calls.length]);
  }
  // Five for the repository, one for the open tasks, two for the pull request and two for the rules of its base branch.
  expect(paid.slice(2)).toEqual(Array(4).fill([0, 10]));
});

test("replicas that write for one installation at once keep to one budget", async () => {
  const team = await startTeam({ engine: "postgres", env: { PAIDAN_PACING: "on" }, sandbox: { rateLimits: true } });
  const { sandbox } = team;
  const replicas = [team.service, await secondReplica(team)];
  const hubs = [team.hub, sandbox.createRepo("acme/other", { files: { ".github/paidan.yml": roster } })];
  await team.settle();
  const writers = new Set();
  for (const { runtime } of replicas) runtime.lag.on("written", () => writers.add(runtime));
  const issues = [];
  // Each replica hears of one hub. The three writes for each of its tasks would fit into a budget of its own.
  for (const [index, hub] of hubs.entries()) {
    sandbox.webhooks.deliverTo(`${replicas[index].url}/api/github/webhooks`);
    for (let count = 0; count < 15; count++) {
      const body = dispatchText({ output: `${count}.md` });
      issues.push(sandbox.user("lead-account").openIssue(hub, { title: `${count}`, body }));
    }
    await sandbox.webhooks.idle();
  }
  const settle = () => Promise.all([team.settle(), replicas[1].settle()]);
  await settle();
  const unfinished = () => issues.filter((issue) => team.said(issue).length !== 2 || issue.labels.length !== 2);
  expect(writers.size).toBe(2);
  expect(unfinished().length).toBeGreaterThan(0);
  await team.pass(64_000);
  await settle();
  expect([unfinished(), sandbox.breaches]).toEqual([[], 0]);
});
