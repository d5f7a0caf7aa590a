import type { Command } from "commander";
import { UsageError } from "../../server/usage-error.ts";
import type { Store } from "../../store/store.ts";
import { oneLine } from "../../text/markdown.ts";
import { repoNames } from "../database/hubs.ts";
import { databaseHelp, withStore } from "../database/open.ts";

interface Options {
  repo?: string;
  retry?: boolean;
  json?: boolean;
}

async function run(store: Store, { repo, retry = false, json }: Options): Promise<void> {
  const names = await repoNames(store);
  const only = repo === undefined ? undefined : await store.repos.named(repo.trim());
  const found = await store.backlog.parked({ workspace: only?.workspace });
  // With the wrong database, "nothing is parked" would be a false comfort.
  if (repo === undefined ? names.size + found.length === 0 : !only) {
    throw new UsageError(
      `This database knows no repository${repo === undefined ? "" : ` named ${repo}`}. Use the server's PAIDAN_DATA or DATABASE_URL.`,
    );
  }
  // The server keeps GitHub's time, which this machine's clock may be far from.
  const now = await store.clocks.lastBeat();
  for (const workspace of new Set(retry ? found.map((each) => each.workspace) : [])) {
    await store.transaction(({ backlog }) => backlog.retry(workspace, now));
  }
  const parked = found.map(({ workspace, ...work }) => ({
    hub: names.get(workspace) ?? `${workspace || "server"}`,
    ...work,
  }));
  if (json) return console.log(JSON.stringify({ parked, retried: retry }));
  if (parked.length === 0) return console.log("Nothing is parked.");
  for (const { hub, source, key, error } of parked) console.log([hub, source, oneLine(key), oneLine(error)].join("  "));
  console.log(
    retry
      ? `\nHanded ${parked.length} back to the server. What fails again is parked again: look with paidan parked.`
      : `\nMend the cause, then run: paidan parked --retry${only ? ` --repo ${only.name}` : ""}`,
  );
}

export function registerParked(program: Command): void {
  program
    .command("parked")
    .description("list the work that the server gave up on, or have it try again; the server may be running")
    .option("--repo <owner/hub>", "only this hub's")
    .option("--retry", "make it due again")
    .option("--json", "print JSON")
    .addHelpText("after", databaseHelp)
    .action((options: Options) => withStore((store) => run(store, options)));
}
