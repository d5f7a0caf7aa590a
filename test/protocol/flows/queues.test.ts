import { expect, test } from "vitest";
import { renderCard } from "../../../src/render/card.ts";
import { loadContext } from "../../../src/render/load-context.ts";
import { handIn, order, withFlows, worker } from "./teams.ts";

async function queueOf(count, { agent = "writer", agents = worker("writer", { capacity: 1 }) } = {}) {
  const world = await withFlows({ agents, language: "en" });
  for (let on = 1; on <= count; on++) await world.must("lead", order(agent, `${on}.md`), { on });
  return world;
}

const working = (world) =>
  world.all("task").flatMap((task) => (/ (ack|work) /.test(world.turn(task.number)) ? task.number : []));
const cardOf = async (world, on) => renderCard(await loadContext(world.state, async () => false, world.task(on)), {});

test("ten tasks for an agent with room for one are done in order, with no failure line", async () => {
  const world = await queueOf(10);
  expect([world.called(10), world.timers.get("task:10")]).toEqual([undefined, undefined]);
  expect(await cardOf(world, 10)).toContain("place 9");
  for (let on = 1; on <= 10; on++) {
    expect(working(world)).toEqual([on]);
    await world.wait("4m");
    await handIn(world, on, { [`${on}.md`]: "text" });
    if (on < 10) expect(world.called(on + 1)).toBe("writer");
    if (on === 7) expect(await cardOf(world, 10)).toContain("place 2");
  }
  expect(world.failures()).toEqual([]);
});

test("rework goes first", async () => {
  const world = await queueOf(3);
  await handIn(world, 1, { "1.md": "text" });
  await world.must("checker", "/reject 太短");
  expect(working(world)).toEqual([2]);
  await handIn(world, 2, { "2.md": "text" });
  expect(working(world)).toEqual([1]);
});

test("a stall, a cancellation or a larger capacity frees a place", async () => {
  const world = await queueOf(6);
  await world.wait("10m30s");
  expect(working(world)).toEqual([2]);
  await world.must("lead", "/cancel", { on: 3 });
  await world.must("lead", "/cancel", { on: 2 });
  expect(working(world)).toEqual([4]);
  await world.setRoster({ agents: worker("writer", { capacity: 2 }) });
  expect(working(world)).toEqual([4, 5]);
});

test("a stalled task holds up nobody, and keeps its place", async () => {
  const world = await queueOf(4);
  await world.issue("admin", "closed", 2);
  await handIn(world, 1, { "1.md": "text" });
  expect(working(world)).toEqual([3]);
  await world.issue("admin", "reopened", 2);
  await handIn(world, 3, { "3.md": "text" });
  expect(working(world)).toEqual([2]);
});

test("an open owner is whoever has room first, and a busy backup is queued for", async () => {
  const agents = { ...worker("writer", { capacity: 1 }), ...worker("spare", { capacity: 1 }) };
  const world = await queueOf(3, { agent: "auto", agents });
  await handIn(world, 2, { "2.md": "text" });
  expect(world.attempt(3).owner).toBe("spare");
  await world.must("spare", "/ack", { on: 3 });
  await world.wait("11m");
  expect(working(world)).toEqual([3]);
  await world.open("spare", { "3.md": "text" }, { task: 3 });
  await world.must("spare", "/sign", { on: 3 });
  expect(world.attempt(1)).toMatchObject({ owner: "spare", reason: "backup", replaced: ["writer"] });
});
