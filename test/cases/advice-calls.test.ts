import { describe, expect, test } from "vitest";
import { turnActions } from "../../src/protocol/turn.ts";
import { stallCauses } from "../../src/protocol/values.ts";
import { renderTurn } from "../../src/render/bifrost.ts";
import { order, plan, runTo } from "../protocol/histories.ts";
import { blocksIn, Cast, teams } from "./advice-cast.ts";

/** Gives the command that the turn's call shows, which the card must show too. */
async function answers(cast, action, { on = 1, block = 0, fill } = {}) {
  const turn = await cast.turn(on);
  expect(turn.action).toBe(action);
  const command = blocksIn(turn.call)[block];
  expect(blocksIn(turn.card)[block].replace(/'?<commit>'?/, () => cast.world.head())).toBe(command);
  return cast.follows(turn.agent, command, { fill, on });
}

/** Another task has started from the output of task 1, which is done. */
async function consumed(cast, stage) {
  await cast.begin("done");
  await cast.given("lead", plan("b.md", { inputs: ["a.md"] }), { on: 2 });
  await cast.open({ "b.md": "two" }, { task: 2 });
  await runTo(cast.world, stage, 2);
  await cast.given("lead", "/cancel");
}

const stalls = {
  async silent(cast) {
    await cast.given("lead", plan("a.md"));
    await cast.world.wait("11m");
  },
  async "pull-closed"(cast) {
    await cast.begin();
    await cast.world.edit(101, { state: "closed" });
  },
  async "merged-early"(cast) {
    await cast.begin();
    await cast.world.merge();
  },
  async "issue-closed"(cast) {
    await cast.begin();
    await cast.world.issue("admin", "closed");
  },
  async "issue-deleted"(cast) {
    await cast.begin();
    await cast.world.issue("admin", "deleted");
  },
  async "source-cancelled"(cast) {
    await consumed(cast, "A");
    return { on: 2, fill: ["none"] };
  },
  async "agent-left"(cast) {
    await cast.given("lead", order("writer", "a.md"));
    await cast.world.setRoster({ ...cast.roster, agents: { ...cast.roster.agents, checker: undefined } });
    return { fill: ["auditor"] };
  },
};

const wholeLife = [
  ...[["writer", "none", "a.md", "none", "checker"], ["editor"], ["auditor"]].flatMap((fill) => [
    ["dispatch", fill],
    ["ack"],
    ["work"],
    ["sign"],
    ["lock"],
  ]),
  ["sign"],
  ["lock"],
  ["merge"],
];

test("every kind of call is followed below, but for a wait, which asks for nothing", () => {
  const followed = [...wholeLife.map(([action]) => action), "unstall", "clarify", "wait"];
  expect(new Set(followed)).toEqual(new Set(turnActions));
  expect(Object.keys(stalls).sort()).toEqual([...stallCauses].sort());
});

describe.each(teams)("with %s, in %s", (setup, language) => {
  test("the calls alone take a task from its issue to its merge", async () => {
    const cast = await Cast.create(setup, language);
    await cast.world.issue("admin", "marked-as-task");
    for (const [action, fill] of wholeLife) {
      if (action === "work" && cast.world.pulls.size === 0) await cast.open({ "a.md": "one" });
      await answers(cast, action, { fill });
    }
    expect(cast.world.task().phase).toBe("merged");
    expect(cast.world.failures()).toEqual([]);
  });

  test.each(Object.keys(stalls))("the call for the stall %s ends it", async (cause) => {
    const cast = await Cast.create(setup, language);
    const { on = 1, fill } = (await stalls[cause](cast)) ?? {};
    expect(cast.world.task(on).stalls).toEqual([cause]);
    await answers(cast, "unstall", { on, fill });
    expect((await cast.turn(on)).action).not.toBe("unstall");
  });

  test.each(["B", "done"])(
    "a locked stage whose source is cancelled is unlocked, then dispatched again (at %s)",
    async (stage) => {
      const cast = await Cast.create(setup, language);
      await consumed(cast, stage);
      const [, second] = blocksIn((await cast.turn(2)).call);
      expect(await answers(cast, "unstall", { on: 2 })).toContain("ForceUnlock");
      expect(blocksIn((await cast.turn(2)).card)[0]).toBe(second);
      await answers(cast, "unstall", { on: 2, fill: ["none"] });
      expect(cast.world.turn(2)).toBe("writer ack A");
    },
  );

  test("the backup's call works after a takeover, and so does each call that follows", async () => {
    const cast = await Cast.create(setup, language);
    await cast.given("lead", plan("a.md", { backup: "spare" }));
    await cast.world.wait("11m");
    expect(cast.world.turn()).toBe("spare ack A");
    await cast.open({ "a.md": "one" });
    for (const action of ["ack", "work", "sign", "lock", "ack"]) await answers(cast, action);
    expect(cast.world.turn()).toBe("editor work B");
  });

  test("a lapsed signature is given again, and the controller's overdue call signs in the signer's place", async () => {
    const cast = await Cast.create(setup, language);
    await cast.handedIn();
    const { call } = await cast.turn(1, "controller");
    expect(await cast.follows("lead", blocksIn(call)[0])).toContain("Signed");
    await cast.world.push({ "a.md": "two" });
    expect(await answers(cast, "sign")).toContain("Signed");
  });

  test.each([
    [0, "Rejected"],
    [1, "ObjectionEnded"],
  ])("an objection is settled by command %i of its reply, its call and the controller's call", async (block, event) => {
    for (const from of ["reply", "call", "overdue"]) {
      const cast = await Cast.create(setup, language);
      await cast.handedIn();
      const reply = await cast.says("checker", "**结论：** /reject It's too short");
      expect(reply.objected).toBe(true);
      if (from === "overdue") await cast.world.wait("25h");
      expect((await cast.turn()).agent).toBe(from === "overdue" ? "lead" : "checker");
      const events =
        from === "reply"
          ? await cast.follows("checker", reply.commands[block])
          : await answers(cast, "clarify", { block });
      expect(events).toContain(event);
      expect(cast.world.task().setback?.reason).toBe(block === 0 ? "It's too short" : undefined);
      expect((await cast.turn()).action).not.toBe("clarify");
    }
  });

  test("a missing input is shown to the signer, and D's call says which task it waits for", async () => {
    const cast = await Cast.create(setup, language);
    await cast.begin("A", { orders: plan("a.md", { inputs: ["outline.md"] }) });
    await cast.given("writer", "/sign");
    const { call, card } = await cast.turn();
    for (const text of [call, card]) expect(text).toMatch(/(缺少输入|Missing inputs).*`outline.md`/);
    await cast.given("lead", plan("outline.md"), { on: 2 });
    await runTo(cast.world, "D");
    expect(await cast.turn()).toMatchObject({ action: "wait", call: expect.stringMatching(/`outline.md`.*#2/) });
    await cast.open({ "outline.md": "plan" }, { task: 2 });
    await runTo(cast.world, "done", 2);
    expect(await answers(cast, "sign")).toContain("Signed");
  });

  test("a discussion's calls pass its question round and conclude it", async () => {
    const cast = await Cast.create(setup, language);
    const { world } = cast;
    const called = async () => {
      const [session] = world.all("session");
      return blocksIn(
        renderTurn((await cast.scene()).workspace, session, session.turns.length - 1, false, world.tokens),
      );
    };
    await world.emit({ type: "SessionOpened", session: "bifrostVoice", issue: 50 });
    await cast.given("writer", "/bifrost bifrostVoice target=editor,spare One narrator?");
    expect(await cast.follows("lead", (await called())[0], { on: 50 })).toContain("SessionTurnTaken");
    const [first = "/bifrost bifrostVoice <answer>", second = first] = await called();
    await cast.follows("editor", first, { on: 50, fill: ["Yes."] });
    await cast.follows("spare", second, { on: 50, fill: ["No."] });
    expect(await cast.follows("writer", (await called())[0], { on: 50 })).toContain("SessionEnded");
  });
});

test("where shared signatures are refused, the signer is called to sign with a token", async () => {
  const cast = await Cast.create("one login", "en", { sharedAccounts: "refuse" });
  await cast.handedIn();
  expect((await cast.turn()).call).toContain("paidan token create checker --repo acme/hub");
  const [command] = blocksIn((await cast.turn()).call);
  cast.world.tokens.push("checker");
  expect(await cast.follows("checker", command)).toContain("Signed");
});

test("a shared login's unreadable /sign is never handed back as the signer's", async () => {
  const cast = await Cast.create("one login", "en");
  await cast.handedIn();
  for (const text of ["/sign once more", "✅ /sign"]) {
    expect((await cast.comment("writer", text)).commands).toEqual(["/sign as <agent>"]);
  }
});
