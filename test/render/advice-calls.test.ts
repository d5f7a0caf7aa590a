import { describe, expect, test } from "vitest";
import { turnActions } from "../../src/protocol/model/turn.ts";
import { stallCauses } from "../../src/protocol/model/values.ts";
import { renderSessionTurn } from "../../src/render/bifrost.ts";
import { dispatchTo, plan, runTo } from "../protocol/histories.ts";
import { blocksIn, ObedientAgents, teams } from "./advice-agents.ts";
import { dispatch } from "./advice-steps.ts";

/** Gives the command that the turn's call shows, which the card must show too. */
async function answers(agents, action, { on = 1, block = 0, fill } = {}) {
  const turn = await agents.turn(on);
  expect(turn.action).toBe(action);
  const command = blocksIn(turn.call)[block];
  expect(blocksIn(turn.card)[block].replace(/'?<commit>'?/, () => agents.world.head())).toBe(command);
  return agents.follows(turn.agent, command, { fill, on });
}

/** Another task has started from the output of task 1, which is done. */
async function consumed(agents, stage) {
  await agents.begin("done");
  await agents.given("lead", plan("b.md", { inputs: ["a.md"] }), { on: 2 });
  await agents.open({ "b.md": "two" }, { task: 2 });
  await runTo(agents.world, stage, 2);
  await agents.given("lead", "/cancel");
}

const stalls = {
  async silent(agents) {
    await agents.given("lead", plan("a.md"));
    await agents.world.wait("11m");
  },
  async "pull-closed"(agents) {
    await agents.begin();
    await agents.world.edit(101, { state: "closed" });
  },
  async "merged-early"(agents) {
    await agents.begin();
    await agents.world.merge();
  },
  async "issue-closed"(agents) {
    await agents.begin();
    await agents.world.issue("admin", "closed");
  },
  async "issue-deleted"(agents) {
    await agents.begin();
    await agents.world.issue("admin", "deleted");
  },
  async "source-cancelled"(agents) {
    await consumed(agents, "A");
    return { on: 2, fill: ["none"] };
  },
  async "checks-unfinished"(agents) {
    await agents.world.setRoster({ ...agents.roster, checks: ["ci"] });
    await agents.given("lead", plan("a.md", { expect: "check ci" }));
    await agents.open({ "a.md": "one" });
    await agents.given("writer", "/ack\n/sign");
    await agents.world.wait("31m");
    return { fill: ["none"] };
  },
  async "gave-up"(agents) {
    await agents.given("lead", plan("a.md"));
    await agents.world.emit({ type: "Stalled", task: 1, cause: "gave-up" });
  },
  async "agent-left"(agents) {
    await agents.given("lead", dispatchTo("writer", "a.md"));
    await agents.world.setRoster({ ...agents.roster, agents: { ...agents.roster.agents, checker: undefined } });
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
    const agents = await ObedientAgents.create(setup, language);
    await agents.world.issue("admin", "marked-as-task");
    for (const [action, fill] of wholeLife) {
      if (action === "work" && agents.world.pulls.size === 0) await agents.open({ "a.md": "one" });
      await answers(agents, action, { fill });
    }
    expect(agents.world.task().phase).toBe("merged");
    expect(agents.world.failures()).toEqual([]);
  });

  test.each(["A", "D"])("an agent that reads only its call takes %s to its end", async (stage) => {
    const agents = await ObedientAgents.create(setup, language);
    if (stage === "A") {
      await agents.given("lead", plan("a.md"));
      const { call } = await agents.turn();
      await agents.follows("writer", blocksIn(call)[0]);
      await agents.open({ "a.md": "one" });
      expect(await agents.follows("writer", /(?:交稿：|hand it in: )`(.+)`/.exec(call)[1])).toContain("HandedIn");
    } else await agents.begin(stage);
    const { agent, call } = await agents.turn();
    await agents.follows(agent, blocksIn(call)[0]);
    const lock = /(?:还要锁定|lock it too).*`(.+)`/.exec(call)[1];
    expect(await agents.follows(agent, lock, { at: agents.world.now })).toContain("StageCompleted");
  });

  test.each(Object.keys(stalls))("the call for the stall %s ends it", async (cause) => {
    const agents = await ObedientAgents.create(setup, language);
    const { on = 1, fill } = (await stalls[cause](agents)) ?? {};
    expect(agents.world.task(on).stalls).toEqual([cause]);
    await answers(agents, "unstall", { on, fill });
    expect((await agents.turn(on)).action).not.toBe("unstall");
  });

  test.each(["B", "done"])(
    "a locked stage whose source is cancelled is unlocked, then dispatched again (at %s)",
    async (stage) => {
      const agents = await ObedientAgents.create(setup, language);
      await consumed(agents, stage);
      const [, second] = blocksIn((await agents.turn(2)).call);
      expect(await answers(agents, "unstall", { on: 2 })).toContain("ForceUnlock");
      expect(blocksIn((await agents.turn(2)).card)[0]).toBe(second);
      await answers(agents, "unstall", { on: 2, fill: ["none"] });
      expect(agents.world.turn(2)).toBe("writer ack A");
    },
  );

  test("the call for a cancelled dependency names it, and its dispatch keeps only the others", async () => {
    const agents = await ObedientAgents.create(setup, language);
    for (const on of [1, 2]) await agents.given("lead", plan(`${on}.md`), { on });
    await agents.given("lead", plan("c.md", { after: ["#1", "#2"] }), { on: 3 });
    await agents.given("lead", "/cancel");
    expect((await agents.turn(3)).call).toMatch(/(取消了：|cancelled: )acme\/hub#1/);
    await answers(agents, "unstall", { on: 3, fill: ["none"] });
    expect(agents.world.task(3).stages["A-draft"].waits).toMatchObject([{ task: 2 }]);
  });

  test("the backup's call works after a takeover, and so does each call that follows", async () => {
    const agents = await ObedientAgents.create(setup, language);
    await agents.given("lead", plan("a.md", { backup: "spare" }));
    await agents.world.wait("11m");
    expect(agents.world.turn()).toBe("spare ack A");
    await agents.open({ "a.md": "one" });
    for (const action of ["ack", "work", "sign", "lock", "ack"]) await answers(agents, action);
    expect(agents.world.turn()).toBe("editor work B");
  });

  test("a lapsed signature is given again, and the controller's overdue call signs in the signer's place", async () => {
    const agents = await ObedientAgents.create(setup, language);
    await agents.handedIn();
    const { call } = await agents.turn(1, "controller");
    expect(await agents.follows("lead", blocksIn(call)[0])).toContain("Signed");
    await agents.world.push({ "a.md": "two" });
    expect(await answers(agents, "sign")).toContain("Signed");
  });

  test.each([
    [0, "Rejected"],
    [1, "ObjectionEnded"],
  ])("an objection is settled by command %i of its reply, its call and the controller's call", async (block, event) => {
    for (const from of ["reply", "call", "overdue"]) {
      const agents = await ObedientAgents.create(setup, language);
      await agents.handedIn();
      const reply = await agents.says("checker", "**结论：** /reject It's too short");
      expect(reply.objected).toBe(true);
      if (from === "overdue") await agents.world.wait("25h");
      expect((await agents.turn()).agent).toBe(from === "overdue" ? "lead" : "checker");
      const events =
        from === "reply"
          ? await agents.follows("checker", reply.commands[block])
          : await answers(agents, "clarify", { block });
      expect(events).toContain(event);
      expect(agents.world.task().setback?.reason).toBe(block === 0 ? "It's too short" : undefined);
      expect((await agents.turn()).action).not.toBe("clarify");
    }
  });

  test("a missing input is shown to the signer, and D's call says which task it waits for", async () => {
    const agents = await ObedientAgents.create(setup, language);
    await agents.begin("A", { orders: plan("a.md", { inputs: ["outline.md"] }) });
    await agents.given("writer", "/sign");
    const { call, card } = await agents.turn();
    for (const text of [call, card]) expect(text).toMatch(/(缺少输入|Missing inputs).*`outline.md`/);
    await agents.given("lead", plan("outline.md"), { on: 2 });
    await runTo(agents.world, "D");
    expect(await agents.turn()).toMatchObject({ action: "wait", call: expect.stringMatching(/`outline.md`.*#2/) });
    await agents.open({ "outline.md": "plan" }, { task: 2 });
    await runTo(agents.world, "done", 2);
    expect(await answers(agents, "sign")).toContain("Signed");
  });

  test("a discussion's calls pass its question round and conclude it", async () => {
    const agents = await ObedientAgents.create(setup, language);
    const { world } = agents;
    const called = async () => {
      const [session] = world.all("session");
      return blocksIn(
        renderSessionTurn((await agents.context()).workspace, session, session.turns.length - 1, false, world.tokens),
      );
    };
    await world.emit({ type: "SessionOpened", session: "bifrostVoice", issue: 50 });
    await agents.given("writer", "/bifrost bifrostVoice target=editor,spare One narrator?");
    expect(await agents.follows("lead", (await called())[0], { on: 50 })).toContain("SessionTurnTaken");
    const [first = "/bifrost bifrostVoice <answer>", second = first] = await called();
    await agents.follows("editor", first, { on: 50, fill: ["Yes."] });
    await agents.follows("spare", second, { on: 50, fill: ["No."] });
    expect(await agents.follows("writer", (await called())[0], { on: 50 })).toContain("SessionEnded");
  });
});

test("where shared signatures are refused, the signer is called to sign with a token", async () => {
  const agents = await ObedientAgents.create("one login", "en", { sharedAccounts: "refuse" });
  await agents.handedIn();
  expect((await agents.turn()).call).toContain("paidan token create checker --repo acme/hub");
  expect((await agents.turn()).call).toContain("`paidan lock 1 --stage A-draft`");
  const [command] = blocksIn((await agents.turn()).call);
  agents.world.tokens.push("checker");
  expect(await agents.follows("checker", command)).toContain("Signed");
});

test("a shared login's unreadable /sign is never handed back as the signer's", async () => {
  const agents = await ObedientAgents.create("one login", "en");
  await agents.handedIn();
  for (const text of ["/sign once more", "✅ /sign"]) {
    expect((await agents.comment("writer", text)).commands).toEqual(["/sign as <agent>"]);
  }
});

test.each(["zh", "en"])(
  "a shared login is offered only the agents that may give the command (%s)",
  async (language) => {
    const agents = await ObedientAgents.create("one login, named", language);
    await agents.handedIn();
    const offered = ({ text }) => [...text.split("\n\n")[1].matchAll(/`(\w+)`/g)].map(([, id]) => id);
    const refused = await agents.comment("lead", dispatch({ output: "b.md" }), { on: 2 });
    expect(offered(refused)).toEqual(["lead"]);
    expect(refused.commands[0]).toMatch(/^\S+ writer as lead\n/);
    for (const [text, ids] of [
      ["/sign", ["checker", "deputy", "lead", "writer"]],
      ["/lock", ["checker", "deputy", "lead", "writer"]],
      ["/cancel", ["lead"]],
    ]) {
      const reply = await agents.comment("writer", text);
      expect([offered(reply).sort(), reply.commands]).toEqual([ids, [`${text} as <agent>`]]);
    }
  },
);

test("a /lock that may be the owner's is not handed back as the signer's, who alone may lock", async () => {
  const agents = await ObedientAgents.create("one login", "en");
  await agents.handedIn();
  const { text, commands } = await agents.comment("writer", "/lock");
  expect(text).toContain("`checker`, `writer`");
  expect(commands).toEqual(["/lock as <agent>"]);
});
