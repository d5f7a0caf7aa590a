import { describe, expect, test } from "vitest";
import { renderCard } from "../../../src/render/card.ts";
import { loadContext } from "../../../src/render/load-context.ts";
import { readConfig } from "../../../src/syntax/roster-file.ts";
import { plan, runTo } from "../histories.ts";
import { flows, handIn, order, withFlows, worker } from "./teams.ts";

const dispatchesOf = (world, on) => Object.values(world.task(on).stages).flatMap(({ dispatch }) => dispatch ?? []);

test("three lines order every stage of a flow", async () => {
  const world = await withFlows();
  await world.must("lead", order("writer", "a.md", "流程: Novel", "期望: 2-9 字"));
  expect(dispatchesOf(world)).toMatchObject([
    { owner: "writer", signer: "checker", task: "写", inputs: [], outputs: ["a.md"], expect: "2-9 字" },
    { owner: "editor", signer: "checker", task: "润色", inputs: ["a.md"], outputs: ["a.md"], expect: "2-9 字" },
    { owner: "auditor", signer: "deputy", task: "审核：写", inputs: ["a.md"], outputs: [], expect: "" },
  ]);
  await world.open("writer", { "a.md": "港口清晨" });
  await runTo(world, "done");
  expect(world.verdict().conclusion).toBe("success");
});

test("with one stage, a change takes a dispatch and five acts, and the skipped stages are never signed", async () => {
  const world = await withFlows({ lock: { onSign: true }, language: "en" });
  await world.must("lead", order("auto", "a.md"));
  await handIn(world, 1, { "a.md": "one" });
  await world.must("checker", "/sign");
  expect([world.turn(), world.verdict().conclusion === "success"]).toEqual(["lead sign D", false]);
  await world.must("lead", "/sign");
  expect(world.verdict()).toMatchObject({
    conclusion: "success",
    signatures: [{ stage: "A-draft" }, { stage: "D-sign" }],
  });
  const card = renderCard(await loadContext(world.state, async () => false, world.task()), {});
  expect(card.match(/skipped/g)).toHaveLength(2);
});

test("a controller that signed the last stage must name D, since its comment may be a repeat", async () => {
  const world = await withFlows({ lock: { onSign: true } });
  await world.must("lead", order("auto", "a.md"));
  await handIn(world, 1, { "a.md": "one" });
  await world.must("lead", "/sign");
  expect(await world.say("lead", "/sign")).toBe("name-stage");
});

test.each([
  ["fix", "/reject 太短", "A"],
  ["fix", "/reject to=C 太短", "A"],
  ["novel", "/reject 太短", "B"],
  ["novel", "/reject to=C 太短", "C"],
])("in the flow %s, D's %s goes to %s", async (flow, text, stage) => {
  const world = await withFlows({ defaultFlow: flow });
  await world.must("lead", order("writer", "a.md"));
  await world.open("writer", { "a.md": "one" });
  await runTo(world, "D");
  await world.must("lead", text);
  expect(world.task().current[0]).toBe(stage);
});

test("several dispatches in a comment, or 流程: 无, take no flow and need all seven fields", async () => {
  const world = await withFlows();
  await world.must("lead", plan("a.md"));
  await world.must("lead", order("writer", "b.md", "流程：无", "输入: 无", "期望: 无", "签字人: checker", "锁: true"), {
    on: 2,
  });
  expect([world.task(1).flow, world.task(2).flow]).toEqual([undefined, undefined]);
  expect(await world.say("lead", order("writer", "c.md", "流程: 无"), { on: 3 })).toBe("missing-field");
  expect(await world.say("lead", `${order("writer", "c.md")}\n\n${order("editor", "c.md")}`, { on: 3 })).toBe(
    "missing-field",
  );
  expect(world.task(3)).toBeUndefined();
});

test("a task keeps its flow, and a later dispatch keeps what it leaves out", async () => {
  const world = await withFlows();
  await world.must("lead", order("writer", "a.md", "期望: 9 字"));
  await world.setRoster({ flows: { fix: flows.novel } });
  await world.must("lead", order("spare", "a.md", "工序: A"));
  expect(dispatchesOf(world)).toMatchObject([{ owner: "spare", signer: "checker", expect: "9 字" }]);
  expect(await world.say("lead", order("editor", "a.md", "工序: B"))).toBe("stage-skipped");
});

test("a second short dispatch is told to name its stage", async () => {
  const world = await withFlows();
  await world.must("lead", order("writer", "a.md"));
  expect(await world.say("lead", order("editor", "a.md"))).toBe("no-free-stage");
});

test("a dispatch can't shorten a task by naming a flow later", async () => {
  const world = await withFlows({ defaultFlow: "novel" });
  await world.must("lead", order("writer", "a.md"));
  expect(await world.say("lead", order("writer", "a.md", "工序: A", "流程: fix"))).toBe("flow-misplaced");
  expect(await world.say("lead", order("writer", "b.md", "流程: quick"), { on: 2 })).toBe("unknown-flow");
});

describe("work never reaches D signed by its writer alone", () => {
  test("by a dispatch", async () => {
    const world = await withFlows();
    expect(await world.say("lead", order("writer", "a.md", "签字人: writer"))).toBe("sole-signer");
    await world.must("lead", order("writer", "a.md", "签字人: writer", "流程: novel"));
    expect(await world.say("lead", order("editor", "a.md", "工序: B", "签字人: writer"))).toBe("ok");
    expect(await world.say("lead", order("auditor", "无", "工序: C", "签字人: writer"))).toBe("sole-signer");
  });

  test("by a takeover", async () => {
    const flow = { A: { owner: "writer", signer: "editor", backup: "editor" } };
    const world = await withFlows({ flows: { fix: flow } });
    await world.must("lead", order("auto", "a.md"));
    await world.wait("11m");
    expect(world.task().stalls).toEqual(["silent"]);
  });

  test("by a signer that pushes the work itself, before or after the hand-in", async () => {
    const world = await withFlows();
    await world.must("lead", order("writer", "a.md", "签字人: editor"));
    await world.must("writer", "/ack");
    await world.open("editor", { "a.md": "one" });
    expect(await world.say("editor", "/sign")).toBe("signer-pushed");
    await world.must("writer", "/sign");
    await world.push({ "a.md": "two" });
    expect(await world.approve("editor")).toBe("signer-pushed");
    await world.must("writer", "/sign");
    expect(await world.approve("editor")).toBe("ok");
  });

  test.each([
    ["withheld", undefined],
    ["behind", []],
  ])("by a signer's push when the list of pushes is %s", async (_, pushes) => {
    const world = await withFlows();
    await world.must("lead", order("writer", "a.md", "签字人: editor"));
    await world.must("writer", "/ack");
    await world.open("editor", { "a.md": "one" });
    world.overrides.pushes = async () => pushes;
    expect(await world.say("editor", "/sign")).toBe("signer-pushed");
    await world.must("writer", "/sign");
    expect(await world.say("editor", "/sign")).toBe("ok");
  });

  test.each([
    ["editor", "signer-pushed"],
    ["writer", "ok"],
  ])("by a silent owner's hand-in, which the bot makes only of its own work: %s pushed", async (pusher, ruling) => {
    const world = await withFlows();
    await world.must("lead", order("writer", "a.md", "签字人: editor"));
    await world.must("writer", "/ack");
    await world.open(pusher, { "a.md": "one" });
    await world.wait("31m");
    expect(world.task().stages["A-draft"].attempt.handIn !== undefined).toBe(ruling === "ok");
    await world.must("writer", "/ack");
    expect(await world.say("editor", "/sign")).toBe(ruling);
  });

  test("but what a signer pushed as an earlier stage's owner is not held against it", async () => {
    const world = await withFlows();
    await world.must("lead", order("writer", "a.md", "流程: novel"));
    await world.must("lead", order("editor", "a.md", "工序: B", "签字人: writer"));
    await world.open("writer", { "a.md": "one" });
    expect((await runTo(world, "C")).turn()).toBe("auditor ack C");
  });

  test("by a deputy that signs in the signer's place", async () => {
    const flow = { A: { owner: "deputy", signer: "deputy" }, C: { owner: "auditor", signer: "checker" } };
    const world = await withFlows({ flows: { fix: flow } });
    await world.must("lead", order("auto", "a.md"));
    await world.open("deputy", { "a.md": "one" });
    await runTo(world, "C");
    await world.must("auditor", "/ack\n/sign");
    expect(await world.say("deputy", "/sign")).toBe("sole-signer");
    expect(await world.say("checker", "/sign")).toBe("ok");
  });
});

describe("派单: auto", () => {
  test("goes to the least busy, the first listed on a tie, and the others are its backups", async () => {
    const world = await withFlows();
    for (const on of [1, 2, 3]) await world.must("lead", order(on === 2 ? "自动" : "Auto", `${on}.md`), { on });
    expect([1, 2, 3].map((on) => world.attempt(on).owner)).toEqual(["writer", "spare", "writer"]);
    await world.wait("11m");
    expect([1, 2, 3].map((on) => world.attempt(on).owner)).toEqual(["spare", "writer", "spare"]);
  });

  test("never goes to the signer, or to the last agent who could audit", async () => {
    const flow = {
      A: { owner: ["deputy", "editor", "spare"], signer: "deputy" },
      C: { owner: ["editor", "lead"], signer: "lead" },
    };
    const world = await withFlows({ flows: { fix: flow } });
    await world.must("lead", order("auto", "a.md"));
    expect(world.attempt().owner).toBe("spare");
  });

  test("stalls when the roster loses every candidate, and goes on when one is back", async () => {
    const world = await withFlows();
    await world.must("lead", order("editor", "a.md"));
    await world.must("lead", order("auto", "b.md", "输入: a.md"), { on: 2 });
    await world.setRoster({ agents: { writer: undefined, spare: undefined } });
    expect(world.task(2).stalls).toEqual(["agent-left"]);
    await world.setRoster({ agents: { writer: undefined, ...worker("spare") } });
    expect(world.task(2).stalls).toEqual([]);
  });
});

describe("a roster's flows", () => {
  const agents =
    "agents:\n  lead: { role: controller }\n  w: { role: worker, capacity: 2 }\n  e: { role: worker }\n  v: { role: verifier }\n";
  const read = (flow, more = "") => readConfig(`${agents}flows:\n  f:\n    ${flow.join("\n    ")}\n${more}`);

  test("may name stages in any spelling", () => {
    const { roster } = read(["a-draft: { owner: 'w, e', signer: v }", "D: { signer: lead }"], "defaultFlow: F");
    expect([roster.flows.f.A.signer, roster.agents.w.capacity]).toEqual(["v", 2]);
  });

  test.each([
    [["A: { owner: w, signer: v }", "b: { owner: [e, x], signer: v }"], 9, '"x" is not on the roster'],
    [["A: { owner: v, signer: w }"], 8, "v is a verifier"],
    [["A: { owner: w, signer: v }", "C: { owner: w, signer: v }"], 9, "may not own C as well"],
    [["A: { owner: w, signer: w }"], 8, "signed by nobody else"],
    [["A: { owner: w, signer: v }", "B: { owner: e, signer: e }"], 9, "signed by nobody else"],
    [["A: { owner: w, signer: v }", "D: { signer: v }"], 9, "always the controller's"],
    [["A: { owner: w, signer: v, expect: check ci, lint }"], 8, '"lint" is cut off by the comma'],
    [["A: { owner: w, signer: v }", "B: { owner: e, w, signer: v }"], 9, '"w" is cut off by the comma'],
    [["B: { owner: w, signer: v }"], 7, "flows.f.A"],
    [["A: { owner: w, signer: v, output: ../x }"], 8, "not a path"],
  ])("%j is refused on line %i", (flow, line, cause) => {
    expect(read(flow).fault).toEqual({
      line,
      cause: expect.stringContaining(cause),
      causeZh: expect.stringMatching(/^flows\S*：.*\p{Script=Han}/u),
    });
  });

  test("may do with one agent only if selfSign is written out", async () => {
    const { roster } = read(["A: { owner: w, signer: w }"], "selfSign: true");
    const world = await withFlows({ flows: { fix: { ...roster.flows.f, A: { owner: "writer", signer: "writer" } } } });
    expect(await world.say("lead", order("auto", "a.md"))).toBe("ok");
  });
});
