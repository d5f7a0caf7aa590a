import type { Command } from "commander";
import { databaseHelp, withStore } from "../database/open.ts";

const repoHelp = "the hub, as owner/name (default: the only one)";

export function registerToken(program: Command): void {
  const token = program
    .command("token")
    .description("manage the agents' API tokens; the server may be running")
    .addHelpText("after", databaseHelp);
  token
    .command("create")
    .description("print a new token for one agent; it is not shown again")
    .argument("<agent>", "an id or name on the roster")
    .option("--repo <owner/hub>", repoHelp)
    .option("--work", "for paidan work: it may also read the repositories and deliver through the App")
    .action(async (agent: string, { repo, work }: { repo?: string; work?: boolean }) => {
      const { createToken } = await import("../tokens.ts");
      console.log(await withStore((store) => createToken(store, agent, repo, { work })));
    });
  token
    .command("list")
    .description("list tokens by id, without their secrets")
    .option("--repo <owner/hub>", "only this hub's")
    .option("--json", "print JSON")
    .action(async ({ repo, json }: { repo?: string; json?: boolean }) => {
      const { listTokens } = await import("../tokens.ts");
      const tokens = await withStore((store) => listTokens(store, repo));
      const lines = tokens.map((each) =>
        [each.id, each.hub, each.agent, each.createdAt, each.revokedAt ? "revoked" : "live", each.work ? "work" : ""]
          .join("  ")
          .trimEnd(),
      );
      console.log(json ? JSON.stringify({ tokens }) : lines.join("\n") || "No tokens.");
    });
  token
    .command("revoke")
    .description("revoke a token, or all of an agent's")
    .argument("<id-or-agent>", "an id from the list, the token itself, or an agent")
    .option("--repo <owner/hub>", repoHelp)
    .action(async (which: string, { repo }: { repo?: string }) => {
      const { revokeTokens } = await import("../tokens.ts");
      console.log(`Revoked ${(await withStore((store) => revokeTokens(store, which, repo))).join(", ")}.`);
    });
}
