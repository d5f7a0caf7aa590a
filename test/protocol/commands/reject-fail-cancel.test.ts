import { describe, expect, test } from "vitest";
import { statusOf } from "../../../src/protocol/model/task.ts";
import { at, atWork, dispatchTo, runTo } from "../histories.ts";

async function acknowledged(stage, options) {
  const world = await at(stage, options);
  if ("BC".includes(stage)) await world.must(world.attempt().owner, "/ack");
  return world;
}

describe("rejection", () => {
  test.each([
    ["previous", "A", "writer ack A"],
    ["previous", "B", "writer ack A"],
    ["previous", "C", "editor ack B"],
    ["previous", "D", "auditor ack C"],
    ["previous", "done", "auditor ack C"],
    ["writer", "A", "writer ack A"],
    ["writer", "B", "editor ack B"],
    ["writer", "C", "editor ack B"],
    ["writer", "D", "editor ack B"],
  ])("with onReject: %s, at %s, leads to %s", async (onReject, stage, turn) => {
    const world = await acknowledged(stage, { onReject });
    await world.must("deputy", "/reject too thin");
    const [owner] = turn.split(" ");
    expect([world.turn(), world.called(), world.failures()]).toEqual([turn, owner, [`content rejected ${owner}`]]);
    expect(await world.say("deputy", "/reject too thin")).toBe("not-acknowledged");
  });

  test("voids all from the stage named, and the dispatches run again", async () => {
    const world = await at("done");
    await world.must("auditor", "/reject to=B wrong ending");
    expect(world.verdict()).toMatchObject({
      conclusion: "in_progress",
      signatures: [{ stage: "A-draft" }],
      locks: [{ stage: "A-draft" }],
    });
    await world.push({ "a.md": "two" });
    expect((await runTo(world, "done")).gate()).toBe("success");
  });

  test("needs the right, a reason, a stage that is not ahead, and an unmerged task", async () => {
    const world = await atWork();
    expect(await world.say("writer", "/reject no")).toBe("not-allowed");
    expect(await world.say("checker", { kind: "reject", reason: " " })).toBe("reason-required");
    expect(await world.say("checker", "/reject to=B no")).toBe("cannot-reject-forward");
    await runTo(world, "done");
    await world.merge();
    expect([await world.say("lead", "/reject no"), world.failures()]).toEqual(["task-over", []]);
  });
});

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

test("a reported failure calls the controller, and comes only from the task's agents", async () => {
  const world = await atWork();
  expect(await world.say("spare", "/fail other no")).toBe("not-allowed");
  await world.must("writer", "/fail credential my token expired");
  expect(world.alerts()).toEqual(["reported"]);
  expect(world.all("failure")).toMatchObject([{ kind: "credential", remedy: { code: "controller-credential" } }]);
});
