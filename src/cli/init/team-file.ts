import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { agentsOf, needsTask, type Roster } from "../../protocol/identity/roster.ts";
import { findProgram } from "../../runner/adapters/command-line.ts";
import { UsageError } from "../../server/usage-error.ts";

/** The programs that need no setting but their own login, each with its entry. */
const entries = {
  claude: "{ use: claude }",
  codex: "{ use: codex }",
  qwen: "{ use: acp, command: [qwen, --acp] }",
  gemini: "{ use: acp, command: [gemini, --acp] }",
  kimi: "{ use: acp, command: [kimi, acp] }",
};
type ProgramName = keyof typeof entries;

/** With two programs or more, the last only verifies, so that no program signs its own work. */
function assign(roster: Roster, programs: ProgramName[]): string[] {
  const forWorkers = programs.length > 1 ? programs.slice(0, -1) : programs;
  let workers = 0;
  return agentsOf(roster)
    .filter(({ role }) => needsTask(role))
    .map(({ id, role }) => {
      const program = role === "verifier" ? programs.at(-1) : forWorkers[workers++ % forWorkers.length];
      const key = stringify(id.replaceAll("*", "1")).trim();
      return `  ${key}: ${program ? entries[program] : ""}`;
    });
}

export function teamFileText(roster: Roster, programs: ProgramName[]): string {
  return `# Which program works for which agent of the roster. It is read from this machine, so you need not commit it.
# Try it with: paidan work --team team.yml --check
version: 1
agents:
${assign(roster, programs).join("\n")}
  # Any other program, or any OpenAI-compatible server:
  # auditor: { use: command, command: [./audit.sh] }
  # checker: { use: model, baseUrl: "http://127.0.0.1:11434/v1", model: NAME, apiKeyEnv: MODEL_KEY }

# The controller has no entry, so the last signature waits for a person.
limits: { concurrency: 1, runTime: 30m, reworks: 3, tokensPerTask: 2000000, usdPerDay: 20 }
`;
}

/** Writes team.yml for the programs on PATH, unless there is one. Returns what to tell the user, if anything. */
export function writeTeamFile(folder: string, roster: Roster, env: NodeJS.ProcessEnv): string | undefined {
  const path = join(folder, "team.yml");
  if (existsSync(path) || !agentsOf(roster).some(({ role }) => needsTask(role))) return undefined;
  const known = Object.keys(entries) as ProgramName[];
  const found = known.filter((name) => findProgram(name, { folder, env }));
  if (found.length === 0) {
    return `To have paidan run the agents, install one of ${known.join(", ")} and run this again, or write a team.yml.`;
  }
  try {
    writeFileSync(path, teamFileText(roster, found), { flag: "wx" });
  } catch (error) {
    throw new UsageError(`Can't write ${path}: ${(error as Error).message}`);
  }
  return `Wrote ${path} for ${found.join(", ")}. Try it with: paidan work --team team.yml --check`;
}
