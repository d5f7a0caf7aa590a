import { describe, expect, test } from "vitest";
import { statusOf } from "../../../src/protocol/model/task.ts";
import { at, atWork } from "../histories.ts";

describe("cancelling", () => {
  test("frees the files, stops the clock and fails the task's gate", async () => {
    const world = await at("B");
    const other = await world.open("deputy", { "a.md": "mine" }, { task: null });
    expect([await world.say("deputy", "/cancel"), await world.say("lead", "/cancel #9")]).toEqual([
      "not-allowed",
      "no-task",
    ]);
    await world.must("lead", "/cancel #1 not needed", { on: other });
    expect([world.gate(), world.gate(other), world.timers.get("task:1")]).toEqual([
      "task-cancelled",
      "success",
      undefined,
    ]);
  });

  test.each([
    ["lead", "cancelled"],
    ["admin", "cancelled"],
    ["writer", "stalled"],
  ])("an issue that %s closes as not planned is %s", async (who, status) => {
    const world = await atWork();
    await world.issue(who, "closed-as-not-planned");
    expect(statusOf(world.task())).toBe(status);
  });

  test("is too late after the merge", async () => {
    const world = await at("done");
    await world.merge();
    await world.issue("admin", "closed");
    expect([await world.say("lead", "/cancel"), statusOf(world.task())]).toEqual(["task-over", "done"]);
  });
});
