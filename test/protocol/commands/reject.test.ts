import { describe, expect, test } from "vitest";
import { at, atWork, runTo } from "../histories.ts";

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
