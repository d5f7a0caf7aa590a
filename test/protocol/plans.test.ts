import fc from "fast-check";
import { expect, test } from "vitest";
import { presets } from "../../src/cli/init/presets.ts";
import { rosterText } from "../../src/cli/init/roster.ts";
import { ruleBrokenBy } from "../../src/ledger/rules.ts";
import { finishDecision } from "../../src/protocol/finish-decision.ts";
import { Changeset } from "../../src/protocol/model/changeset.ts";
import { MemoryState } from "../../src/protocol/model/state.ts";
import { givePlan } from "../../src/protocol/plans/give-plan.ts";
import { nextToOpen } from "../../src/protocol/plans/lookups.ts";
import { dispatchOn, openPlannedTask, requestsFor } from "../../src/protocol/plans/open-task.ts";
import { codeOfPlanProblem, describePlanProblem } from "../../src/render/plans.ts";
import { readPlan } from "../../src/syntax/plans/read-plan.ts";
import { readOptionsFor } from "../../src/syntax/results.ts";
import { readConfig } from "../../src/syntax/roster-file.ts";

const by = { agent: "lead", strength: "token" };
const facts = { now: 0, tip: async () => "tip", tree: async () => new Map(), defaultBranch: async () => "main" };

/** A workspace in memory, whose every event must satisfy the verifier. */
async function workspace(text = rosterText({ language: "en", preset: "code" })) {
  const { roster } = readConfig(text);
  const state = new MemoryState();
  await state.apply({ type: "RepositoriesLinked", at: 0, hub: { id: 1, name: "acme/collab" }, content: [] });
  await state.apply({ type: "RosterChanged", at: 0, roster });
  let issues = 0;
  async function decide(rule) {
    const changeset = new Changeset(state, facts, 0);
    const result = await rule(changeset);
    await finishDecision(changeset);
    for (const event of changeset.events) {
      expect(await ruleBrokenBy(event, state)).toBeUndefined();
      await state.apply(event);
    }
    return result;
  }
  const give = (plan, as = by) =>
    decide(async (changeset) => givePlan(changeset, as, await readPlan(plan, readOptionsFor(roster))));
  return {
    state,
    decide,
    give,
    waits: async (plan) =>
      Object.fromEntries((await give(plan)).steps.map(({ heading, waitsFor }) => [heading, waitsFor])),
    problems: async (plan) => (await give(plan)).problems?.map((each) => [each.line, codeOfPlanProblem(each)]),
    /** Opens this many issues, as the publisher would. Gives their titles. */
    async open(count = Number.POSITIVE_INFINITY) {
      const titles = [];
      for (let next = await nextToOpen(state); next && titles.length < count; next = await nextToOpen(state)) {
        expect(await decide((changeset) => openPlannedTask(changeset, next.id, ++issues))).toBeUndefined();
        titles.push(next.heading);
      }
      return titles;
    },
  };
}

/** Each task takes six lines: its heading, dispatch, task, output, input and after. */
function planOf(tasks, title = "Job") {
  const sections = tasks.map(
    ([heading, { agent = "auto", output, input = "none", after = "none" }]) =>
      `## ${heading}\ndispatch: ${agent}\ntask: Do it\noutput: ${output}\ninput: ${input}\nafter: ${after}\n`,
  );
  return `# ${title}\n${sections.join("")}`;
}

test.each(["writing", "code"].flatMap((preset) => ["zh", "en"].map((language) => [preset, language])))(
  "the example plan of the preset %s works as it stands, in %s",
  async (preset, language) => {
    const hub = await workspace(rosterText({ language, preset }));
    const { steps } = await hub.give(presets[preset].plan[language]);
    expect(await hub.open()).toEqual(steps.map(({ heading }) => heading));
    const started = (await hub.state.find("task", { equal: ["open"] })).filter(({ attempts }) => attempts > 0);
    expect(started.map(({ number }) => number)).toEqual([1]);
  },
);

test("an input that is another task's heading waits for that task", async () => {
  const hub = await workspace();
  const plan = planOf([
    ["Chapter", { output: "one.md", input: "the outline" }],
    ["The outline", { output: "outline.md", input: "The outline" }],
  ]);
  expect(await hub.waits(plan)).toEqual({ "The outline": [], Chapter: ["The outline"] });
});

test.each([
  ["dispatch: auto\ntask: Do it\noutput: b.js\ndepends_on: One", ["One"]],
  ["dispatch: auto\ntask: Do it\nRequires: One\noutput: b.js", ["One"]],
  ["dispatch: auto\ntask: Do it\noutput: b.js\n- **Blocked by:** One", ["One"]],
  ["```\ndispatch: auto\ntask: Do it\noutput: b.js\n```\n依赖：One", ["One"]],
  ["dispatch: auto\ntask: Do it\noutput: b.js\n### Notes\nafter: One", ["One"]],
  ["dispatch: auto\ntask: Do it\noutput: b.js\nRequires: Node 20", []],
])("%j waits for %j", async (text, awaited) => {
  const hub = await workspace();
  expect((await hub.waits(`${planOf([["One", { output: "a.js" }]])}## Two\n${text}`)).Two).toEqual(awaited);
});

test("two short dispatches under one heading are told to take a heading each", async () => {
  const hub = await workspace();
  const plan = `${planOf([["One", { output: "a.js" }]])}\ndispatch: auto\ntask: More\noutput: b.js`;
  expect(await hub.problems(plan)).toEqual([[9, "shared-heading"]]);
});

test("a task waits as a whole, in whatever order its stages are written", async () => {
  const hub = await workspace();
  const { roster } = await hub.state.get("workspace", "");
  const [agent] = [roster.flows[roster.defaultFlow].A.owner].flat();
  const full = (stage) =>
    `dispatch: ${agent}\nstage: ${stage}\ntask: Do it\ninput: none\noutput: b.js\nexpect: none\nsigner: lead\nlock: true\n`;
  await hub.give(`${planOf([["One", { output: "a.js" }]])}## Two\n${full("B")}\n${full("A")}after: One`);
  await hub.open();
  expect((await hub.state.get("task", 2)).stages["A-draft"].waits).toMatchObject([{ task: 1 }]);
});

test("a plan can grow after one of its tasks is cancelled, but not on that task", async () => {
  const hub = await workspace();
  const tasks = [
    ["One", { output: "a.js" }],
    ["Two", { output: "b.js", after: "One" }],
  ];
  await hub.give(planOf(tasks));
  await hub.open();
  await hub.decide((changeset) => changeset.emit({ type: "Cancelled", task: 1, by, reason: "" }));
  const grown = (after) => planOf([...tasks, ["Three", { output: "c.js", after }]]);
  expect(await hub.problems(grown("One"))).toMatchObject([[expect.any(Number), "unknown-dependency"]]);
  expect(await hub.problems(grown("Two, https://github.com/acme/collab/issues/2"))).toBeUndefined();
  expect(await hub.open()).toEqual(["Three"]);
});

test("an input waits for its writer, wherever that is written, unless the writer depends on it", async () => {
  const hub = await workspace();
  const plan = planOf([
    ["review", { input: "src/", output: "review.md" }],
    ["revise", { input: "review.md", output: "spec.md", after: "spec" }],
    ["code", { input: "spec.md#L1-L9, old.md", output: "src/*.js" }],
    ["spec", { input: "spec.md", output: "spec.md" }],
    ["replace", { output: "old.md", after: "review" }],
  ]);
  expect(await hub.waits(plan)).toEqual({
    spec: [],
    code: ["spec"],
    review: ["code"],
    revise: ["review", "spec"],
    replace: ["review"],
  });
  expect(await hub.open()).toEqual(["spec", "code", "review", "revise", "replace"]);
  expect((await hub.state.get("task", 1)).attempts).toBe(1);
});

test("a heading is found as people refer to it", async () => {
  const hub = await workspace();
  const plan = planOf([
    ["1. Wind, rain and snow", { output: "a" }],
    ["第二章：渔市", { output: "b" }],
    ["x", { output: "c", after: "wind, RAIN and snow、第二章" }],
    ["y", { output: "d", after: "[第二章: 渔市](#第二章渔市) and **X**" }],
  ]);
  expect(await hub.waits(plan)).toMatchObject({
    x: ["1. Wind, rain and snow", "第二章：渔市"],
    y: ["第二章：渔市", "x"],
  });
});

test("a refusal lists every problem with its line, and orders nothing", async () => {
  const hub = await workspace();
  const plan = planOf([
    ["a", { output: "a/", after: "b" }],
    ["b", { output: "b.js", after: "a" }],
    ["c", { agent: "nobody", output: "c.js" }],
    ["d", { output: "A/x.js" }],
    ["e", { output: "e.js", after: "z" }],
    ["A", { output: "f.js" }],
    ["g", { output: "../g.js" }],
    ["h", { output: "h.js", input: "i.js" }],
    ["i", { output: "i.js", input: "h.js" }],
    ["j", { output: "j.js", after: "#99" }],
    ["k", { agent: "reviewer", output: "k.js" }],
  ]);
  expect(await hub.problems(plan)).toEqual([
    [13, "plan-cycle"],
    [15, "unknown-agent"],
    [23, "clashing-outputs"],
    [31, "unknown-dependency"],
    [32, "repeated-heading"],
    [41, "bad-path"],
    [48, "plan-cycle"],
    [61, "unknown-dependency"],
    [63, "outside-review-area"],
  ]);
  expect(await hub.open()).toEqual([]);
  const [{ problems }, known] = [await hub.give(plan), await hub.state.get("workspace", "")];
  expect(describePlanProblem(problems[2], known)).toBe(
    "Line 23 (d): A/x.js overlaps an output of a (line 5). Change one output, or make one task depend on the other.",
  );
});

test("only the controller gives a plan, and the verifier knows it", async () => {
  const hub = await workspace();
  const [plan, other] = [planOf([["a", { output: "a" }]]), { agent: "coder-1", strength: "token" }];
  expect((await hub.give(plan, other)).refusal.code).toBe("not-allowed");
  await hub.give(plan);
  const order = await nextToOpen(hub.state);
  expect(await ruleBrokenBy({ type: "TaskPlanned", by: other, order: { ...order, id: "x" } }, hub.state)).toMatch(
    "no right",
  );
  expect(await ruleBrokenBy({ type: "TaskPlanned", by, order }, hub.state)).toMatch("twice");
  await hub.open();
  expect(await ruleBrokenBy({ type: "PlannedIssueOpened", id: order.id, issue: 2 }, hub.state)).toMatch(
    "issue 1 already",
  );
});

test("outputs are reserved from the moment of acceptance", async () => {
  const hub = await workspace();
  await hub.give(planOf([["a", { output: "src/" }]]));
  const rival = planOf([["b", { output: "src/b.js" }]], "Another job");
  const requests = requestsFor(
    [{ agent: "auto", task: "x", inputs: [], outputs: ["SRC/c.js"], expect: "", signer: "reviewer" }],
    [],
  );
  const byHand = await dispatchOn(new Changeset(hub.state, facts, 0), { issue: 7, heading: "c", by }, requests);
  expect([await hub.problems(rival), byHand.code]).toEqual([[[5, "reserved-by-plan"]], "reserved-by-plan"]);
  await hub.open();
  expect(await hub.problems(rival)).toEqual([[5, "overlap"]]);
});

test("giving a plan again orders only what is new, and says what differs", async () => {
  const hub = await workspace();
  const [a, b] = [
    ["a", { output: "a.js" }],
    ["b", { output: "b.js", after: "a" }],
  ];
  await hub.give(planOf([a, b]));
  await hub.open(1);
  const more = [
    ["B", { output: "other.js" }],
    ["c", { output: "a.js", input: "b.js" }],
    ["d", { output: "d.js" }],
  ];
  const { steps } = await hub.give(planOf([a, ...more], "  JOB"));
  expect(steps.map(({ heading, state, waitsFor }) => [heading, state, waitsFor])).toEqual([
    ["a", "known", []],
    ["d", "new", []],
    ["B", "changed", ["a"]],
    ["c", "new", ["b"]],
  ]);
  expect(await hub.problems(planOf([["e", { output: "b.js" }]]))).toEqual([[5, "clashing-outputs"]]);
  expect(await hub.open()).toEqual(["d", "b", "c"]);
});

test("a dispatch that no longer holds when its issue opens leaves the task pending", async () => {
  const hub = await workspace();
  await hub.give(planOf([["a", { agent: "coder-2", output: "a.js" }]]));
  const { roster } = readConfig(rosterText({ language: "en", preset: "code" }).replaceAll("coder-2", "coder-3"));
  await hub.state.apply({ type: "RosterChanged", at: 0, roster });
  const { id } = await nextToOpen(hub.state);
  expect((await hub.decide((changeset) => openPlannedTask(changeset, id, 1))).refusal.code).toBe("unknown-agent");
  expect([(await hub.state.get("task", 1)).phase, await nextToOpen(hub.state)]).toEqual(["pending", undefined]);
});

test("whatever plan is accepted can be dispatched whole, in pieces too, and only tasks that wait for nothing start", async () => {
  const path = fc.constantFrom("a.js", "b.js", "c.js", "d/", "d/e.js", "d/*.js", "f.js", "g.js", "h.js");
  const task = fc.record({ output: path, input: fc.option(path, { nil: "none" }), after: fc.option(fc.nat(4)) });
  let accepted = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(task, { minLength: 2, maxLength: 5 }),
      fc.nat(4),
      fc.nat(3),
      async (drawn, cut, opened) => {
        const hub = await workspace(
          rosterText({ language: "en", preset: "code" }).replaceAll("capacity: 1", "capacity: 9"),
        );
        const tasks = drawn.map(({ after, ...rest }, n) => [
          `t${n}`,
          { ...rest, after: after === null ? "none" : `t${after % drawn.length}` },
        ]);
        await hub.give(planOf(tasks.slice(0, cut)));
        const titles = await hub.open(opened);
        const { steps } = await hub.give(planOf(tasks));
        if (!steps) return;
        accepted++;
        titles.push(...(await hub.open()));
        expect(titles.toSorted()).toEqual(tasks.map(([heading]) => heading));
        for (const { heading, waitsFor } of steps) {
          const { attempts, stalls } = await hub.state.get("task", titles.indexOf(heading) + 1);
          expect([heading, attempts, stalls]).toEqual([heading, waitsFor.length > 0 ? 0 : 1, []]);
        }
      },
    ),
    { seed: 12, numRuns: 60 },
  );
  expect(accepted).toBeGreaterThan(8);
});
