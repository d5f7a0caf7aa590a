import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const folder = join(import.meta.dirname, "..");
const everything = ["test/**/*.test.ts"];

/** The slow tiers. Each has an npm script `test:NAME`, and `npm test` runs every file that none of them has. */
const slow = {
  seeds: ["test/simulation/seeds*.test.ts"],
  postgres: ["test/postgres/**/*.test.ts"],
  browser: ["test/browser/**/*.test.ts"],
  package: ["test/package/**/*.test.ts"],
  e2e: ["test/e2e/**/*.test.ts", "test/client/programs.test.ts", "test/simulation/sigkill.test.ts"],
};

/** The files that run on SQLite in their own tier, and again on PostgreSQL. */
function forBothEngines() {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".test.ts") && /\(engines\)/.test(readFileSync(join(folder, name), "utf8")))
    .map((name) => `test/${name}`);
}

/** Vitest's settings for a tier. */
export function tierOf(mode: string) {
  if (mode === "quick") return { include: everything, exclude: Object.values(slow).flat() };
  if (mode === "postgres")
    return { include: [...slow.postgres, ...forBothEngines()], globalSetup: ["test/support/postgres-setup.ts"] };
  if (mode in slow) return { include: slow[mode] };
  return { include: everything, exclude: process.env.PAIDAN_TEST_DATABASE_URL ? [] : slow.postgres };
}
