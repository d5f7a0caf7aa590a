import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/postgres-notice.ts", "test/board/chromium.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
