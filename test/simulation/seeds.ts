import { expect, test } from "vitest";
import { killPoints } from "./bot.ts";
import { simulate } from "./simulate.ts";

const faults = [
  "dropped webhook",
  "repeated webhook",
  "reordered webhook",
  "delayed webhook",
  "502 on a read",
  "502 before a write",
  "502 after a write",
  "lost answer",
  "rate limit",
];

/** One half of the seeds: of 50, or of 1,000 under `npm run simulate`. Each half has a file, and so a core, of its own. */
export function testSeeds(half) {
  const count = import.meta.env.MODE === "simulate" ? 500 : 25;
  const seeds = Array.from({ length: count }, (_, index) => half * count + index + 1);
  const met = new Set();

  test.for(seeds)("seed %i.", { timeout: 180_000 }, async (seed) => {
    const result = await simulate(seed);
    for (const each of [...result.killedAt, ...result.faults]) met.add(each);
  });

  test("the seeds met every fault, and a kill at every point", () => {
    expect([...killPoints, ...faults].filter((each) => !met.has(each))).toEqual([]);
  });
}
