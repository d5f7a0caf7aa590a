import { describe, expect, test } from "vitest";
import { at, dispatchTo, runTo } from "../histories.ts";

async function acknowledged(stage, options) {
  const world = await at(stage, options);
  if ("BC".includes(stage)) await world.must(world.attempt().owner, "/ack");
  return world;
}

describe("force-unlock", () => {
  const orders = [dispatchTo("writer", "a.md"), dispatchTo("editor", "b.md"), dispatchTo("auditor", [])];

  test.each([
    ["/unlock", "editor ack B"],
    ["/unlock A typo", "writer ack A"],
    ["/unlock a.md", "writer ack A"],
  ])("%s reopens a stage", async (text, turn) => {
    const world = await at("B", { orders });
    await world.push({ "b.md": "b" });
    await runTo(world, "C");
    await world.must("lead", text);
    expect([world.turn(), world.failures(), world.alerts()]).toEqual([turn, ["lock-conflict force-unlock lead"], []]);
  });

  test("needs a lock and the right, and a maintainer's calls the controller", async () => {
    const world = await at("B");
    expect([await world.say("lead", "/unlock B"), await world.say("deputy", "/unlock")]).toEqual([
      "nothing-locked",
      "not-allowed",
    ]);
    await world.must("admin", "/unlock");
    expect(world.alerts()).toEqual(["force-unlock"]);
  });

  test("that a rejection overtook does not open an earlier lock", async () => {
    const world = await acknowledged("C");
    const at = world.tick();
    await world.must("checker", "/reject no");
    expect(await world.say("lead", "/unlock", { at })).toBe("stale-act");
  });

  test("releases just the blocking paths to just that pull request", async () => {
    const world = await at("done", {
      orders: [dispatchTo("writer", "docs/"), dispatchTo("editor", "docs/"), orders[2]],
      written: { "docs/a.md": "a" },
    });
    await world.merge();
    const mine = await world.open("deputy", { "docs/a.md": "fix" }, { task: null });
    const other = await world.open("deputy", { "docs/a.md": "other" }, { task: null });
    await world.must("lead", "/unlock typo", { on: mine });
    expect([world.gate(mine), world.gate(other), world.task().phase]).toEqual([
      "success",
      "held-by-task docs/a.md",
      "merged",
    ]);
    expect(await world.say("lead", "/unlock", { on: mine })).toBe("nothing-locked");
    await world.push({ "docs/b.md": "more" }, mine);
    expect(world.gate(mine)).toBe("held-by-task docs/b.md");
  });
});
