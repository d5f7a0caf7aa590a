import { expect, test } from "vitest";
import { inspectTeam, takeTokenFrom } from "../../src/runner/team/members.ts";
import { parseTeam } from "../../src/runner/team/team-file.ts";

const clean = `agents:
  writer: { use: claude, maxTurns: 30, limits: { runTime: 90s } }
  007:
    use: command
    command: [./audit.sh, --level, 1.10]
    tokenEnv: AUDITOR_TOKEN
limits: { concurrency: 2, usdPerDay: 20 }
`;

function entriesOf(text: string): object[] {
  return parseTeam(text, "team.yml").entries.map(({ placeOf: _, ...entry }) => entry);
}

test("an agent's limits win over the team's, and those over the defaults", () => {
  const shared = { concurrency: 2, usdPerDay: 20, reworks: 3, turns: 6 };
  expect(entriesOf(clean)).toEqual([
    { agent: "writer", settings: { use: "claude", maxTurns: 30 }, limits: { ...shared, runTime: 90_000 } },
    {
      agent: "007",
      settings: { use: "command", command: ["./audit.sh", "--level", "1.10"] },
      tokenEnv: "AUDITOR_TOKEN",
      limits: { ...shared, runTime: 1_800_000 },
    },
  ]);
});

test("a file that was pasted from a chat reads the same", () => {
  const pasted = `\`\`\`yaml\n${clean.replace("claude", "Claude").replace("  writer", "\u00a0 writer")}\`\`\`\n`;
  expect(entriesOf(pasted.replaceAll("\n", "\r\n"))).toEqual(entriesOf(clean));
});

test("an entry knows the line of each key", () => {
  const auditor = parseTeam(clean, "team.yml").entries[1];
  expect([auditor?.placeOf(), auditor?.placeOf("tokenEnv")]).toEqual(["team.yml:3: 007", "team.yml:6: 007"]);
});

test.each([
  ["", /^team.yml:1: Expected agents:/],
  ["agents: {}", /^team.yml:1: agents: Expected at least one/],
  [clean.replace("use: command", "use: gemini"), /^team.yml:4: agents.007.use: .*command, claude/],
  [clean.replace("tokenEnv", "tokenenv"), /^team.yml:6: agents.007.tokenenv: No such key/],
  [clean.replace("90s", "90"), /^team.yml:2: agents.writer.limits.runTime: Expected a duration/],
  [clean.replace("concurrency: 2", "concurrency: 0"), /^team.yml:7: limits.concurrency: Expected a whole number/],
  [clean.replace("use: command", "use：command"), /^team.yml:4: .*full-width/],
  [clean.replace("  007", "  writer"), /^team.yml:3: Map keys must be unique/],
  [clean.replace("AUDITOR_TOKEN", "*token"), /^team.yml:6: No anchor/],
  [clean.replace("AUDITOR_TOKEN", "sk-paidan-0123"), /^team.yml:6: agents.007.tokenEnv: [^\d]*$/],
])("a fault is refused with its line: %#", (text, message) => {
  expect(() => parseTeam(text, "team.yml")).toThrow(message);
});

test("an agent whose name no shell variable can hold is told to name one", async () => {
  const team = parseTeam("agents:\n  写手: { use: command, command: [sh] }", "team.yml");
  const [candidate] = await inspectTeam(team, { PATH: process.env.PATH });
  takeTokenFrom({}, candidate);
  expect(candidate.problems).toMatchObject([{ message: expect.stringContaining("tokenEnv: ") }]);
});
