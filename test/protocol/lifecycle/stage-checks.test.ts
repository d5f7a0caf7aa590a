import { expect, test } from "vitest";
import { checksNamedIn } from "../../../src/protocol/gate/named-checks.ts";
import { loadContext } from "../../../src/render/load-context.ts";
import { renderCall } from "../../../src/render/notices.ts";
import { handIn, order, withFlows } from "../flows/teams.ts";
import { runTo } from "../histories.ts";

async function handedIn(line = "期望: check ci") {
  const world = await withFlows({ checks: ["ci", "lint"] });
  await world.must("lead", order("writer", "a.js", line));
  await handIn(world, 1, { "a.js": "one" });
  return world;
}

test.each([
  ["check ci", ["ci"]],
  ["检查：ＣＩ，lint", ["ci", "lint"]],
  ["800 字；Checks: `ci` and `build / linux` must pass", ["ci", "build / linux"]],
  ["须通过检查ci和lint", ["ci", "lint"]],
  ["check spelling, ci", ["ci"]],
  ["check spelling\nci is slow", []],
  ["check cider, ci-old", []],
  ["recheck ci", []],
])("%j names the checks %j", (text, names) => {
  expect(checksNamedIn(text, { checks: ["ci", "lint"], requireChecks: ["build / linux"] })).toEqual(names);
});

test("the signer is called only when every check is green, and can't sign before", async () => {
  const world = await handedIn("检查: ci, lint");
  await world.report({ green: ["ci"] });
  expect([world.turn(), world.called()]).toEqual(["lead wait A", undefined]);
  expect(await world.say("checker", "/sign")).toBe("checks-not-green");
  await world.report({ green: ["ci", "lint"] });
  expect(world.called()).toBe("checker");
  expect(await world.say("checker", "/sign")).toBe("ok");
});

test("red sends the stage back with the check's title and link, as one content failure", async () => {
  const world = await handedIn();
  await world.report({ red: ["ci"] });
  const turn = world.calls.get(1);
  const call = renderCall(
    { kind: "call", task: 1, turn },
    await loadContext(world.state, async () => false, world.task()),
  );
  expect(call).toMatch(/@writer.*`ci` 2 tests failed \(\[详情\]\(https:\/\/ci\.example\/1\)\)/s);
  await world.report({ red: ["ci"] });
  expect(world.failures()).toEqual(["content checks-failed writer"]);
});

test("a hand-in that is read with the old red head is not blamed for it", async () => {
  const world = await handedIn();
  await world.report({ red: ["ci"] });
  await world.must("writer", "/ack\n/sign");
  world.red = [];
  await world.push({ "a.js": "two" });
  await world.wait("1m");
  expect([world.turn(), world.failures().length]).toEqual(["lead wait A", 1]);
});

test("handing the same red commit in again sends it back again", async () => {
  const world = await handedIn();
  await world.report({ red: ["ci"] });
  await world.must("writer", "/ack\n/sign");
  await world.wait("1m");
  expect([world.turn(), world.failures().length]).toEqual(["writer ack A", 2]);
});

test("a push after green waits for the new head's checks", async () => {
  const world = await handedIn();
  await world.report({ green: ["ci"] });
  world.green = [];
  await world.push({ "a.js": "two" });
  expect(world.turn()).toBe("lead wait A");
  expect(await world.say("checker", `/sign ${world.head()}`)).toBe("checks-not-green");
});

test("checks that never finish stall the task and blame nobody, and it goes on when they do", async () => {
  const world = await handedIn();
  await world.wait("31m");
  expect([world.task().stalls, world.failures()]).toEqual([["checks-unfinished"], []]);
  await world.report({ green: ["ci"] });
  expect(world.turn()).toBe("checker sign A");
});

test("a check that is red on a later head keeps D from being signed, and the gate waits until it is green", async () => {
  const world = await handedIn();
  await world.report({ green: ["ci"] });
  await world.must("checker", "/sign\n/lock");
  await world.pushToMain("admin", { "b.js": "breaks a.js" });
  await world.rebase();
  await world.report({ red: ["ci"] });
  expect(await world.say("lead", "/sign D")).toBe("checks-not-green");
  world.overrides.checkRuns = async () => [{ name: "ci", state: "pending" }];
  await world.must("lead", "/sign D\n/lock D");
  expect(world.gate()).toBe("check-not-green");
  world.overrides = {};
  await world.report({ green: ["ci"] });
  expect(world.gate()).toBe("success");
  await world.report({ red: ["ci"] });
  expect(world.gate()).toBe("check-not-green");
  world.overrides.checkRuns = async () => [];
  for (const text of ["one", "two"]) {
    await world.pushToMain("admin", { "c.js": text });
    await world.rebase();
    expect(world.gate()).toBe("check-not-green");
  }
  world.overrides = {};
  await world.report({ green: ["ci"] });
  expect(world.gate()).toBe("success");
});

test.each([
  ["check ci", "success"],
  ["reads well", "check-not-green"],
])("with B expected to %j, a last head with no report gives %s", async (expected, gate) => {
  const stage = (owner, expect) => ({ owner, signer: "checker", expect });
  const flow = { A: stage("writer", "check ci"), B: stage("editor", expected) };
  const world = await withFlows({ checks: ["ci"], flows: { fix: flow } });
  world.green = ["ci"];
  await world.must("lead", order("writer", "a.js"));
  await world.open("writer", { "a.js": "one" });
  await runTo(world, "B");
  await world.push({ "a.js": "two" });
  await runTo(world, "D");
  world.green = [];
  expect((await runTo(world, "done")).gate()).toBe(gate);
});
