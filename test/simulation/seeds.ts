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

/** The seeds from 1 to `last`, or those that PAIDAN_SEEDS names, as `17` or `101-200`. */
export function chosenSeeds(last) {
  const range = process.env.PAIDAN_SEEDS || `1-${last}`;
  const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(range) ?? [];
  if (!(Number(from) <= Number(to))) throw new Error(`PAIDAN_SEEDS is a seed or a range such as 1-20, not "${range}".`);
  return Array.from({ length: to - from + 1 }, (_, index) => Number(from) + index);
}

/** Fewer seeds can't be expected to meet every fault and every kill. */
const enoughSeeds = 25;

/** Plays 25 seeds, or 1,000 under `npm run simulate`. A long run has two halves, each with a file and so a core. */
export function testSeeds(half) {
  const all = chosenSeeds(import.meta.env.MODE === "simulate" ? 1000 : enoughSeeds);
  const middle = Math.max(enoughSeeds, Math.ceil(all.length / 2));
  const seeds = half === 0 ? all.slice(0, middle) : all.slice(middle);
  const met = new Set();

  test.for(seeds)("seed %i.", { timeout: 180_000 }, async (seed) => {
    const result = await simulate(seed);
    for (const each of [...result.killedAt, ...result.faults]) met.add(each);
  });

  test.runIf(seeds.length >= enoughSeeds)("the seeds met every fault, and a kill at every point", () => {
    expect([...killPoints, ...faults].filter((each) => !met.has(each))).toEqual([]);
  });
}
