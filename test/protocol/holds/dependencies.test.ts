import { describe, expect, test } from "vitest";
import { readComment } from "../../../src/syntax/comment.ts";
import { handIn, order, withFlows } from "../flows/teams.ts";
import { dispatchTo, runTo } from "../histories.ts";
import { hub, World } from "../world.ts";

async function merge(world, pull) {
  const before = world.repos[hub.id].tips.get("main");
  await world.merge(pull);
  await world.noticeMain("admin", before);
}

async function finish(world, on, files) {
  const pull = await handIn(world, on, files);
  await runTo(world, "done", on);
  return pull;
}

/** Task 1 has merged the outline, and task 2 has started from it. */
async function downstream(roster) {
  const world = await withFlows({ lock: { afterMerge: "release" }, ...roster });
  await world.must("lead", order("writer", "outline.md"));
  await world.must("lead", order("writer", "one.md", "输入: #1"), { on: 2 });
  await merge(world, await finish(world, 1, { "outline.md": "three acts" }));
  return world;
}

const seven = "派单: w\n任务: 写\n输入: 无\n输出: a.md\n期望: 无\n签字人: v\n锁: true\n";

test.each([
  ["依赖：＃2、#3。", ["#2", "#3"]],
  ["**Depends on:** task #2 (the outline) and #3", ["#2", "#3"]],
  ["after:\n- #2\n- `#3`", ["#2", "#3"]],
  ["After: the header is blue", undefined],
])("%j depends on %j", async (line, after) => {
  const { requests } = await readComment(seven + line);
  expect([requests.length, requests[0].after]).toEqual([1, after]);
});

test("a task starts when what it depends on is merged, not when it is done", async () => {
  const world = await withFlows();
  await world.must("lead", order("writer", "a.md"));
  await world.must("lead", order("spare", "a.md", "依赖: #1"), { on: 2 });
  const pull = await finish(world, 1, { "a.md": "one" });
  expect([world.verdict().conclusion, world.turn(2)]).toEqual(["success", "lead wait A"]);
  await world.merge(pull);
  expect(world.called(2)).toBe("spare");
  await merge(world, await finish(world, 2, { "a.md": "two" }));
  expect(world.failures()).toEqual([]);
});

test("输入: #1 hands over that task's outputs", async () => {
  const world = await downstream({ lock: {} });
  expect(world.task(2).stages["A-draft"].sources).toEqual([{ path: "outline.md", task: 1, commit: world.head(101) }]);
});

test.each([
  ["输入: #1 的输出", [1]],
  ["input: the output of task #1", [1]],
  ["input: acme/hub#1", [1]],
  ["input: https://github.com/acme/hub/issues/1", [1]],
  ["after: acme/hub#1", [1]],
  ["input: acme/novel#1", undefined],
  ["input: the discussion in #1", undefined],
])("%j waits for %j", async (line, after) => {
  const world = await withFlows();
  await world.must("lead", order("writer", "a.md"));
  await world.must("lead", order("writer", "b.md", line), { on: 2 });
  expect(world.task(2).stages["A-draft"].dispatch.after).toEqual(after);
});

test("a short dispatch goes on without a dependency that was cancelled, and keeps the others", async () => {
  const world = await withFlows();
  await world.must("lead", order("writer", "a.md"));
  await world.must("lead", order("writer", "b.md"), { on: 2 });
  await world.must("lead", order("writer", "a.md", "流程: novel", "依赖: #1, #2"), { on: 3 });
  await world.must("lead", "/cancel");
  await world.must("lead", order("writer", "a.md"), { on: 3 });
  expect([world.task(3).stalls, world.task(3).stages["A-draft"].dispatch.after]).toEqual([[], [2]]);
});

test("a stage does not wait for a later task over the file that its own task wrote", async () => {
  const world = await withFlows();
  await world.must("lead", order("writer", "a.md", "流程: novel"));
  await world.must("lead", order("writer", "b.md", "依赖: #1"), { on: 2 });
  await world.must("lead", order("writer", "a.md", "依赖: #2"), { on: 3 });
  await world.must("lead", order("writer", "b.md", "工序: A", "依赖: 无"), { on: 2 });
  await merge(world, await finish(world, 2, { "b.md": "two" }));
  await handIn(world, 1, { "a.md": "one" });
  await world.must("checker", "/sign\n/lock");
  expect([world.turn(1), world.turn(3)]).toEqual(["editor ack B", "lead wait A"]);
});

test("a cycle, an unknown task and a cancelled one are refused, and a later cancellation stalls", async () => {
  const world = await withFlows();
  await world.must("lead", order("writer", "a.md"));
  await world.must("lead", order("writer", "b.md", "依赖: #1"), { on: 2 });
  expect(await world.say("lead", order("writer", "a.md", "工序: A", "依赖: #2"))).toBe("wait-cycle");
  expect(await world.say("lead", order("writer", "c.md", "依赖: #9"), { on: 3 })).toBe("unknown-dependency");
  await world.must("lead", "/cancel");
  expect(world.task(2).stalls).toEqual(["source-cancelled"]);
  expect(await world.say("lead", order("writer", "c.md", "依赖: #1"), { on: 3 })).toBe("unknown-dependency");
});

describe("when an input changes on the default branch", () => {
  const told = (world) => world.last.notices.filter(({ kind }) => kind === "stale").length;

  test("an open task is told once", async () => {
    const world = await downstream();
    await world.pushToMain("lead", { "other.md": "x" });
    expect(world.task(2).stale).toBeUndefined();
    await world.pushToMain("lead", { "outline.md": "four acts" });
    expect(told(world)).toBe(1);
    await world.pushToMain("lead", { "outline.md": "five acts" });
    expect(told(world)).toBe(0);
  });

  test("a D that was signed before lapses, and a new one passes", async () => {
    const world = await downstream();
    const pull = await finish(world, 2, { "one.md": "dawn" });
    await world.pushToMain("lead", { "outline.md": "four acts" });
    expect([world.verdict(pull).conclusion === "success", world.called(2)]).toEqual([false, "lead"]);
    await world.must("lead", "/sign D\n/lock", { on: 2 });
    expect([world.verdict(pull).conclusion, world.task(2).stale]).toEqual(["success", undefined]);
  });

  test("a merged task is stale until the controller accepts it", async () => {
    const world = await downstream();
    await merge(world, await finish(world, 2, { "one.md": "dawn" }));
    await world.pushToMain("lead", { "outline.md": "four acts" });
    expect([told(world), await world.say("checker", "/sign", { on: 2 })]).toEqual([1, "not-allowed"]);
    await world.must("lead", "/sign", { on: 2 });
    expect(world.task(2).stale).toBeUndefined();
  });

  test("a task's own change to its input does not make it stale", async () => {
    const world = await downstream();
    await world.must("lead", order("writer", "outline.md", "工序: A", "输入: #1"), { on: 2 });
    await merge(world, await finish(world, 2, { "outline.md": "four acts" }));
    expect(world.task(2).stale).toBeUndefined();
  });

  test("what a flow passes from stage to stage is no input, so later work on it makes nothing stale", async () => {
    const world = await withFlows({ files: { "src/old.js": "zero" } });
    await world.must("lead", order("writer", "src/", "流程: novel"));
    await merge(world, await finish(world, 1, { "src/a.js": "one" }));
    await world.must("lead", order("writer", "src/b.js"), { on: 2 });
    await merge(world, await finish(world, 2, { "src/b.js": "two" }));
    expect([world.task(2).phase, world.task(1).stale]).toEqual(["merged", undefined]);
  });

  test("a later stage's input is still followed after A is dispatched anew", async () => {
    const world = await withFlows({ files: { "style.md": "plain" } });
    await world.must("lead", order("writer", "one.md", "流程: novel"));
    await world.must("lead", order("editor", "one.md", "工序: B", "输入: style.md"));
    await handIn(world, 1, { "one.md": "dawn" });
    await runTo(world, "B");
    await world.must("lead", "/unlock A wrong writer");
    await world.must("lead", order("spare", "one.md", "工序: A"));
    await world.must("spare", "/ack\n/sign");
    await runTo(world, "done");
    await world.pushToMain("lead", { "style.md": "florid" });
    expect(world.gate()).toBe("in_progress");
  });

  test("nothing lapses in a workspace that uses none of this", async () => {
    const world = await World.create({ files: { "outline.md": "three acts" } });
    await world.must("lead", dispatchTo("writer", "one.md", { inputs: ["outline.md"] }));
    await world.pushToMain("lead", { "outline.md": "four acts" });
    expect(world.task().stale).toBeUndefined();
  });
});

test.each([
  [true, "writer ack A"],
  [false, "lead wait A"],
])("a hot fix to a locked file, approved: %s, leaves the next task at %s", async (isApproved, turn) => {
  const world = await downstream({ lock: {} });
  const fix = await world.open("admin", { "outline.md": "three acts, mended" }, { task: null });
  if (isApproved) {
    await world.must("lead", "/unlock @reason=typo", { on: fix });
    expect(await world.approve("lead", fix)).toBe("ok");
  }
  await merge(world, fix);
  await world.must("lead", order("writer", "two.md", "输入: outline.md"), { on: 3 });
  expect(world.turn(3)).toBe(turn);
});
