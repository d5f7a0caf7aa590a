import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These need PostgreSQL. Without it, postgres-notice.ts says that they were left out.
    exclude: process.env.PAIDAN_TEST_DATABASE_URL ? [] : ["test/postgres/**"],
    globalSetup: ["test/support/postgres-notice.ts", "test/support/programs.ts"],
    // Most tests wait on sockets, so the default of one worker less than the cores would leave a small machine idle.
    maxWorkers: "100%",
    // Loading and warming the server's code anew for each file would take a sixth of the run.
    isolate: false,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
