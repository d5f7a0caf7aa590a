import { describe, expect, test } from "vitest";
import { atWork, dispatchTo, runTo } from "../histories.ts";

describe("a stall", () => {
  const close = (world) => world.edit(101, { state: "closed" });
  const openAnother = (world) => world.open("writer", { "a.md": "two" });

  test.each([
    ["issue-closed", (world) => world.issue("writer", "closed"), (world) => world.issue("writer", "reopened")],
    ["pull-closed", close, (world) => world.edit(101, { state: "open" })],
    ["pull-closed", close, openAnother],
    ["merged-early", (world) => world.merge(), openAnother],
  ])("for %s calls the controller, and ends with its cause (%#)", async (cause, stop, resume) => {
    const world = await atWork();
    await stop(world);
    expect([world.task().stalls, world.called(), world.timers.get("task:1")]).toEqual([[cause], "lead", undefined]);
    await resume(world);
    expect((await runTo(world, "done")).gate(world.task().pull)).toBe("success");
    expect(world.task().stalls).toEqual([]);
  });

  test("for a deleted issue can be cancelled from elsewhere", async () => {
    const world = await atWork();
    await world.issue("admin", "deleted");
    expect([world.task().stalls, world.called()]).toEqual([["issue-deleted"], "lead"]);
    expect(await world.say("lead", "/cancel", { on: 101 })).toBe("ok");
  });

  test("is not hidden by a dispatch for a later stage", async () => {
    const world = await atWork({ orders: dispatchTo("writer", "a.md") });
    await close(world);
    await world.must("lead", dispatchTo("editor", "a.md"));
    expect(world.turn()).toBe("lead unstall A");
  });
});
