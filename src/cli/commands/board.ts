import { type Command, Option } from "commander";
import { UsageError } from "../../server/usage-error.ts";
import type { Store } from "../../store/store.ts";
import { noRoster, onlyHub } from "../database/hubs.ts";
import { databaseHelp, withStore } from "../database/open.ts";

interface Options {
  repo?: string;
  url?: string;
  list?: boolean;
  revoke?: string;
}

/** PAIDAN_URL is where agents reach the server, so people can too. */
function serverUrl(given: string | undefined): string {
  const { PAIDAN_URL, HOST, PORT } = process.env;
  const host = (HOST?.trim() || "127.0.0.1").replace(/^(0\.0\.0\.0|::)$/, "127.0.0.1");
  const own = `http://${host.includes(":") ? `[${host}]` : host}:${PORT?.trim() || 8765}`;
  const url = given?.trim() || PAIDAN_URL?.trim() || own;
  if (URL.canParse(url) && /^https?:\/\/[^/]+\/*$/i.test(url)) return url;
  throw new UsageError(
    `"${url}" is not a server's address with no path. Give one, as in --url https://paidan.example.com.`,
  );
}

/** A content repository stands for its hub. */
async function hubsIn(store: Store, name: string | undefined): Promise<{ id: number; name: string }[]> {
  const hubs = [];
  const only = name === undefined ? undefined : await store.repos.named(name.trim());
  for (const repo of name === undefined ? await store.repos.list() : only ? [only] : []) {
    const workspace = await store.state(only?.workspace ?? repo.id).get("workspace", "");
    if (workspace) hubs.push(workspace.hub);
  }
  if (hubs.length > 0) return hubs;
  throw noRoster(name);
}

async function create(store: Store, { repo, url }: Options): Promise<void> {
  const hub = onlyHub(await hubsIn(store, repo), repo);
  const { newBoardLink } = await import("../../server/board/link.ts");
  const { id, link } = await newBoardLink(store, hub.id, serverUrl(url), Date.now());
  console.log(link);
  console.error(`Whoever has this link can read the board of ${hub.name}. To end that: paidan board --revoke ${id}`);
}

async function list(store: Store, { repo }: Options): Promise<void> {
  const names = new Map((await hubsIn(store, repo)).map(({ id, name }) => [id, name]));
  const lines = (await store.boardLinks.list())
    .filter(({ workspace }) => names.has(workspace))
    .map(({ id, workspace, createdAt }) => [id, names.get(workspace), new Date(createdAt).toISOString()].join("  "));
  console.log(lines.join("\n") || "No links.");
}

async function revoke(store: Store, typed: string): Promise<void> {
  const token = /pdb_\w+/.exec(typed)?.[0];
  const id = token === undefined ? typed.trim() : (await store.boardLinks.find(token))?.id;
  if (id === undefined || !(await store.boardLinks.revoke(id))) {
    throw new UsageError("No link matches that. See paidan board --list.");
  }
  console.log(`Revoked ${id}.`);
}

export function registerBoard(program: Command): void {
  program
    .command("board")
    .description("print a new link to a hub's read-only web board; the server may be running")
    .option("--repo <owner/hub>", "the hub (default: the only one)")
    .option("--url <url>", "where readers reach the server (default: PAIDAN_URL, or else HOST and PORT)")
    .option("--list", "list the links by id, without their secrets")
    .addOption(new Option("--revoke <id-or-link>", "end a link, and sign out whoever used it").conflicts("list"))
    .addHelpText("after", databaseHelp)
    .action(async (options: Options) => {
      await withStore((store) => {
        if (options.revoke !== undefined) return revoke(store, options.revoke);
        return options.list ? list(store, options) : create(store, options);
      });
    });
}
