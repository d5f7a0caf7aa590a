import type { Command } from "commander";

type Tokens = typeof import("../tokens.ts");

function load(): Promise<Tokens> {
  return import("../tokens.ts");
}

const repoHelp = "the hub, as owner/name (default: the only one)";

export function registerToken(program: Command): void {
  const token = program
    .command("token")
    .description("manage the agents' API tokens; the server may be running")
    .addHelpText("after", "\nRun it with the server's PAIDAN_DATA or DATABASE_URL. Exit codes: 0 done; 1 not done.");
  token
    .command("create")
    .description("print a new token for one agent; it is not shown again")
    .argument("<agent>", "an id or name on the roster")
    .option("--repo <owner/hub>", repoHelp)
    .action(async (agent: string, { repo }: { repo?: string }) => {
      const { withStore, createToken } = await load();
      console.log(await withStore((store) => createToken(store, agent, repo)));
    });
  token
    .command("list")
    .description("list tokens by id, without their secrets")
    .option("--repo <owner/hub>", "only this hub's")
    .option("--json", "print JSON")
    .action(async ({ repo, json }: { repo?: string; json?: boolean }) => {
      const { withStore, listTokens } = await load();
      const tokens = await withStore((store) => listTokens(store, repo));
      const lines = tokens.map((each) =>
        [each.id, each.hub, each.agent, each.createdAt, each.revokedAt ? "revoked" : "live"].join("  "),
      );
      console.log(json ? JSON.stringify({ tokens }) : lines.join("\n") || "No tokens.");
    });
  token
    .command("revoke")
    .description("revoke a token, or all of an agent's")
    .argument("<id-or-agent>", "an id from the list, the token itself, or an agent")
    .option("--repo <owner/hub>", repoHelp)
    .action(async (which: string, { repo }: { repo?: string }) => {
      const { withStore, revokeTokens } = await load();
      console.log(`Revoked ${(await withStore((store) => revokeTokens(store, which, repo))).join(", ")}.`);
    });
}
