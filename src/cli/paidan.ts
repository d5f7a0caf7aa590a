#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { UsageError } from "../server/usage-error.ts";

/** In the order of the help. */
const commands = {
  setup: async () => (await import("./commands/setup.ts")).registerSetup,
  init: async () => (await import("./commands/init.ts")).registerInit,
  doctor: async () => (await import("./commands/doctor.ts")).registerDoctor,
  serve: async () => (await import("./commands/serve.ts")).registerServe,
  work: async () => (await import("./commands/work.ts")).registerWork,
  demo: async () => (await import("./commands/demo.ts")).registerDemo,
  sandbox: async () => (await import("./commands/sandbox.ts")).registerSandbox,
  parse: async () => (await import("./commands/parse.ts")).registerParse,
  board: async () => (await import("./commands/board.ts")).registerBoard,
  digest: async () => (await import("./commands/digest.ts")).registerDigest,
  notify: async () => (await import("./commands/notify.ts")).registerNotify,
  parked: async () => (await import("./commands/parked.ts")).registerParked,
  restore: async () => (await import("./commands/restore.ts")).registerRestore,
  migrate: async () => (await import("./commands/migrate.ts")).registerMigrate,
  verify: async () => (await import("./commands/verify.ts")).registerVerify,
  "public-key": async () => (await import("./commands/public-key.ts")).registerPublicKey,
  token: async () => (await import("./commands/token.ts")).registerToken,
  plan: async () => (await import("./commands/plan.ts")).registerPlan,
  // `inbox`, `ack`, `sign` and the rest of what an agent does.
  agent: async () => (await import("./commands/agent.ts")).registerAgentCommands,
  mcp: async () => (await import("./commands/mcp.ts")).registerMcp,
};

const { version, description } = createRequire(import.meta.url)("../../package.json");
const program = new Command("paidan").version(version).description(description);

// Only the command that is named is loaded. Help and suggestions need them all.
const named = Object.entries(commands).find(([name]) => name === process.argv[2] && name !== "agent");
for (const register of await Promise.all((named ? [named] : Object.entries(commands)).map(([, load]) => load()))) {
  register(program);
}

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(`paidan: ${error.message}`);
  process.exitCode = 1;
}
