import { expect, test } from "vitest";
import { markdownFormatter } from "../../../src/render/formatter.ts";
import { loadContext } from "../../../src/render/load-context.ts";
import { updateDispatch } from "../../../src/render/stale.ts";
import { flows, order, withFlows } from "./teams.ts";

const dispatchOf = (world, stage, on = 1) => world.task(on).stages[stage].dispatch;

test("when A's outputs and 期望 are corrected, B and C follow, and the old path is free", async () => {
  const world = await withFlows({ defaultFlow: "novel" });
  await world.must("lead", order("auto", "typo.md", "期望: 100 字"));
  await world.must("lead", order("auto", "one.md", "期望: 900 字", "工序: A"));
  const refining = { owner: "editor", inputs: ["one.md"], outputs: ["one.md"], expect: "900 字" };
  expect(dispatchOf(world, "B-refine")).toMatchObject(refining);
  expect(dispatchOf(world, "C-audit")).toMatchObject({ inputs: ["one.md"], outputs: [], expect: "" });
  await world.must("lead", order("auto", "typo.md"), { on: 2 });
});

test("B keeps an output and a check of its own", async () => {
  const { A, B } = flows.novel;
  const world = await withFlows({
    checks: ["ci"],
    flows: { fix: { A, B: { ...B, output: "notes.md" } }, checked: { A, B: { ...B, expect: "check ci" } } },
  });
  await world.must("lead", order("auto", "typo.md"));
  await world.must("lead", order("auto", "one.md", "工序: A"));
  expect(dispatchOf(world, "B-refine")).toMatchObject({ inputs: ["one.md"], outputs: ["notes.md"] });
  await world.must("lead", order("auto", "a.js", "流程: checked", "期望: check ci"), { on: 2 });
  await world.must("lead", order("auto", "a.js", "工序: A", "期望: 无"), { on: 2 });
  expect([world.last.events[1].type, dispatchOf(world, "B-refine", 2).checks]).toEqual(["AttemptStarted", ["ci"]]);
});

test("a short dispatch keeps the stage's backup", async () => {
  const world = await withFlows();
  await world.must("lead", order("writer", "one.md", "备用: editor"));
  await world.must("lead", order("spare", "one.md", "工序: A"));
  expect(dispatchOf(world, "A-draft").backup).toBe("editor");
});

test("the dispatch that brings stale work up to date takes the same flow, not the default", async () => {
  const world = await withFlows();
  await world.must("lead", order("writer", "one.md", "流程: novel"));
  const context = await loadContext(world.state, world.facts().hasToken, world.task());
  await world.must("lead", "/cancel");
  await world.must("lead", updateDispatch(context, markdownFormatter(context.workspace)), { on: 2 });
  expect(world.task(2).flow.name).toBe("novel");
});
