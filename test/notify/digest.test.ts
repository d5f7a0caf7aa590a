import { Command } from "commander";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { registerAgentCommands } from "../../src/cli/commands/agent.ts";
import { registerDigest } from "../../src/cli/commands/digest.ts";
import { startOfDigest } from "../../src/text/since.ts";
import { scratch } from "../cli/run.ts";
import { fakeTerminal } from "../client/support.ts";
import { equip } from "../server/api/support.ts";
import { openTask, taskAt } from "../server/board/support.ts";
import { runnerFor } from "../server/work/support.ts";
import { engines } from "../support/database.ts";
import { startTeam } from "../support/team.ts";

async function run(env, ...words) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { terminal, seen } = fakeTerminal(env);
  const program = new Command("paidan");
  registerAgentCommands(program, terminal);
  registerDigest(program, terminal);
  await program.parseAsync(words, { from: "user" });
  const code = process.exitCode ?? 0;
  process.exitCode = undefined;
  return { ...seen, code };
}

describe.each(engines)("on %s", (engine) => {
  test("the digest and the inbox give the same from the database and through the API", async () => {
    const team = await startTeam({ engine });
    const [lead, writer] = [await equip(team, "lead"), await runnerFor(team, "writer")];
    const merged = await taskAt(team, "merged", "第一章", "chapters/01.md");
    const stalled = await openTask(team, "Map", "notes/map.md", { agent: "spare" });
    for (const _ of ["sent again", "stalled"]) await team.pass(301_000);
    const open = await openTask(team, "第二章", "chapters/02.md");
    const spent = { seconds: 90, tokens: 1500, usd: 0.25 };
    await writer.post("/runs", {
      task: open.number,
      stage: "A-draft",
      kind: "write",
      program: "claude",
      outcome: "finished",
      ...spent,
    });
    await team.stranger.push(team.hub, "intruder", { "chapters/02.md": "x" });
    const conflict = await team.stranger.openPull(team.hub, { head: "intruder", title: "Mine" });

    const { json: digest } = await writer.http("/digest");
    expect(digest).toMatchObject({
      merged: [{ task: merged.issue.number, title: "第一章" }],
      failed: [{ agent: "spare" }, { agent: "spare" }],
      spent: [{ agent: "writer", runs: 1, ...spent }],
      needs: [
        { kind: "stall", task: stalled.number },
        { kind: "lock-conflict", reference: `#${conflict.number}` },
      ],
    });
    expect((await writer.http("/digest?since=1m")).json).toMatchObject({
      merged: [],
      failed: { length: 1 },
      needs: digest.needs,
    });
    expect((await writer.http("/digest?since=soon")).status).toBe(400);

    const { needs, merged: mergedTasks, failed } = digest;
    const operator = (...words) => run(team.database.env, ...words, "--repo", "ACME/collab");
    expect(JSON.parse((await operator("digest", "--json")).out)).toMatchObject({
      needs,
      merged: mergedTasks,
      failed,
      spent: digest.spent,
    });
    expect(JSON.parse((await operator("inbox", "--json")).out).needs).toEqual(digest.needs);
    expect((await run(lead.env(), "digest", "--since", "7d")).out).toContain("Merged: 1\n- #1 第一章\n\nFailed: 2");
    const { out } = await lead.paidan("inbox");
    expect(out.match(/^#.*/gm)).toEqual([
      `#${stalled.number} A-draft: unstall (Map)`,
      `#${conflict.number}: lock-conflict`,
    ]);
    expect((await writer.http("/inbox")).json).not.toHaveProperty("needs");
  });
});

test.each([[{}], [{ PAIDAN_TOKEN: "" }], [{ DATABASE_URL: "of another program" }]])(
  "an agent with no token is told so, and no database is opened (%j)",
  async (env) => {
    expect(await run({ PAIDAN_DATA: scratch(), ...env }, "inbox")).toMatchObject({
      code: 3,
      warnings: expect.stringContaining("PAIDAN_TOKEN is not set"),
    });
  },
);

test.each([
  ["24h", "2026-03-09T12:00"],
  [" 2 Days ago", "2026-03-08T12:00"],
  ["１ｗ", "2026-03-03T12:00"],
  ["1h30m", "2026-03-10T10:30"],
  ["2026/03/01", "2026-03-01T00:00"],
  ["2026-03-01 09:00+08:00", "2026-03-01T01:00"],
  ["2026-03-01T09:00:00.000Z", "2026-03-01T09:00"],
  ...["7", "", "-1d", "soon", "2026-02-30", "2026-13-01", "2027-01-01"].map((typed) => [typed, undefined]),
])("since %j is %s", (typed, start) => {
  expect(startOfDigest(typed, Date.parse("2026-03-10T12:00Z"))).toBe(start && Date.parse(`${start}Z`));
});
