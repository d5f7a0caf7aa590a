import { describe, expect, test } from "vitest";
import { at, atWork, dispatchTo, finishAnother, plan, runTo } from "../histories.ts";
import { World } from "../world.ts";

describe("an input that does not exist", () => {
  const reading = (...inputs) => ({
    orders: plan("a.md", { inputs }),
    files: { "docs/my notes.md": "x", "b.md": "x" },
  });

  test.each([
    ["outline.md", ["outline.md"]],
    ["outline.md#L1-L40", ["outline.md"]],
    ["notes/", ["notes/"]],
    ["按 outline.md 写", ["outline.md"]],
    ["b.md", []],
    ["a.md", []],
    ["docs/", []],
    ["docs/my notes.md", []],
    ["the Node.js manual", []],
    ["https://example.com/a.html", []],
    ["abc1234", []],
  ])("%j is missing %j", async (input, missing) => {
    const world = await atWork(reading(input));
    expect(world.task().stages["A-draft"].missing?.map(({ pattern }) => pattern) ?? []).toEqual(missing);
  });

  test.each([
    ["B", "outline.md"],
    ["D", "outline.md"],
    ["B", "Outline.md"],
    ["D", "outline.*"],
  ])("claimed at %s as %s, it holds D until that task is done", async (stage, output) => {
    const world = await at(stage, reading("outline.md"));
    await world.must("lead", plan(output), { on: 2 });
    await runTo(world, "D");
    expect(world.turn()).toBe("lead wait D");
    expect(await world.say("lead", "/sign D")).toBe("not-started");
    await world.open("writer", { [output.replace("*", "md")]: "plot" }, { task: 2 });
    await runTo(world, "done", 2);
    expect([world.turn(), world.called()]).toEqual(["lead sign D", "lead"]);
  });

  test("a lock after the claim does not complete D, until the claim is cancelled", async () => {
    const world = await at("D", reading("outline.md"));
    await world.must("lead", "/sign D");
    await world.must("lead", plan("outline.md"), { on: 2 });
    await world.say("lead", "/lock");
    expect(world.gate()).toBe("in_progress");
    await world.must("lead", "/cancel", { on: 2 });
    expect(world.gate()).toBe("success");
  });

  test("a rework goes on while D would wait", async () => {
    const world = await at("D", reading("outline.md"));
    await world.must("lead", plan("outline.md"), { on: 2 });
    await world.must("lead", "/reject to=B read the outline");
    await runTo(world, "D");
    expect(world.turn()).toBe("lead wait D");
  });

  test("a claim that would close a cycle is refused", async () => {
    const world = await atWork(reading("outline.md"));
    expect(await world.say("lead", plan("outline.md", { inputs: ["a.md"] }), { on: 2 })).toBe("wait-cycle");
  });
});

test.each(["A", "done"])("a task at %s stalls when the task that it started from is cancelled", async (stage) => {
  const world = await World.create();
  await finishAnother(world, 2, { "outline.md": "plot" });
  await world.must("lead", plan("a.md", { inputs: ["outline.md"] }));
  const pull = await world.open("writer", { "a.md": "one" });
  await runTo(world, stage);
  await world.must("lead", "/cancel", { on: 2 });
  expect([world.task().stalls, world.called(), world.gate(pull)]).toEqual([
    ["source-cancelled"],
    "lead",
    "in_progress",
  ]);
  if (stage === "done") await world.must("lead", "/unlock A");
  await world.must("lead", dispatchTo("writer", "a.md"));
  expect(world.turn()).toBe("writer ack A");
});

describe("a roster change", () => {
  test.each([
    ["the signer", { checker: null }],
    ["the owner", { writer: null }],
    ["a later stage's owner", { editor: null }],
    ["the owner's right to write there", { writer: { role: "verifier", github: "writer" } }],
  ])("that takes away %s stalls the task until it is undone", async (_, agents) => {
    const world = await atWork();
    await world.setRoster({ agents });
    expect([world.task().stalls, world.called()]).toEqual([["agent-left"], "lead"]);
    await world.wait("2h");
    await world.setRoster({});
    await world.wait("29m");
    expect([world.turn(), world.failures()]).toEqual(["writer work A", []]);
  });

  test("a dispatch with no stage fills the vacancy", async () => {
    const world = await atWork();
    await world.setRoster({ agents: { editor: null } });
    await world.must("lead", dispatchTo("spare", "a.md"));
    expect([world.task().stages["B-refine"].dispatch.owner, world.turn()]).toEqual(["spare", "writer work A"]);
  });

  test("the agents of finished stages may leave", async () => {
    const world = await at("C");
    await world.setRoster({ agents: { writer: null, editor: null } });
    expect(world.turn()).toBe("auditor ack C");
  });
});
