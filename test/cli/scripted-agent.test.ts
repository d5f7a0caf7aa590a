import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root, scratch } from "./run.ts";

test("the demo's editor mends the wrong name that a user's own checker let through", () => {
  const cwd = scratch();
  const job = { kind: "write", stage: "B-refine", language: "en", outputs: ["2.md"] };
  writeFileSync(join(cwd, "job.json"), JSON.stringify(job));
  writeFileSync(join(cwd, "2.md"), "Marta rowed.\n");
  const env = { PAIDAN_JOB: "job.json", PAIDAN_RESULT: "result.json" };
  execFileSync(process.execPath, [join(root, "dist/cli/demo/scripted-agent.js"), "editor"], { cwd, env });
  expect(readFileSync(join(cwd, "2.md"), "utf8")).toMatch(/^Mara rowed/);
});
