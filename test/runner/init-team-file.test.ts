import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeTeamFile } from "../../src/cli/init/team-file.ts";
import { rosterSchema } from "../../src/protocol/identity/roster.ts";
import { readTeam } from "../../src/runner/team/team-file.ts";
import { put, workplace } from "./adapters/support.ts";

const roster = rosterSchema.parse({
  agents: {
    lead: { role: "controller", github: "lead" },
    写手: { role: "worker" },
    "007": { role: "worker" },
    "checker-*": { role: "verifier" },
  },
});

function withPrograms(...programs: string[]) {
  const { folder } = workplace();
  for (const program of programs) put(join(folder, "bin", program), "", 0o755);
  return { path: join(folder, "team.yml"), write: () => writeTeamFile(folder, roster, { PATH: join(folder, "bin") }) };
}

test.each([
  [["codex"], ["codex", "codex", "codex"]],
  [
    ["claude", "codex"],
    ["claude", "claude", "codex"],
  ],
  [
    ["claude", "codex", "qwen"],
    ["claude", "codex", "acp"],
  ],
])("with %j on PATH, the runner reads the team file that init writes", async (programs, adapters) => {
  const { path, write } = withPrograms(...programs);
  expect(write()).toContain(`Wrote ${path} for ${programs.join(", ")}.`);
  const { entries } = await readTeam(path);
  expect(entries.map(({ agent }) => agent)).toEqual(["写手", "007", "checker-1"]);
  expect(entries.map(({ settings }) => settings.use)).toEqual(adapters);
});

test("a team file that is there stays", () => {
  const { path, write } = withPrograms("claude");
  put(path, "mine");
  expect(write()).toBeUndefined();
  expect(readFileSync(path, "utf8")).toBe("mine");
});

test("with no program on PATH, it writes nothing and says what to install", () => {
  const { path, write } = withPrograms();
  expect(write()).toContain("install one of claude, codex");
  expect(existsSync(path)).toBe(false);
});
