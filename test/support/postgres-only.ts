import { beforeEach } from "vitest";

// In the PostgreSQL tier: a file for both engines also has tests for neither, and its own tier has run those.
beforeEach(({ task, skip }) => {
  skip(!task.file.name.startsWith("test/postgres/") && !task.fullTestName.includes("on postgres"));
});
