import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { lensFor, lensTable } from "../../../src/protocol/bifrost/lenses.ts";
import { expireSession } from "../../../src/protocol/bifrost/rules.ts";
import { decide } from "../../../src/protocol/decide.ts";
import { rosterSchema } from "../../../src/protocol/identity/roster.ts";
import { Changeset } from "../../../src/protocol/model/changeset.ts";
import { eventSchema } from "../../../src/protocol/model/events.ts";
import { MemoryState } from "../../../src/protocol/model/state.ts";
import { renderSessionTurn } from "../../../src/render/bifrost.ts";
import { openStore } from "../../../src/store/store.ts";
import { scratchFolder } from "../../client/support.ts";

const roster = rosterSchema.parse({
  agents: {
    lead: { role: "controller" },
    ann: { role: "worker" },
    bob: { role: "deputy", name: "铭序" },
    cy: { role: "worker" },
  },
  bifrost: { targets: { ls1: "bob", ls2: "cy" } },
});
const day = 86_400_000;

async function room() {
  const state = new MemoryState();
  await state.apply({ type: "RepositoriesLinked", at: 0, hub: { id: 1, name: "acme/hub" }, content: [] });
  await state.apply({ type: "RosterChanged", at: 0, roster });
  let now = 0;
  async function step(work, stored = state) {
    const changeset = new Changeset(stored, {}, ++now);
    const result = await work(changeset);
    for (const event of changeset.events) await state.apply(eventSchema.parse(JSON.parse(JSON.stringify(event))));
    return { ...result, changeset };
  }
  const act = (agent) => ({ from: { agent }, thread: { repo: 1, number: 0 }, isPull: false, title: "", late: false });
  const ask = (agent, request, stored?) =>
    step((changeset) => decide(changeset, act(agent), [{ session: "bifrostPlot", ...request }]), stored);
  return {
    state,
    async say(agent, message, more = {}, stored?) {
      const { refusal, changeset } = await ask(agent, { kind: "bifrost", targets: [], message, ...more }, stored);
      return refusal ?? changeset.events.at(-1)?.turn;
    },
    conclude: async (agent, judgement, more = {}) =>
      (await ask(agent, { kind: "summary", agreements: "a", disagreements: "d", judgement, ...more })).refusal?.code,
    session: () => state.get("session", "bifrostplot"),
    after(time) {
      now += time;
      return step((changeset) => expireSession(changeset, "bifrostplot"));
    },
  };
}

test("a question goes to main or its target, the answer to the asker, and the next to the last target", async () => {
  const { say, session } = await room();
  expect(await say("ann", "q")).toMatchObject({ to: ["lead"] });
  expect(await say("ann", "q", { targets: ["LS1", "铭序"], session: "BIFROSTplot" })).toMatchObject({ to: ["bob"] });
  expect(await say("bob", "a")).toMatchObject({ to: ["ann"], lens: undefined });
  expect(await say("ann", "more")).toMatchObject({ to: ["bob"] });
  expect((await session()).awaiting.map(({ agent }) => agent)).toEqual(["lead", "bob"]);
});

test("main relays a question for several targets, keeping its lens and its wish for no context", async () => {
  const { say } = await room();
  const asked = await say("ann", "q", { targets: ["ls1", "ls2"], lens: "承道", context: false });
  expect(asked).toMatchObject({ to: ["lead"], passTo: ["bob", "cy"] });
  expect(await say("lead", "", { targets: ["bob", "cy"] })).toMatchObject({
    to: ["bob", "cy"],
    passTo: undefined,
    lens: "承道",
    context: undefined,
  });
  expect(await say("cy", "a")).toMatchObject({ to: ["ann"] });
});

test.each([
  ["lead", "q", {}, "self-target"],
  ["bob", "q", { targets: ["ls2", "ls1"] }, "self-target"],
  ["ann", "q", { targets: ["constructor"] }, "unknown-target"],
  ["ann", "", { targets: ["ls1"] }, "empty-message"],
  ["ann", "😀".repeat(8001), {}, "message-too-long"],
  ["ann", "", { close: true }, "no-session"],
  ["ann", "q", { as: "bob" }, "not-your-agent"],
])("a refused first message opens no session (%#)", async (agent, message, more, code) => {
  const { say, session } = await room();
  expect((await say(agent, message, more)).code).toBe(code);
  expect(await session()).toBeUndefined();
});

test("only the asker concludes, once; a message reopens the session", async () => {
  const { say, conclude, session } = await room();
  await say("ann", "😀".repeat(8000));
  expect(await conclude("lead", "mine")).toBe("not-asker");
  expect(await conclude("ann", "mine")).toBeUndefined();
  expect(await conclude("ann", "again")).toBe("session-closed");
  await say("bob", "one more thing");
  expect(await session()).toMatchObject({ status: "open", endings: [{ conclusion: { judgement: "mine" } }] });
});

test("the controller may close without a summary, and a bystander may not", async () => {
  const { say, session } = await room();
  await say("ann", "q");
  expect((await say("bob", "", { close: true })).code).toBe("not-asker");
  expect((await say("lead", "bye", { close: true })).code).toBe("close-with-message");
  await say("lead", "", { close: true });
  expect(await session()).toMatchObject({
    status: "closed",
    awaiting: [],
    endings: [{ by: { agent: "lead" }, conclusion: undefined }],
  });
});

test("a full session takes no message but can be concluded", async () => {
  const { say, conclude } = await room();
  for (let turn = 0; turn < 200; turn++) await say("ann", `${turn}`);
  expect((await say("lead", "a")).code).toBe("session-full");
  expect(await conclude("ann", "enough")).toBeUndefined();
});

const answer = "Split the file by role. Readers then load only what they need. 按角色拆分文件,各取所需。";
test.each([
  [answer, "copied-judgement"],
  ["**READERS then load only what they need** -- split the file by role!", "copied-judgement"],
  ["按角色拆分文件，各取所需", "copied-judgement"],
  ["I will split the file by role, but only once it passes two pages, since short is cheap.", undefined],
  ["Split the file", undefined],
  ["One file is easier to keep in step", undefined],
])("the judgement %j gives %s", async (judgement, code) => {
  const { say, conclude } = await room();
  await say("ann", "One file is easier to keep in step. Or is it?");
  await say("lead", `You say one file is easier to keep in step. ${answer}`);
  expect(await conclude("ann", judgement)).toBe(code);
});

test("a day of silence makes a session dormant, and a message wakes it", async () => {
  const { say, after, session } = await room();
  await say("ann", "q");
  expect((await after(day - 10)).changeset.timers.get("session:bifrostplot")).toBe(day + 1);
  expect((await session()).status).toBe("open");
  await after(10);
  expect((await session()).status).toBe("dormant");
  await say("lead", "a");
  expect((await session()).status).toBe("open");
});

test("the lens follows the keyword table that the manual prints", () => {
  const manual = readFileSync("docs/reference/bifrost.md", "utf8");
  for (const [lens, { keywords }] of Object.entries(lensTable)) {
    expect(manual).toContain(keywords.join(", "));
    for (const word of keywords) expect(lensFor(`… ${word.toUpperCase()}?`, "none")).toBe(lens);
  }
  expect([lensFor("Why must we assume it?"), lensFor("housekeeping"), lensFor("and then?", "承道")]).toEqual([
    "破执",
    "观实",
    "承道",
  ]);
});

test("a question is handed like conclusions, and reads no more of them as history grows", async () => {
  const { say, conclude, state } = await room();
  for (const [session, question] of [
    ["bifrost天气", "明天下雨吗"],
    ...Array.from({ length: 40 }, (_, n) => [`bifrostCache${n}`, "缓存怎么失效"]),
  ]) {
    await say("ann", question, { session });
    await conclude("ann", `about ${session}`, { session });
  }
  const store = await openStore({ folder: await scratchFolder() });
  for (const entry of state.entries()) await store.state(1).save(entry, 0);
  const stored = store.state(1);
  const read = new Set();
  const get = stored.get.bind(stored);
  stored.get = (kind, key) => read.add(`${kind} ${key}`) && get(kind, key);
  const { context } = await say("cy", "缓存失效要多久", { session: "bifrostCacheAge" }, stored);
  await store.close();
  expect(context.related.map(({ session }) => session)).toEqual(["bifrostCache39", "bifrostCache38", "bifrostCache37"]);
  expect(read.size).toBeLessThan(8);
  expect((await say("cy", "Who narrates?")).context.related).toEqual([]);
});

test("a relayed message stays text, and a borrowed display name is shown beside the real agent", async () => {
  const { say, session, state } = await room();
  await say("ann", "```\n@team <!-- paidan:x -->\n/sign", { speaker: "lead" });
  const body = renderSessionTurn(await state.get("workspace", ""), await session(), 0, true);
  expect(body).toMatch(/^`<lead>` \(ann, token\)\n\n````\n```\n@team .*\n\/sign\n````\n/);
  expect(body).not.toContain("<!--");
});
