import { expect, test } from "vitest";
import { dispatchText, fullPlan, startTeam } from "../../support/team.ts";
import { World } from "../world.ts";

const failuresOf = async (team) => (await team.events()).filter(({ type }) => type === "FailureRecorded");

async function atB() {
  const world = await World.create();
  const stages = ["writer", "editor"].map((agent) => dispatchText({ agent, output: "a.md", signer: "checker" }));
  await world.must("lead", stages.join("\n\n"));
  await world.must("writer", "/ack");
  await world.open("writer", { "a.md": "one" });
  await world.must("checker", "/sign\n/lock");
  await world.must("editor", "/ack");
  return world;
}

test("a pull request into the task's branch never passes or takes its place, and its merge is no bypass", async () => {
  const team = await startTeam();
  const task = await team.begin();
  const { issue, pull, branch } = task;
  await team.reach(task, "B-refine");
  await team.editor.comment(issue, "/ack");
  await team.editor.push(team.hub, "polish", { "chapters/01.md": "润色" }, { from: branch });
  const fields = { head: "polish", base: branch, title: "润色", body: `任务: #${issue.number}` };
  const stacked = await team.editor.openPull(team.hub, fields);
  expect(team.verdict(stacked).reasons).toEqual([{ code: "stacked", task: issue.number, onto: pull.number }]);
  expect([(await team.task(issue)).pull, team.gate(pull)]).toEqual([pull.number, "in_progress"]);
  await team.editor.comment(stacked, "/sign");
  expect(team.lastReply(stacked)).toContain(`#${pull.number}`);
  await team.editor.merge(stacked);
  await team.reach(task, "done");
  expect(team.gate(pull)).toBe("success");
  await team.lead.merge(pull);
  expect([team.hub.read("chapters/01.md"), await failuresOf(team)]).toEqual(["润色", []]);
});

test("so it is with one that names no task, or is stacked on a stacked one", async () => {
  const world = await atB();
  const second = await world.open("editor", { "a.md": "two" }, { task: 0, base: "next" });
  world.repos[1].tips.set("work-101", world.head()).set("work-102", world.head(second));
  await world.edit(second, { base: "work-101" });
  const third = await world.open("editor", { "a.md": "three" }, { base: "work-102" });
  expect([world.gate(second), world.gate(third), world.task().pull]).toEqual(["stacked", "stacked", 101]);
  await world.merge(third);
  await world.merge(second);
  expect(world.failures()).toEqual([]);
});

test("a stacked pull request takes no closed one's place, but may once it is pointed at the base", async () => {
  const world = await atB();
  world.repos[1].tips.set("work-101", world.head());
  const stacked = await world.open("editor", { "a.md": "two" }, { base: "work-101" });
  await world.edit(101, { state: "closed" });
  await world.edit(stacked, {});
  expect([world.gate(stacked), world.task().pull]).toEqual(["stacked", 101]);
  await world.edit(stacked, { base: "main" });
  expect(world.task().pull).toBe(stacked);
});

test("a stacked pull request that is heard of first gives the place back", async () => {
  const world = await World.create();
  await world.must("lead", dispatchText({ output: "a.md", signer: "checker" }));
  const heard = world.observe;
  world.observe = () => {};
  await world.open("writer", { "a.md": "one" });
  world.observe = heard;
  world.repos[1].tips.set("work-101", world.head());
  const stacked = await world.open("writer", { "a.md": "two" }, { base: "work-101" });
  await world.edit(101, {});
  expect([world.task().pull, world.gate(stacked)]).toEqual([101, "stacked"]);
});

test.each([
  ["a fork's branch of the same name", { fork: true, branch: "next" }, "next"],
  ["the default branch", { branch: "main", base: "next" }, "main"],
])("a merge is still a bypass where the task's pull request comes from %s", async (_, own, base) => {
  const world = await World.create();
  await world.must("lead", dispatchText({ output: "a.md", signer: "checker" }));
  await world.open("writer", { "a.md": "one" }, own);
  const other = await world.open("spare", { "b.md": "two" }, { base });
  expect(world.gate(other)).toBe("no-task");
  await world.merge(other);
  expect(world.failures()).toEqual(["bypass unpassed-merge admin"]);
});

test.each(["chapter", "main"])("a task runs from dispatch to merge from a fork's branch %s", async (branch) => {
  const team = await startTeam();
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() });
  await team.writer.comment(issue, "/ack");
  const fork = await team.writer.fork(team.hub);
  await team.writer.push(fork, branch, { "chapters/01.md": "初稿" });
  const fields = { head: `writer-account:${branch}`, title: "第一章", body: `任务: #${issue.number}` };
  const pull = await team.writer.openPull(team.hub, fields);
  await team.writer.push(fork, branch, { "chapters/01.md": "二稿" });
  await team.reach({ issue, pull }, "done");
  expect(team.gate(pull)).toBe("success");
  await team.lead.merge(pull);
  const { phase, characters } = await team.task(issue);
  expect([phase, characters, team.hub.read("chapters/01.md"), await failuresOf(team)]).toEqual([
    "merged",
    2,
    "二稿",
    [],
  ]);
});
