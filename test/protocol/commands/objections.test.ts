import { expect, test } from "vitest";
import { ruleBrokenBy } from "../../../src/ledger/rules.ts";
import { at, atWork, dispatchTo, runTo } from "../histories.ts";
import { World } from "../world.ts";

const objectors = (world) => world.task().objections?.map(({ by }) => by.agent) ?? [];
const shared = { writer: { role: "worker", github: "team" }, checker: { role: "verifier", github: "team" } };

test.each([
  ["/reject", "missing-reason"],
  ["**结论：** /reject 太短", "near-miss"],
  ["❌ /reject too short", "near-miss"],
  ["/reject --force too short", "unknown-flag"],
  ["/reject to=E too short", "unknown-stage"],
  ["/sign tomorrow maybe\n/reject", "bad-arguments"],
  ["/sign B\n/reject too short", "wrong-stage"],
])("%j from the controller takes a pass back, and is no failure", async (text, code) => {
  const world = await at("done");
  expect(await world.say("lead", text)).toBe(code);
  expect(world.outcome.objected).toBe(true);
  expect([world.gate(), world.turn(), world.failures()]).toEqual(["in_progress", "lead clarify D", []]);
  await world.must("lead", "/withdraw");
  expect([world.gate(), world.turn()]).toEqual(["success", "lead merge D"]);
});

test("a stage that is signed and locked over an objection advances only when that ends", async () => {
  const world = await atWork();
  await world.say("checker", "/reject");
  await world.must("deputy", "/sign\n/lock");
  expect(world.turn()).toBe("checker clarify A");
  expect(await world.say("deputy", "/withdraw")).toBe("not-allowed");
  expect(await world.say("writer", "/withdraw")).toBe("not-allowed");
  await world.must("checker", "/withdraw");
  expect([world.turn(), world.called()]).toEqual(["editor ack B", "editor"]);
  expect(await world.say("checker", "/withdraw")).toBe("no-objection");
});

test.each([
  ["/sign", "checker lock A"],
  ["/reject too short", "writer ack A"],
])("its author's %j ends an objection", async (text, turn) => {
  const world = await atWork();
  await world.say("checker", "/reject");
  await world.must("checker", text);
  expect([objectors(world), world.turn()]).toEqual([[], turn]);
});

test("signing again ends an objection to a task that is done", async () => {
  const world = await at("done");
  await world.say("lead", "/reject");
  await world.must("lead", "/sign D");
  expect(world.gate()).toBe("success");
});

test("an objection beats a signature of its second, and an earlier /withdraw", async () => {
  const world = await atWork();
  await world.say("checker", "/reject");
  const objectedAt = world.now;
  expect(await world.say("checker", "/sign", { at: objectedAt })).toBe("stale-act");
  expect(await world.say("checker", "/withdraw", { at: objectedAt - 1000 })).toBe("no-objection");
  expect(objectors(world)).toEqual(["checker"]);
});

test("a /withdraw that is heard late does not end the objection that was made again after it", async () => {
  const world = await at("done");
  await world.say("lead", "/reject", { comment: 1 });
  const withdrawnAt = world.tick();
  await world.say("lead", "结论：/reject 结尾不对", { comment: 3 });
  expect(await world.say("lead", "/withdraw", { at: withdrawnAt, comment: 2 })).toBe("no-objection");
  expect(await world.say("lead", "/withdraw", { at: world.now, comment: 2 })).toBe("no-objection");
  expect(world.gate()).toBe("in_progress");
  await world.must("lead", "/withdraw", { at: world.now, comment: 4 });
});

test("a copy of the controller's /withdraw does not end another agent's objection", async () => {
  const world = await at("done");
  await world.say("deputy", "/reject");
  await world.say("lead", "/reject");
  await world.must("lead", "/withdraw");
  expect([await world.say("lead", "/withdraw"), objectors(world)]).toEqual(["no-objection", ["deputy"]]);
  await world.wait("10s");
  await world.must("lead", "/withdraw");
  expect(world.gate()).toBe("success");
});

test("a bare /sign from the owner's login does not end the signer's objection", async () => {
  const world = await atWork({ agents: shared });
  await world.must("team", "/sign");
  await world.wait("1m");
  await world.say("team", "/reject as checker");
  expect([await world.say("team", "/sign"), objectors(world)]).toEqual(["say-who", ["checker"]]);
});

test("each objection needs its own ending", async () => {
  const world = await at("done");
  await world.say("deputy", "/reject");
  await world.say("auditor", "/reject");
  await world.must("lead", "/withdraw");
  expect([objectors(world), world.gate(), world.called()]).toEqual([["auditor"], "in_progress", "auditor"]);
});

test("the controller is called after timeouts.sign, and nobody else's clock runs meanwhile", async () => {
  const world = await atWork();
  await world.say("checker", "/reject");
  await world.wait("23h");
  expect(world.turn()).toBe("checker clarify A");
  await world.wait("2h");
  expect([world.turn(), world.calls.get(1).agent]).toEqual(["lead clarify A", "lead"]);
  await world.must("lead", "/withdraw");
  await world.wait("29m");
  expect([world.turn(), world.failures()]).toEqual(["writer work A", []]);
});

test("nobody objects who may not reject, and their near misses are prose", async () => {
  const world = await at("done");
  expect(await world.say("writer", "/reject")).toBe("missing-reason");
  expect(await world.say("writer", "结论：/reject 太短")).toBe("ok");
  expect(await world.say("passer-by", "结论：/reject 太短")).toBe("ok");
  expect(world.gate()).toBe("success");
});

test("a repeated rejection is no objection to the rework", async () => {
  const world = await at("D");
  await world.must("lead", "/reject to=D wrong base");
  await world.say("lead", "/reject to=D wrong base", { at: world.now - 1000 });
  await world.must("lead", "/reject too short");
  expect(await world.say("lead", "/reject too short")).toBe("not-acknowledged");
  expect(objectors(world)).toEqual([]);
});

test("a rejection that is heard only after its stage has passed stands as an objection", async () => {
  const world = await at("C");
  await world.must("auditor", "/ack");
  const writtenAt = world.tick();
  await world.must("deputy", "/sign\n/lock");
  await runTo(world, "done");
  await world.say("checker", "/reject too short", { at: writtenAt });
  expect([world.gate(), world.turn()]).toEqual(["in_progress", "checker clarify D"]);
  await world.must("checker", "/reject too short");
  expect(world.turn()).toBe("auditor ack C");
});

test("one that is heard after its author's later signature is past", async () => {
  const world = await at("C");
  await world.must("auditor", "/ack");
  const writtenAt = world.tick();
  await runTo(world, "done");
  await world.say("checker", "/reject", { at: writtenAt });
  expect(world.gate()).toBe("success");
});

test("a rejection further down keeps a comment's own signature and lock from passing the stage", async () => {
  const world = await atWork();
  await world.say("checker", "/sign\n/lock\n/reject on second thoughts, no");
  expect(world.turn()).toBe("writer ack A");
});

test("a shared login's rejection that does not say who it is from is an objection", async () => {
  const world = await atWork({ agents: shared, sharedAccounts: "named" });
  expect(await world.say("team", "/reject too short")).toBe("say-who");
  expect(objectors(world)).toEqual(["checker"]);
  expect(await world.say("team", "/withdraw")).toBe("say-who");
  await world.must("team", "/withdraw as checker");
});

test("no task starts from work that is objected to", async () => {
  const world = await at("done");
  await world.say("lead", "/reject");
  await world.must("lead", dispatchTo("writer", "b.md", { inputs: ["a.md"] }), { on: 2 });
  expect(world.turn(2)).toBe("lead wait A");
  await world.must("lead", "/withdraw");
  expect(world.turn(2)).toBe("writer ack A");
});

test.each(["/reject not this one", "/reject", "结论：/reject 不行"])(
  "%j takes back the approval of a pull request with no task",
  async (text) => {
    const world = await World.create();
    await world.open("writer", { "a.md": "one" }, { task: null });
    await world.approve("admin");
    await world.say("writer", text, { on: 101 });
    expect(world.gate()).toBe("success");
    await world.say("lead", text, { on: 101 });
    expect(world.gate()).toBe("no-task");
  },
);

test("verify refuses a stage completed over an objection, and an ending by the wrong agent", async () => {
  const world = await atWork();
  await world.say("checker", "/reject");
  await world.must("deputy", "/sign\n/lock");
  const by = { agent: "deputy", strength: "account" };
  const ended = { type: "ObjectionEnded", task: 1, agent: "checker", by, how: "withdrawn" };
  expect(await ruleBrokenBy(ended, world.state)).toMatch(/no right/);
  expect(await ruleBrokenBy({ type: "StageCompleted", task: 1, stage: "A-draft" }, world.state)).toMatch(/objection/);
});

test.each(["/reject not this one", "结论：/reject 不行"])(
  "with no task, the controller's %j beats an approval that is no later, though heard after it",
  async (text) => {
    const world = await World.create();
    await world.open("writer", { "a.md": "one" }, { task: null });
    await world.say("lead", text, { on: 101 });
    expect([await world.approve("admin", 101, { at: world.now }), world.gate()]).toEqual(["stale-act", "no-task"]);
    expect([await world.approve("admin"), world.gate()]).toEqual(["ok", "success"]);
  },
);
