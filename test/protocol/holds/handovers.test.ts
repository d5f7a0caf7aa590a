import { describe, expect, test } from "vitest";
import { holdFinder, holdsOf } from "../../../src/protocol/holds/holds.ts";
import { at, dispatchTo, finishAnother, plan, runTo } from "../histories.ts";

const holders = (world, path) =>
  world.all("task").flatMap((task) => (holdFinder(holdsOf(task))(path) ? [task.number] : []));

describe("between stages", () => {
  test("the files answer to the new stage, and the earlier signature keeps what it saw", async () => {
    const world = await at("B");
    await world.push({ "a.md": "two" });
    expect(world.gate()).toBe("in_progress");
    expect(world.task().stages["A-draft"].attempt.signature.files).toEqual([["a.md", "one"]]);
    await runTo(world, "C");
    await world.push({ "a.md": "one" });
    expect(world.verdict().reasons).toEqual([{ code: "locked-file-changed", path: "a.md", stage: "B-refine" }]);
  });

  test("they go back under the earlier lock when the dispatch is replaced", async () => {
    const world = await at("B");
    await world.push({ "a.md": "two" });
    await world.must("lead", dispatchTo("editor", "b.md", { stage: "B" }));
    expect(world.gate()).toBe("locked-file-changed a.md");
  });

  test("after a rework, a new lock holds until the later stage starts again", async () => {
    const orders = [dispatchTo("writer", "a.md"), dispatchTo("editor", "b.md"), dispatchTo("spare", "a.md")];
    const world = await at("B", { orders });
    await world.push({ "b.md": "b" });
    await runTo(world, "C");
    await world.must("spare", "/ack\n/reject to=A start again");
    await runTo(world, "B");
    await world.push({ "a.md": "slipped in" });
    expect(world.gate()).toBe("locked-file-changed a.md");
  });
});

describe("between tasks", () => {
  test("a finished task's file is handed over when the stage that names it starts", async () => {
    const world = await at("done");
    await world.merge();
    await world.must("lead", [dispatchTo("writer", "b.md"), dispatchTo("editor", "a.md")], { on: 2 });
    const pull = await world.open("writer", { "a.md": "two", "b.md": "b" }, { task: 2 });
    expect(world.gate(pull)).toBe("held-by-task a.md");
    await world.push({ "a.md": "one" }, pull);
    await runTo(world, "B", 2);
    await world.push({ "a.md": "two" }, pull);
    expect([world.gate(pull), holders(world, "a.md")]).toEqual(["in_progress", [2]]);
  });

  test("only what is named is handed over", async () => {
    const world = await at("done", { orders: plan("docs/"), written: { "docs/a.md": "a", "docs/b.md": "b" } });
    await world.must("lead", dispatchTo("writer", "docs/a.md"), { on: 2 });
    expect([holders(world, "docs/a.md"), holders(world, "docs/b.md")]).toEqual([[2], [1]]);
  });

  test("a done task may merge what it signed, unless the later one has merged first", async () => {
    const world = await at("done");
    const pull = await finishAnother(world, 2, { "a.md": "two" });
    expect(world.gate()).toBe("success");
    await world.merge(pull);
    expect(world.gate()).toBe("held-by-task a.md");
  });

  test.each([
    "/cancel",
    dispatchTo("writer", "b.md", { stage: "A" }),
    dispatchTo("writer", "acme/novel:a.md", { stage: "A" }),
  ])("a file that is dropped goes back (%#)", async (ending) => {
    const world = await at("done");
    await world.must("lead", dispatchTo("writer", "a.md"), { on: 2 });
    await world.must("lead", ending, { on: 2 });
    expect(holders(world, "a.md")).toContain(1);
  });

  test("but not if a third task has it by then", async () => {
    const world = await at("done");
    await finishAnother(world, 2, { "a.md": "two" });
    await world.must("lead", dispatchTo("writer", "a.md"), { on: 3 });
    await world.must("lead", "/cancel #2");
    expect(holders(world, "a.md")).toEqual([3]);
    await world.must("lead", "/cancel #3");
    expect(holders(world, "a.md")).toEqual([1]);
  });

  test("a rework takes nothing back, and a new dispatch does", async () => {
    const world = await at("done");
    await finishAnother(world, 2, { "a.md": "two" });
    await world.must("lead", "/reject to=A again");
    expect([holders(world, "a.md"), world.gate()]).toEqual([[2], "held-by-task a.md"]);
    await world.must("lead", dispatchTo("writer", "a.md", { stage: "A" }));
    expect([holders(world, "a.md"), world.gate()]).toEqual([[1], "in_progress"]);
  });

  test.each([
    ["a rejection", (world) => world.must("lead", "/reject again")],
    ["a force-unlock", (world) => world.must("lead", "/unlock B")],
    ["a new base", (world) => world.edit(101, { base: "next" })],
  ])("a task reopened by %s leaves alone what another reserved meanwhile", async (_, reopen) => {
    const world = await at("done");
    await world.must("lead", [dispatchTo("writer", "b.md"), dispatchTo("editor", "a.md")], { on: 2 });
    await reopen(world);
    expect(holders(world, "a.md")).toEqual([2]);
  });

  test("a path that was only released to a commit stage stays its holder's", async () => {
    const world = await at("B");
    await world.must("lead", dispatchTo("spare", "commit"), { on: 2 });
    const pull = await world.open("spare", { "a.md": "two", "z.md": "z" }, { task: 2 });
    await world.must("lead", "/unlock", { on: pull });
    await runTo(world, "B", 2);
    expect([holders(world, "a.md"), holders(world, "z.md"), world.gate()]).toEqual([[1], [2], "in_progress"]);
  });
});
