import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const folder = join(import.meta.dirname, "..");
const everything = ["test/**/*.test.ts"];

/** The slow tiers. Each has an npm script `test:NAME`, and `npm test` runs every file that none of them has. */
const slow = {
  seeds: ["test/simulation/!(sigkill).test.ts"],
  // The whole server against a GitHub that lags, fails or limits it, on clocks that run out or jump, and under floods.
  faults: [
    "test/engine/intake/repositories.test.ts",
    "test/engine/decide/{gate,dismissed-reviews,diff-comments}.test.ts",
    "test/engine/persist/replies.test.ts",
    "test/protocol/gate/{big-tasks,old-signatures}.test.ts",
    "test/github/**/*.test.ts",
    "test/engine/schedule/**/*.test.ts",
    "test/engine/lag-races.test.ts",
    "test/engine/plans/*.test.ts",
    "test/notify/{notifier,stoppages}.test.ts",
    "test/engine/merge/*.test.ts",
    "test/{publish,server}/**/github-faults.test.ts",
    "test/server/work/{deliveries,limits,materials}.test.ts",
  ],
  postgres: ["test/postgres/**/*.test.ts"],
  browser: ["test/browser/**/*.test.ts"],
  package: ["test/package/**/*.test.ts"],
  // Claude Code, Codex and Qwen Code themselves, against a scripted model.
  agents: ["test/agents/**/*.test.ts"],
  // The built programs, as real processes on the real clock.
  e2e: [
    "test/{e2e,cli,action}/**/*.test.ts",
    "test/client/programs.test.ts",
    "test/runner/adapters/{acp,process}.test.ts",
    "test/server/webhooks.test.ts",
    "test/simulation/sigkill.test.ts",
  ],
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
  if (mode === "postgres") {
    return {
      include: [...slow.postgres, ...forBothEngines()],
      globalSetup: ["test/support/postgres-setup.ts"],
      setupFiles: ["test/support/postgres-only.ts"],
    };
  }
  if (mode === "agents") return { include: slow.agents, globalSetup: ["test/agents/install.ts"] };
  if (mode in slow) return { include: slow[mode] };
  return {
    include: everything,
    exclude: [...slow.agents, ...(process.env.PAIDAN_TEST_DATABASE_URL ? [] : slow.postgres)],
  };
}
