import { type Command, InvalidArgumentError } from "commander";
import { asAgent } from "../../client/agent.ts";
import { exitCodes, processTerminal, type Terminal } from "../../client/terminal.ts";
import { defaultSince, sinceForms, startOfDigest } from "../../text/since.ts";
import { type OverviewOptions, readsDatabase, repoHelp, showFromDatabase } from "../database/overview.ts";

const help = `
Example: paidan digest --since 7d

With PAIDAN_TOKEN, it asks the server at PAIDAN_URL. With none, it reads the server's database in PAIDAN_DATA;
for one in DATABASE_URL, add --repo.
Exit codes: 0 done; 1 not done; 2 wrong usage; 3 no token, or one that was refused; 4 server out of reach.`;

function startOf(typed: string): number {
  const start = startOfDigest(typed, Date.now());
  if (start === undefined) throw new InvalidArgumentError(`Expected ${sinceForms}.`);
  return start;
}

async function digest(options: OverviewOptions & { since?: number }, terminal: Terminal): Promise<void> {
  const since = options.since ?? startOf(defaultSince);
  if (await readsDatabase(options, terminal)) {
    const { digestOf } = await import("../../server/digest.ts");
    return showFromDatabase(options, terminal, async (store, workspace) => {
      const json = await digestOf(store, workspace, since, Date.now());
      return { json, text: json.text };
    });
  }
  process.exitCode = await asAgent(options, terminal, async (client) => {
    const json = await client.digest(new Date(since).toISOString());
    return { json, text: json.text };
  });
}

export function registerDigest(program: Command, terminal: Terminal = processTerminal): void {
  program
    .command("digest")
    .description("show what waits for a person, and what was merged, what failed and what was spent")
    .option("--since <when>", `a duration such as 7d, or a date or time (default: ${defaultSince})`, startOf)
    .option("--repo <owner/hub>", repoHelp)
    .option("--json", "print JSON")
    .addHelpText("after", help)
    .exitOverride((error) => process.exit(error.exitCode === 0 ? exitCodes.done : exitCodes.usage))
    .action((options) => digest(options, terminal));
}
