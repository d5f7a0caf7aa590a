import { test } from "vitest";
import { chosenSeeds } from "../simulation/seeds.ts";
import { simulate } from "../simulation/simulate.ts";

// Under `npm run simulate`, enough seeds in a row for a kill at every point, five times over.
const seeds = import.meta.env.MODE === "simulate" || process.env.PAIDAN_SEEDS ? chosenSeeds(100) : [2, 13];

test.for(seeds)("seed %i on PostgreSQL", { timeout: 300_000 }, async (seed) => {
  await simulate(seed, { engine: "postgres" });
});
