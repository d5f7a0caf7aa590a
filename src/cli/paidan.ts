#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { registerBoard } from "./commands/board.ts";
import { registerDemo } from "./commands/demo.ts";
import { registerParked } from "./commands/parked.ts";
import { registerParse } from "./commands/parse.ts";
import { registerRestore } from "./commands/restore.ts";
import { registerServe } from "./commands/serve.ts";
import { registerVerify } from "./commands/verify.ts";
import { UsageError } from "./errors.ts";

const { version, description } = createRequire(import.meta.url)("../../package.json");
const program = new Command("paidan").version(version).description(description);

registerServe(program);
registerDemo(program);
registerParse(program);
registerBoard(program);
registerParked(program);
registerRestore(program);
registerVerify(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(`paidan: ${error.message}`);
  process.exitCode = 1;
}
