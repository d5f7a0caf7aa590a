import { defineConfig } from "vitest/config";
import { tierOf } from "./test/support/tiers.ts";

// `--mode` names the tier. With no mode, any file but those in test/postgres can be run by its name.
export default defineConfig(({ mode }) => ({
  test: {
    ...tierOf(mode),
    // Most tests wait on sockets, so the default of one worker less than the cores would leave a small machine idle.
    maxWorkers: "100%",
    // Loading and warming the server's code anew for each file would take a sixth of the run.
    isolate: false,
    // The tests make many short-lived objects, and V8's default space for them is small.
    execArgv: ["--max-semi-space-size=64"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
}));
