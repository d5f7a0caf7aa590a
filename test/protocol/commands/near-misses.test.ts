import { expect, test } from "vitest";
import { at, atWork } from "../histories.ts";
import { World } from "../world.ts";

const fields = {
  派单: "writer",
  任务: "写",
  输入: "无",
  输出: "a.md",
  期望: "无",
  签字人: "checker",
  锁: "@lock=true",
};
const lines = (form) => Object.entries(fields).map(([key, value]) => form(key, value));
const plain = lines((key, value) => `${key}: ${value}`);

test.each([
  plain.join("\\n"),
  plain.join("<br>"),
  plain.join("；"),
  JSON.stringify(fields),
  lines((key, value) => `【${key}】${value}`).join("\n"),
  lines((key, value) => `<b>${key}:</b> ${value}`).join("\n"),
  `| ${Object.keys(fields).join(" | ")} |\n|${" - |".repeat(7)}\n| ${Object.values(fields).join(" | ")} |`,
])("the controller is told that %j is no dispatch, and anybody else is not", async (text) => {
  const world = await World.create();
  expect([await world.say("lead", text), await world.say("writer", text)]).toEqual(["near-miss", "ok"]);
  expect(world.task()).toBeUndefined();
});

test("talk about the form gets no hint", async () => {
  const world = await World.create();
  expect(await world.say("lead", "派单要写全任务、输入、输出、期望、签字人，锁写 @lock=true")).toBe("ok");
});

const block = (stage) =>
  `@stage=${stage}\n@owner=writer\n@signer=checker\n@lock=false\n@evidence=path=a.md\n@timestamp=now\n@reason=太短`;

test.each(["@lock=false\n@reason=太短", "@stage=D\n@lock=false\n@reason=太短", block("D")])(
  "the controller's %j is an objection",
  async (text) => {
    const world = await at("done");
    await world.say("lead", text);
    expect([world.gate(), world.task().objections]).toMatchObject(["in_progress", [{ text: "太短" }]]);
  },
);

test("a block with a reason is the signer's objection, but the owner's hand-in", async () => {
  const world = await atWork();
  await world.must("writer", block("A"));
  expect(world.turn()).toBe("checker sign A");
  await world.say("checker", block("A"));
  expect(world.turn()).toBe("checker clarify A");
});

test("an owner that names itself on the next line does not sign for the signer of its login", async () => {
  const agents = { writer: { role: "worker", github: "team" }, checker: { role: "verifier", github: "team" } };
  const world = await atWork({ agents });
  await world.must("team", "/sign\nas writer");
  await world.wait("1m");
  await world.must("team", "/sign\nas writer");
  expect(world.turn()).toBe("checker sign A");
});

test("the signer of an earlier stage may not reject, and so does not object", async () => {
  const world = await at("done");
  expect(await world.say("checker", "/reject too short")).toBe("not-allowed");
  expect([world.outcome.refusal.allowed, world.gate()]).toEqual([["auditor", "lead", "deputy"], "success"]);
});

test.each([() => "/sign", (head) => `/sign A ${head}`])(
  "after another push, a /sign from the owner's login must say whose it is (%#)",
  async (text) => {
    const agents = { writer: { role: "worker", github: "team" }, checker: { role: "verifier", github: "team" } };
    const world = await atWork({ agents });
    await world.must("team", "/sign");
    await world.push({ "a.md": "two" });
    await world.wait("1m");
    expect(await world.say("team", text(world.head()))).toBe("say-who");
    await world.must("team", "/sign as writer");
    expect(world.turn()).toBe("checker sign A");
  },
);
