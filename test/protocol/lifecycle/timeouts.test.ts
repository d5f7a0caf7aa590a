import { describe, expect, test } from "vitest";
import { at, atWork, dispatchTo, plan, runTo } from "../histories.ts";
import { World } from "../world.ts";

const minutes = (count) => count * 60_000;
const remedies = (world) => world.all("failure").map(({ agent, remedy }) => `${agent} ${remedy.code}`);

async function dispatched(orders = dispatchTo("writer", "a.md"), roster = {}) {
  const world = await World.create(roster);
  await world.must("lead", orders);
  return world;
}

describe("an owner that does not answer", () => {
  test("is dispatched again, then replaced, and then the task stalls", async () => {
    const world = await dispatched(dispatchTo("writer", "a.md", { backup: "spare" }), {
      agents: { spare: { role: "worker", github: "spare", backup: "writer" } },
    });
    await world.wait("299s");
    expect(world.failures()).toEqual([]);
    await world.wait("1h");
    expect(remedies(world)).toEqual([
      "writer dispatched-again",
      "writer switched-to-backup",
      "spare dispatched-again",
      "spare stalled",
    ]);
    expect([world.turn(), world.called(), await world.say("writer", "/ack")]).toEqual([
      "lead unstall A",
      "lead",
      "replaced",
    ]);
  });

  test.each([
    ["editor", "editor ack A"],
    ["checker", "lead unstall A"],
    ["spare", "lead unstall A"],
  ])("with the roster's backup %s, leads to %s", async (backup, turn) => {
    const orders = [dispatchTo("writer", "a.md"), dispatchTo("spare", [], { stage: "C" })];
    const world = await dispatched(orders, { agents: { writer: { role: "worker", github: "writer", backup } } });
    await world.wait("10m");
    expect(world.turn()).toBe(turn);
  });

  test.each([
    ["lead", dispatchTo("spare", "a.md"), "spare ack A"],
    ["writer", "/ack", "writer work A"],
  ])("stalls the task until %s acts", async (who, what, turn) => {
    const world = await dispatched();
    await world.wait("1h");
    await world.must(who, what);
    expect(world.turn()).toBe(turn);
    expect(world.timers.get("task:1")).toBeGreaterThan(world.now);
  });

  test("does not keep the task stalled once it has gone back a stage", async () => {
    const world = await at("B");
    await world.wait("1h");
    await world.must("lead", "/unlock A");
    expect([world.turn(), world.called()]).toEqual(["writer ack A", "writer"]);
  });
});

describe("the clock", () => {
  test("starts when the agent is told", async () => {
    const world = await dispatched();
    world.clock.toldAt = "untold";
    await world.wait("1h");
    world.clock.toldAt = world.now;
    await world.wait("4m");
    expect(world.failures()).toEqual([]);
    await world.wait("1m");
    expect(world.failures()).toEqual(["timeout no-ack writer"]);
    expect([...world.last.reread.tasks]).toEqual([1]);
  });

  test("stands still while the bot is down", async () => {
    const world = await dispatched();
    world.clock.outages.push({ from: world.now + minutes(2), to: world.now + minutes(62) });
    await world.wait("64m");
    expect(world.failures()).toEqual([]);
    await world.wait("1m");
    expect(world.failures()).toHaveLength(1);
  });

  test("starts again when a broken roster is mended", async () => {
    const world = await dispatched();
    await world.emit({ type: "RosterBroken", fault: { line: 1, cause: "bad" } });
    await world.wait("1h");
    await world.setRoster({});
    await world.wait("4m");
    expect(world.failures()).toEqual([]);
    await world.wait("1m");
    expect(world.failures()).toHaveLength(1);
  });

  test.each([
    ["a comment", (world) => Object.assign(world.clock, { activeAt: world.now })],
    ["an API call", (world) => Object.assign(world.clock, { aliveAt: world.now })],
    ["a push", (world) => world.push({ "a.md": "two" })],
  ])("is put back by %s", async (_, showLife) => {
    const world = await atWork({ orders: dispatchTo("writer", ["a.md", "b.md"]) });
    await world.wait("20m");
    await showLife(world);
    await world.wait("29m");
    expect(world.failures()).toEqual([]);
    await world.wait("2m");
    expect(world.failures()).toEqual(["timeout silence writer"]);
  });
});

describe("silence", () => {
  test("after the evidence is complete is a hand-in", async () => {
    const world = await atWork();
    await world.wait("31m");
    expect([world.turn(), world.called(), world.failures()]).toEqual(["checker sign A", "checker", []]);
  });

  test.each([
    ["it misses 期望", () => atWork({ orders: plan("a.md", { expect: "≥ 50 字" }) })],
    ["the stage before wrote it", () => at("B")],
    ["it was in the repository already", () => atWork({ files: { "a.md": "old" }, written: {} })],
    ["an audit has said nothing", () => at("C")],
  ])("is no hand-in if %s", async (_, begin) => {
    const world = await begin();
    const { owner } = world.attempt();
    await world.must(owner, "/ack");
    await world.wait("31m");
    expect(world.failures()).toEqual([`timeout silence ${owner}`]);
  });
});

describe("a signer that does not answer", () => {
  test("is called, and then the controller is, for one failure line", async () => {
    const world = await atWork();
    await world.must("writer", "/sign");
    await world.wait("24h");
    expect(world.last.notices).toMatchObject([{ overdue: "signer" }]);
    await world.wait("100h");
    expect(world.last.notices).toMatchObject([{ overdue: "controller" }]);
    expect(world.failures()).toEqual(["timeout no-signature checker"]);
  });

  test("and then signs but does not lock is not forgotten", async () => {
    const world = await atWork();
    await world.wait("100h");
    await world.must("checker", "/sign");
    await world.wait("24h");
    expect(world.last.notices).toMatchObject([{ overdue: "controller", turn: { action: "lock" } }]);
  });

  test("is timed at D from its start, and not once the task is done", async () => {
    const world = await at("D");
    await world.wait("24h");
    expect(world.failures()).toEqual(["timeout no-signature lead"]);
    await runTo(world, "done");
    expect(world.timers.get("task:1")).toBeUndefined();
  });
});
