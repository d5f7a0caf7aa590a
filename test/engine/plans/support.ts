import { createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { expect } from "vitest";
import { registerPlan } from "../../../src/cli/commands/plan.ts";
import { verifyLedger } from "../../../src/ledger/verify.ts";
import { fakeTerminal } from "../../client/support.ts";
import { equip } from "../../server/api/support.ts";
import { startTeam } from "../../support/team.ts";

export function fixture(name: string): string {
  return readFileSync(new URL(`../../fixtures/plans/${name}`, import.meta.url), "utf8");
}

export function section(heading: string, output: string, more = ""): string {
  return `## ${heading}\ndispatch: auto\ntask: Write ${heading}\noutput: ${output}\n${more}\n`;
}

/** A team whose controller has a token. `give` runs `paidan plan` with the text on standard input. */
export async function teamWithPlans(options = {}) {
  const team = await startTeam({ config: fixture("code-job.yml"), ...options });
  const controller = await equip(team, "lead");
  async function paidanPlan(words: string[], input = "", env = controller.env()) {
    await team.pass(1000);
    const { terminal, seen } = fakeTerminal(env, input);
    const program = new Command("paidan");
    registerPlan(program, terminal);
    await program.parseAsync(["plan", ...words], { from: "user" });
    const code = process.exitCode;
    process.exitCode = undefined;
    await team.settle();
    return { ...seen, code, json: words.includes("--json") ? JSON.parse(seen.out) : undefined };
  }
  const issues = () => team.hub.issues;
  return Object.assign(team, {
    controller,
    paidanPlan,
    give: (text: string, ...flags: string[]) => paidanPlan(["-", ...flags], text),
    issues,
    titles: () => issues().map(({ title }) => title),
    issue: (title: string) => issues().find((each) => each.title === title),
  });
}

/** The ledger in the hub must verify, and replay to the state that the server holds. */
export async function expectReplay(team): Promise<void> {
  await team.pass(600_000);
  const paths = team.hub.paths().filter((path) => path.startsWith(".paidan/ledger/"));
  const segments = paths.map((path) => ({ path, text: team.hub.read(path) }));
  const verified = await verifyLedger(segments, { keys: [createPublicKey(team.sandbox.env.PRIVATE_KEY)] });
  expect(verified.fault).toBeUndefined();
  const replayed = verified.state.entries().filter(({ kind }) => ["planned", "coordination"].includes(kind));
  expect(replayed.length).toBeGreaterThan(0);
  for (const { kind, key, document } of replayed)
    expect(await team.store.state(team.hub.id).get(kind, key)).toEqual(document);
}
