import { describe, expect, test } from "vitest";
import { turnOf } from "../../../src/protocol/model/turn.ts";
import { engines } from "../../support/database.ts";
import { expectReplay, fixture, teamWithPlans } from "./support.ts";

/** Plays every agent, each doing only what its turn asks, until nobody has one. Gives the controller's acts. */
async function playOut(team, repo, { afterPush = async (_task) => {} } = {}) {
  const { roster } = await team.store.state(team.hub.id).get("workspace", "");
  const pulls = new Map();
  const controllerActs = [];
  async function work(agent, issue, task) {
    const [branch, { outputs }] = [`task-${task.number}`, task.stages[task.current].dispatch];
    const text = `${task.title}：潮水退去以后，码头上只剩下几只空木箱和一股咸味。${task.attempts}\n`;
    if (outputs.length > 0) await agent.push(repo, branch, Object.fromEntries(outputs.map((path) => [path, text])));
    const fields = { head: branch, title: task.title, body: `任务: #${task.number}` };
    if (!pulls.has(task.number)) pulls.set(task.number, await agent.openPull(repo, fields));
    await agent.comment(issue, "/sign");
    await afterPush(task);
  }
  for (let round = 0, acted = true; acted && round < 60; round++) {
    acted = false;
    await team.pass(3000);
    for (const issue of team.issues()) {
      const task = await team.task(issue);
      const { action, agent } = turnOf(task, roster) ?? {};
      if (action === "ack") await team[agent].comment(issue, "/ack");
      else if (action === "work") await work(team[agent], issue, task);
      else if (action === "sign") await team[agent].approve(pulls.get(task.number));
      else if (action !== "merge") continue;
      if (agent === "lead" && action !== "merge") controllerActs.push(`${action} ${task.current}`);
      acted = true;
    }
  }
  return controllerActs;
}

async function expectMergedInOrder(team, tasks) {
  const events = await team.events();
  const issueOf = (title) => tasks.find((task) => task.title === title).issue;
  const first = (type, issue) => events.findIndex((event) => event.type === type && event.task === issue);
  for (const { title, issue, waitsFor } of tasks) {
    expect([title, (await team.task({ number: issue })).phase, team.issue(title).state]).toEqual([
      title,
      "merged",
      "closed",
    ]);
    for (const awaited of waitsFor)
      expect(first("AttemptStarted", issue)).toBeGreaterThan(first("Merged", issueOf(awaited)));
  }
  await expectReplay(team);
}

describe.each(engines)("on %s", (engine) => {
  test("a novella runs from one plan to merged, in a content repository", async () => {
    const team = await teamWithPlans({ engine, config: fixture("novella.yml") });
    const novel = team.sandbox.createRepo("acme/novel", { files: { ".github/paidan.yml": "hub: acme/collab\n" } });
    novel.requireCheck("paidan");
    await team.pass(60_000);
    await team.sweep();
    const { json } = await team.give(fixture("novella.md"), "--json");
    const chapters = [..."一二三四五六"].map((number) => `第${number}章`);
    expect(json.tasks.map(({ title, waitsFor }) => [title, waitsFor])).toEqual([
      ["大纲", []],
      ...chapters.map((title) => [title, ["大纲"]]),
      ["通读", chapters],
    ]);
    expect(await playOut(team, novel)).toEqual(Array(8).fill("sign D-sign"));
    await expectMergedInOrder(team, json.tasks);
    expect(novel.paths().filter((path) => path.endsWith(".md"))).toHaveLength(8);
    expect(team.failures()).toEqual([]);
  }, 120_000);

  test("a code job runs from one plan to merged, and a red check sends one task back", async () => {
    const team = await teamWithPlans({ engine });
    const { json } = await team.give(fixture("code-job.md"), "--json");
    const actions = team.as("github-actions[bot]");
    const afterPush = (task) => {
      const conclusion = task.title === "Count the words" && task.attempts === 1 ? "failure" : "success";
      return actions.reportCheck(team.hub, `task-${task.number}`, "ci", { conclusion });
    };
    expect(await playOut(team, team.hub, { afterPush })).toEqual(Array(5).fill("sign D-sign"));
    await expectMergedInOrder(team, json.tasks);
    expect(team.hub.read("src/split.js")).toContain("Ignore letter case");
    expect(team.failures()).toEqual([expect.stringContaining("ci")]);
  }, 120_000);
});
