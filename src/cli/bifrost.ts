#!/usr/bin/env node
import { runBifrost } from "../client/bifrost/command.ts";
import { processTerminal } from "../client/terminal.ts";

process.exitCode = await runBifrost(process.argv.slice(2), processTerminal);
