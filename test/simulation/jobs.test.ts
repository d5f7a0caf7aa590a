import { expect, test } from "vitest";
import { jobKillPoints } from "./bot.ts";
import { earlyStart, lackOfGroundsToMerge, overworked } from "./job-oracle.ts";
import { chosenSeeds } from "./seeds.ts";
import { simulateJob } from "./simulate-job.ts";

const seeds = chosenSeeds(import.meta.env.MODE === "simulate" ? 200 : 8);
const met = new Set();

test.for(seeds)("a plan, with seed %i.", { timeout: 180_000 }, async (seed) => {
  for (const point of (await simulateJob(seed)).killedAt) met.add(point);
});

test.runIf(seeds.length >= 8)("the plans met a kill on either side of an issue's opening, and of a merge", () => {
  expect(jobKillPoints.filter((point) => !met.has(point))).toEqual([]);
});

test("the oracle objects to a merge without grounds, an early start and a second stage in hand", () => {
  const passed = ["success", "sign", "lock"].map((kind) => ({ kind, stage: "D-sign", commit: "c" }));
  const lack = (acts, commit = "c") => lackOfGroundsToMerge({ acts, stages: ["D-sign"] }, commit, () => true);
  expect([lack(passed), lack(passed, "d"), lack(passed.slice(1)), lack([...passed, { kind: "reject" }])]).toEqual([
    undefined,
    "there is no sign of D-sign",
    "its CI is not green",
    "there is no sign of D-sign",
  ]);
  const issue = { comments: [{ body: "@w Task #2: w must acknowledge A-draft." }] };
  expect(
    earlyStart([
      { heading: "a", after: [] },
      { heading: "b", after: ["a"], issue },
    ]),
  ).toMatch("b started before a");
  const acts = [{ kind: "ack", stage: "A-draft", agent: "w" }];
  expect(overworked([{ acts }, { acts }])).toMatch("two stages");
});
