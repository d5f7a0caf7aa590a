import { deepStrictEqual as equal } from "node:assert/strict";
import fc from "fast-check";
import { expect, test } from "vitest";
import { eventSchema } from "../../src/protocol/model/events.ts";
import { dispatchTo, runTo } from "./histories.ts";
import { histories, play } from "./moves.ts";
import { checkHolders, checkNothingSilent, checkPasses } from "./oracles.ts";
import { hub, World } from "./world.ts";

// For a longer search: PAIDAN_TEST_RUNS=2000 PAIDAN_TEST_SEED=7 npx vitest run test/protocol/properties
const numRuns = Number(process.env.PAIDAN_TEST_RUNS ?? 25);
const options = { numRuns, seed: Number(process.env.PAIDAN_TEST_SEED ?? 1), endOnFailure: true };
const timeout = 60_000 + numRuns * 2000;

const plain = (value) => JSON.parse(JSON.stringify(value));
const unfinished = (world) => world.all("task").filter(({ phase }) => phase === "open" || phase === "done");

function checkReplay(world) {
  const folded = world.state.entries().filter(({ kind }) => !["pull", "branch"].includes(kind));
  const byKey = (entries) =>
    plain(Object.fromEntries(entries.map(({ kind, key, document }) => [kind + key, document])));
  equal(byKey(world.replayed.entries()), byKey(folded));
  for (const event of plain(world.events)) equal(eventSchema.parse(event), event);
}

/** Plays a move. If that is one request and it is refused, no task and no grant may change, but for an objection. */
async function playChecked(world, move) {
  const isAbreast = world.all("pull").every(({ number, head }) => head === world.head(number));
  const tasks = () => world.all("task").map((task) => (move.kind === "reject" ? { ...task, objections: [] } : task));
  const standing = () => [...tasks(), ...world.all("grants")];
  const [before, failures] = [standing(), world.all("failure")];
  const answer = await play(world, move);
  const isRefused = move.kind !== "cooperate" && typeof answer === "string" && answer !== "ok";
  if (isRefused && isAbreast) equal(standing(), before);
  equal(world.all("failure").slice(0, failures.length), failures, "a failure line went");
  return isRefused;
}

test("whatever anyone does, passes are earned, each path has one holder, and the ledger replays", {
  timeout,
}, async () => {
  const seen = { refusals: 0, Merged: 0, HandedOver: 0, Rejected: 0, InputsAwaited: 0, done: 0 };
  const holds = fc.asyncProperty(histories, async ({ roster, moves }) => {
    const world = await World.create(roster);
    for (const move of moves) {
      if (await playChecked(world, move)) seen.refusals++;
      checkPasses(world);
      checkHolders(world);
      checkNothingSilent(world);
    }
    checkReplay(world);
    for (const { type, stage } of world.events) {
      if (type in seen) seen[type]++;
      if (type === "StageCompleted" && stage === "D-sign") seen.done++;
    }
  });
  await fc.assert(holds, options);
  // The histories must get far enough for the checks to mean something.
  expect(seen.done).toBeGreaterThan(numRuns);
  for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(numRuns / 5);
});

/** Starts the task again on a file of its own, in a clean pull request. */
async function rescue(world, on) {
  const file = `rescued-${on}.md`;
  await world.issue("lead", "reopened", on);
  for (const _ of world.task(on).objections ?? []) await world.must("lead", "/withdraw", { on });
  if (world.task(on).stages["A-draft"].attempt?.lock) await world.must("lead", "/unlock A", { on });
  const orders = [
    dispatchTo("writer", file, { stage: "A" }),
    dispatchTo("editor", file, { stage: "B" }),
    dispatchTo("auditor", [], { stage: "C" }),
  ];
  await world.must("lead", orders, { on });
  const repository = world.repos[hub.id];
  const head = repository.commit(repository.tips.get("main"), { [file]: "text" });
  const pull = await world.open("writer", {}, { task: on, head });
  await runTo(world, "done", on);
  equal(world.gate(pull), "success");
  await world.merge(pull);
}

test("from wherever it has got to, the controller can finish a task, or cancel it", { timeout }, async () => {
  const endings = [];
  const holds = fc.asyncProperty(histories, fc.nat(120), fc.boolean(), async ({ roster, moves }, length, finishes) => {
    const world = await World.create(roster);
    for (const move of moves.slice(0, length)) await play(world, move);
    for (const { number } of unfinished(world)) {
      await (finishes ? rescue(world, number) : world.must("lead", "/cancel", { on: number }));
      endings.push(world.task(number).phase);
      checkHolders(world);
    }
    equal(unfinished(world), []);
  });
  await fc.assert(holds, options);
  expect(new Set(endings)).toEqual(new Set(["merged", "cancelled"]));
});
