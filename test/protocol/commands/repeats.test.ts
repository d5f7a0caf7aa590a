import { describe, expect, test } from "vitest";
import { at, atWork, dispatchTo, plan } from "../histories.ts";
import { World } from "../world.ts";

const team = (role, more) => ({ role, github: "team", ...more });

describe("an owner and a signer on one login", () => {
  const agents = { writer: team("worker"), checker: team("verifier") };

  test.each(["/sign", "/sign A", "/lock"])("%j just after the hand-in is not the signer's", async (text) => {
    const world = await atWork({ agents });
    await world.must("team", "/sign");
    expect(await world.say("team", text)).toBe("say-who");
    expect([world.attempt().signature, world.attempt().lock]).toEqual([undefined, undefined]);
    await world.must("team", "/sign as checker");
  });

  test("nor is one that was written before the signer was called", async () => {
    const world = await atWork({ agents });
    await world.must("team", "/sign");
    await world.wait("1m");
    world.clock.toldAt = "untold";
    expect(await world.say("team", "/sign")).toBe("say-who");
    world.clock.toldAt = world.now + 5000;
    expect(await world.say("team", "/sign")).toBe("say-who");
    await world.wait("5s");
    await world.must("team", "/sign");
    expect(world.attempt().signature.by).toMatchObject({ agent: "checker", strength: "asserted" });
  });

  test("two agents of one pattern are no different", async () => {
    const orders = [dispatchTo("w-1", "a.md", { signer: "w-2" })];
    const world = await World.create({ agents: { "w-*": team("worker") } });
    await world.must("lead", orders);
    await world.must("team", "/ack");
    await world.open("team", { "a.md": "one" });
    await world.must("team", "/sign");
    expect(await world.say("team", "/sign")).toBe("say-who");
  });

  test("with sharedAccounts: named, nothing but a question is inferred", async () => {
    const world = await World.create({ agents: { ...agents, lead: team("controller") }, sharedAccounts: "named" });
    expect(await world.say("team", plan("a.md"))).toBe("say-who");
    await world.must("team", plan("a.md", { as: "lead" }));
    expect(await world.say("team", "/ack")).toBe("say-who");
    expect(world.outcome.refusal.candidates[0]).toBe("writer");
    await world.must("team", "/status");
    await world.must("team", "/ack as writer");
    await world.must("editor", "/lesson a login of its own needs no name");
  });
});

describe("after a takeover between two agents of one login", () => {
  const agents = { writer: team("worker", { backup: "spare" }), spare: team("worker") };

  test.each(["/ack", "/sign", "/fail other lost"])("a bare %j is refused", async (text) => {
    const world = await World.create({ agents });
    await world.must("lead", plan("a.md"));
    await world.wait("11m");
    expect(world.turn()).toBe("spare ack A");
    expect(await world.say("team", text)).toBe("say-who");
    expect(await world.say("team", "/ack as writer")).toBe("replaced");
    await world.must("team", "/ack as spare");
  });

  test("a new dispatch is a takeover too", async () => {
    const world = await atWork({ agents });
    await world.must("lead", dispatchTo("spare", "a.md", { stage: "A" }));
    expect(await world.say("team", "/ack")).toBe("say-who");
  });
});

describe("a lock of the second in which D was signed", () => {
  async function signedD(options) {
    const world = await at("C");
    await world.must("auditor", "/ack");
    await world.must("deputy", "/sign\n/lock");
    await world.must("lead", "/sign D", options);
    return world;
  }

  test.each([
    ["deputy", "/lock", 6, "not-signed"],
    ["lead", "/lock", 6, "not-signed"],
    ["deputy", "/lock", 8, "ok"],
    ["deputy", "/lock", undefined, "not-signed"],
    ["deputy", "/lock D", undefined, "ok"],
    ["lead", "/lock", undefined, "ok"],
  ])("%s's %j as comment %s, beside the signature's 7: %s", async (who, text, comment, answer) => {
    const world = await signedD({ comment: 7 });
    expect(await world.say(who, text, { at: world.now, comment })).toBe(answer);
    expect(world.gate()).toBe(answer === "ok" ? "success" : "in_progress");
  });

  test("one that names the stage before never locks D", async () => {
    const world = await signedD();
    await world.must("deputy", "/lock C");
    expect(await world.say("lead", "/lock C")).toBe("wrong-stage");
    expect(world.gate()).toBe("in_progress");
  });
});

test.each([
  ["/lock", 0, "not-signed"],
  ["/lock B", 0, "ok"],
  ["/lock", 1000, "ok"],
])("%j from who locked A, %i ms after B was handed in through the API: %s", async (text, afterMs, answer) => {
  const world = await at("B");
  await world.must("editor", "/ack");
  await world.must({ agent: "editor" }, "/sign");
  expect(await world.say("checker", text, { at: world.now + afterMs, comment: 9 })).toBe(answer);
});

describe("an account is its id", () => {
  const renamed = (world, login) => ({ login, id: world.pulls.get(101).author.id });

  test("a renamed worker keeps its stage and its limits", async () => {
    const world = await atWork();
    await world.must(renamed(world, "new-name"), "/sign");
    const stray = await world.open(renamed(world, "new-name"), { "b.md": "two" }, { task: null });
    expect([world.turn(), world.gate(stray)]).toEqual(["checker sign A", "no-task"]);
  });

  test("it gains nothing by taking a roster's login that has not been seen", async () => {
    const world = await atWork();
    expect(await world.say(renamed(world, "deputy"), "/reject no")).toBe("not-allowed");
    expect(await world.say(renamed(world, "deputy"), "/reject no as deputy")).toBe("not-your-agent");
  });
});
