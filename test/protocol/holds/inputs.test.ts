import { expect, test } from "vitest";
import { at, atWork, dispatchTo, plan, runTo } from "../histories.ts";

const reading = (input, more) => dispatchTo("spare", "z.md", { inputs: [input], ...more });

test.each([
  "a.md",
  "a.md#L1-L40",
  "./a.md",
  "acme/hub:a.md",
  "follow a.md closely",
  "a.*",
  "a.md#intro",
  "/a.md",
  "根据a.md写",
])("the input %s waits for its task, then starts by itself from the signed commit", async (input) => {
  const world = await atWork();
  await world.must("lead", reading(input), { on: 2 });
  expect([world.turn(2), world.called(2), world.timers.get("task:2")]).toEqual(["lead wait A", undefined, undefined]);
  expect(await world.say("spare", "/ack", { on: 2 })).toBe("not-started");
  await runTo(world, "done");
  expect(world.called(2)).toBe("spare");
  expect(world.task(2).stages["A-draft"].sources).toMatchObject([{ task: 1, commit: world.head() }]);
});

test.each(["other.md", "acme/novel:a.md", "the notes from Monday", "章节/a.md的开头"])(
  "the input %s does not wait",
  async (input) => {
    const world = await atWork();
    await world.must("lead", reading(input), { on: 2 });
    expect(world.turn(2)).toBe("spare ack A");
  },
);

test("a file that is not as signed calls the controller, and is confirmed when it is put back", async () => {
  const world = await at("done");
  await world.merge();
  await world.pushToMain("admin", { "a.md": "meddled" });
  await world.must("lead", reading("a.md"), { on: 2 });
  expect([world.turn(2), world.called(2)]).toEqual(["lead wait A", "lead"]);
  await world.pushToMain("admin", { "a.md": "one" });
  expect(world.called(2)).toBe("spare");
});

test("a file that a later stage deleted does not keep its folder unconfirmed", async () => {
  const world = await at("B", { orders: plan("docs/"), written: { "docs/a.md": "a", "docs/scrap.md": "x" } });
  await world.push({ "docs/scrap.md": null });
  await runTo(world, "done");
  await world.must("lead", reading("docs/"), { on: 2 });
  expect(world.turn(2)).toBe("spare ack A");
});

test("a cycle of waits is refused", async () => {
  const world = await atWork();
  await world.must("lead", reading("a.md"), { on: 2 });
  await world.must("lead", dispatchTo("spare", "y.md", { inputs: ["z.md"] }), { on: 3 });
  expect(await world.say("lead", dispatchTo("editor", "a.md", { stage: "B", inputs: ["y.md"] }))).toBe("wait-cycle");
  expect(world.outcome.refusal.tasks).toEqual([1, 3, 2]);
});

test("a cycle that a lock on commit closes calls the controller", async () => {
  const orders = [dispatchTo("writer", "commit"), dispatchTo("editor", "b.md", { inputs: ["z.md"] })];
  const world = await atWork({ orders });
  await world.must("lead", [dispatchTo("spare", "z.md"), reading("a.md")], { on: 2 });
  await world.open("spare", { "z.md": "z" }, { task: 2 });
  await runTo(world, "B");
  expect([world.turn(), world.called()]).toEqual(["lead wait B", "lead"]);
});

test.each(["A", "done"])(
  "a source that is cancelled at %s stalls the task until that stage is dispatched again",
  async (stage) => {
    const world = await at(stage);
    await world.must("lead", [dispatchTo("writer", "y.md"), reading("a.md")], { on: 2 });
    await world.must("lead", "/cancel #1");
    expect([world.turn(2), world.called(2)]).toEqual(["lead unstall A", "lead"]);
    await world.must("lead", dispatchTo("auditor", [], { stage: "C" }), { on: 2 });
    expect(world.last.events.map(({ type }) => type)).toEqual(["Dispatched"]);
    await world.must("lead", reading("other.md"), { on: 2 });
    expect(world.turn(2)).toBe("writer ack A");
  },
);
