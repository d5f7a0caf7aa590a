import { describe, expect, test } from "vitest";
import { at, atWork, dispatchTo, plan, runTo } from "../histories.ts";
import { World } from "../world.ts";

describe("roles", () => {
  test.each(["deputy", "writer", "checker", "admin"])("%s may not dispatch", async (who) => {
    const world = await World.create();
    expect(await world.say(who, dispatchTo("writer", "a.md"))).toBe("not-allowed");
    expect(world.outcome.refusal.allowed).toEqual(["lead"]);
    expect(world.task()).toBeUndefined();
  });

  test("a stranger is refused, and that is no failure", async () => {
    const world = await atWork();
    expect(await world.say("visitor", "/sign")).toBe("not-on-roster");
    expect(world.failures()).toEqual([]);
  });

  test.each(["lead", "deputy"])("%s signs in the signer's place, and the record shows it", async (who) => {
    const world = await atWork();
    await world.must(who, "/sign");
    expect(world.verdict().signatures).toMatchObject([{ agent: who, stage: "A-draft", strength: "account" }]);
  });

  test.each(["editor", "auditor", "admin"])(
    "%s may neither sign nor lock a stage that does not name it",
    async (who) => {
      const world = await atWork();
      await world.must("writer", "/sign");
      expect([await world.say(who, "/sign"), await world.say(who, "/lock")]).toEqual(["not-allowed", "not-allowed"]);
    },
  );

  test.each(["deputy", "checker", "writer", "admin"])("%s may not sign D", async (who) => {
    const world = await at("D");
    expect([await world.say(who, "/sign D"), await world.approve(who)]).toEqual(["not-allowed", "not-allowed"]);
  });

  test("ids, names and logins match in any case, with or without @", async () => {
    const world = await World.create({ agents: { writer: { role: "worker", name: "铸渊", github: "Pen-Name" } } });
    await world.must("LEAD", dispatchTo("铸渊", "a.md", { signer: "@CHECKER" }));
    await world.must("pen-name", "/ack");
    expect(world.task().stages["A-draft"].dispatch).toMatchObject({ owner: "writer", signer: "checker" });
  });

  test("a signature stands when its signer leaves the roster, who can then do no more", async () => {
    const world = await atWork();
    await world.must("checker", "/sign");
    await world.setRoster({ agents: { checker: undefined } });
    expect(await world.say("checker", "/lock")).toBe("not-on-roster");
    expect(await world.say({ agent: "checker" }, "/lock")).toBe("unknown-agent");
    await world.must("lead", "/lock");
    // It was to sign B too.
    expect(world.turn()).toBe("lead unstall B");
  });

  test("D is signed by whoever is the controller now", async () => {
    const world = await at("D");
    await world.setRoster({
      agents: { lead: { role: "deputy", github: "lead" }, deputy: { role: "controller", github: "deputy" } },
    });
    expect(world.called()).toBe("deputy");
    expect([await world.say("lead", "/sign D"), await world.say("deputy", "/sign D")]).toEqual(["not-allowed", "ok"]);
  });

  test("a re-registered login gains nothing until the roster drops it and names it again", async () => {
    const world = await atWork();
    const newcomer = { login: "writer", id: 7 };
    expect(await world.say(newcomer, "/sign")).toBe("not-on-roster");
    await world.setRoster({ agents: { writer: { role: "worker" } } });
    await world.setRoster({});
    expect([await world.say(newcomer, "/sign"), await world.say("writer", "/ack")]).toEqual(["ok", "not-on-roster"]);
  });

  test("while the roster is broken nothing is granted, but work can be stopped", async () => {
    const world = await atWork();
    await world.emit({ type: "RosterBroken", fault: { line: 3, cause: "bad" } });
    for (const what of ["/sign", "/lock", "/unlock", dispatchTo("spare", "b.md")]) {
      expect(await world.say("lead", what)).toBe("roster-broken");
    }
    expect([await world.say("lead", "/reject no"), await world.say("lead", "/cancel")]).toEqual(["ok", "ok"]);
  });
});

describe("maintainers", () => {
  test("may ask, unlock and cancel, and no more", async () => {
    const world = await at("B");
    const answers = [];
    for (const text of ["/ack", "/reject no", "/lesson x", "/status", "/help", "/unlock", "/cancel"]) {
      answers.push(await world.say("admin", text));
    }
    expect(answers).toEqual(["not-allowed", "not-allowed", "not-allowed", "ok", "ok", "ok", "ok"]);
    expect(world.events.at(-1).by).toMatchObject({ agent: "admin", maintainer: true });
  });

  test("one whose login is an agent's must say so, and nobody else can", async () => {
    const world = await at("B");
    world.maintainers.push("writer");
    expect(await world.say("writer", "/unlock")).toBe("not-allowed");
    expect(await world.say("editor", "/unlock as maintainer")).toBe("not-your-agent");
    expect(await world.say({ agent: "writer" }, "/unlock as maintainer")).toBe("not-your-agent");
    expect(await world.say("writer", "/unlock as maintainer")).toBe("ok");
  });
});

describe("a shared login", () => {
  const roles = { lead: "controller", writer: "worker", editor: "worker", auditor: "verifier", checker: "verifier" };
  const agents = Object.fromEntries(Object.entries(roles).map(([id, role]) => [id, { role, github: "team" }]));

  test("is taken for whoever has the turn, and its signatures are asserted", async () => {
    const world = await World.create({ agents });
    await world.must("team", plan("a.md"));
    await world.open("team", { "a.md": "one" });
    await world.must("team", "/ack\n/sign");
    expect(world.turn()).toBe("checker sign A");
    await world.wait("10s");
    await world.must("team", "/sign\n/lock");
    expect(world.verdict().signatures).toMatchObject([{ agent: "checker", strength: "asserted", login: "team" }]);
  });

  test("is never taken for the controller to sign D, unlock or cancel", async () => {
    const world = await at("D", { agents });
    for (const text of ["/sign D", "/unlock", "/cancel"]) expect(await world.say("team", text)).toBe("say-who");
    expect(await world.say("team", "/sign D as lead")).toBe("ok");
  });

  test("speaks only for its own agents", async () => {
    const world = await atWork({ agents });
    expect(await world.say("team", "/sign as deputy")).toBe("not-your-agent");
    expect(await world.say("spare", "/sign as checker")).toBe("not-your-agent");
    expect(await world.say("team", { kind: "sign", as: "nobody" })).toBe("unknown-agent");
  });

  test("can't speak for an agent that has a token", async () => {
    const world = await atWork({ agents });
    world.tokens.push("checker");
    expect(await world.say("team", "/sign as checker")).toBe("token-required");
    await world.must({ agent: "checker" }, "/sign");
    expect(world.attempt().signature.by).toEqual({ agent: "checker", strength: "token" });
  });

  test("with sharedAccounts: refuse, hands in but does not sign", async () => {
    const world = await atWork({ agents, sharedAccounts: "refuse" });
    expect([await world.say("team", "/sign"), await world.say("team", "/sign")]).toEqual(["ok", "asserted-refused"]);
  });

  test("has the least of its roles as an author", async () => {
    const world = await World.create({ agents });
    await world.open("team", { "x.md": "x" }, { task: null });
    expect(world.gate()).toBe("no-task");
    expect(await world.say("team", "/sign", { on: 101 })).toBe("say-who");
    await world.must("team", "/sign as lead", { on: 101 });
    expect(world.gate()).toBe("success");
  });
});

describe("a pattern", () => {
  const agents = {
    "day-*": { role: "verifier", github: "daily[bot]" },
    "day-chief-*": { role: "deputy", github: "chief" },
  };
  const orders = plan("a.md", { signer: "day-166" });

  test("signs as the agent that the dispatch names, and as no other", async () => {
    const world = await atWork({ agents, orders });
    expect(await world.say("daily[bot]", "/sign as day-167")).toBe("not-allowed");
    await world.must("daily[bot]", "/sign");
    expect(world.attempt().signature.by).toMatchObject({ agent: "day-166", strength: "account" });
    expect((await runTo(world, "done")).gate()).toBe("success");
  });

  test("does not cover an id that a longer pattern does", async () => {
    const world = await atWork({ agents, orders });
    expect(await world.say("daily[bot]", "/sign as day-chief-1")).toBe("not-your-agent");
    expect(await world.say("chief", "/sign as day-chief-1")).toBe("ok");
  });
});
