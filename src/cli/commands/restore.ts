import type { Command } from "commander";
import { UsageError } from "../../server/usage-error.ts";
import { headOption, keyOption } from "../options.ts";

interface Options {
  repo: string;
  key?: string[];
  branch?: string;
  head?: string;
}

async function restore({ key = [], ...request }: Options): Promise<void> {
  const { repo } = request;
  if (!/^[\w.-]+\/[\w.-]+$/.test(repo)) throw new UsageError(`--repo takes owner/hub, not "${repo}".`);
  const [{ readSettings }, { openRuntime }, { readKeys }, { restoreWorkspace }] = await Promise.all([
    import("../../server/settings.ts"),
    import("../../server/runtime.ts"),
    import("../../ledger/keys.ts"),
    import("../database/restore.ts"),
  ]);
  const { store, github } = await openRuntime(readSettings(process.env, { poll: true }));
  try {
    const { branch, head, added } = await restoreWorkspace(store, github, {
      ...request,
      earlierKeys: await readKeys(key),
    });
    console.log(
      added === 0
        ? `The database already has all ${head.seq} events of ${repo}. Start the server, which compares its passes with GitHub.`
        : `Restored ${added} events of ${repo} from the branch ${branch}.\nHead: ${head.hash}\n` +
            "Start the server to go on. API tokens are not in the ledger: make new ones with paidan token create.",
    );
  } catch (error) {
    throw new UsageError((error as Error).message, { cause: error });
  } finally {
    await store.close();
  }
}

export function registerRestore(program: Command): void {
  program
    .command("restore")
    .description("rebuild a lost database from the ledger in a hub")
    .requiredOption("--repo <owner/hub>", "the hub")
    .option("--branch <name>", "the branch that holds the records (default: the one with the longest ledger)")
    .addOption(keyOption("an earlier public key of the App (PEM); may be repeated"))
    .addOption(headOption())
    .action(restore);
}
