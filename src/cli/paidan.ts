#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { UsageError } from "../server/usage-error.ts";
import { registerAgentCommands } from "./commands/agent.ts";
import { registerBoard } from "./commands/board.ts";
import { registerDemo } from "./commands/demo.ts";
import { registerDigest } from "./commands/digest.ts";
import { registerDoctor } from "./commands/doctor.ts";
import { registerInit } from "./commands/init.ts";
import { registerMcp } from "./commands/mcp.ts";
import { registerMigrate } from "./commands/migrate.ts";
import { registerNotify } from "./commands/notify.ts";
import { registerParked } from "./commands/parked.ts";
import { registerParse } from "./commands/parse.ts";
import { registerPlan } from "./commands/plan.ts";
import { registerPublicKey } from "./commands/public-key.ts";
import { registerRestore } from "./commands/restore.ts";
import { registerSandbox } from "./commands/sandbox.ts";
import { registerServe } from "./commands/serve.ts";
import { registerSetup } from "./commands/setup.ts";
import { registerToken } from "./commands/token.ts";
import { registerVerify } from "./commands/verify.ts";
import { registerWork } from "./commands/work.ts";

const { version, description } = createRequire(import.meta.url)("../../package.json");
const program = new Command("paidan").version(version).description(description);

registerSetup(program);
registerInit(program);
registerDoctor(program);
registerServe(program);
registerWork(program);
registerDemo(program);
registerSandbox(program);
registerParse(program);
registerBoard(program);
registerDigest(program);
registerNotify(program);
registerParked(program);
registerRestore(program);
registerMigrate(program);
registerVerify(program);
registerPublicKey(program);
registerToken(program);
registerPlan(program);
registerAgentCommands(program);
registerMcp(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(`paidan: ${error.message}`);
  process.exitCode = 1;
}
