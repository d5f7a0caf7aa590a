import { type Command, Option } from "commander";
import { UsageError } from "../../server/usage-error.ts";
import type { Store } from "../../store/store.ts";
import { isoTime, oneLine } from "../../text/markdown.ts";
import { noRoster, onlyHub } from "../database/hubs.ts";
import { databaseHelp, withStore } from "../database/open.ts";

interface Options {
  repo?: string;
  url?: string;
  as?: string;
  for?: string;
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

async function agentIn(store: Store, hub: { id: number; name: string }, typed: string): Promise<string> {
  const roster = (await store.state(hub.id).get("workspace", ""))?.roster;
  if (!roster) throw noRoster(hub.name);
  const { agentNamed, agentsOf, isPattern } = await import("../../protocol/identity/roster.ts");
  const agent = agentNamed(roster, typed);
  if (agent && !isPattern(agent.id)) return agent.id;
  const ids = agentsOf(roster).map(({ id }) => id);
  throw new UsageError(`"${typed}" is not an agent of ${hub.name}. Its roster has: ${ids.join(", ")}.`);
}

async function create(store: Store, options: Options): Promise<void> {
  const hub = onlyHub(await hubsIn(store, options.repo), options.repo);
  const url = serverUrl(options.url);
  const { newBoardLink, newSignInLink } = await import("../../server/board/link.ts");
  const agent = options.as === undefined ? undefined : await agentIn(store, hub, options.as);
  const { id, link } =
    agent === undefined
      ? await newBoardLink(store, hub.id, url, Date.now(), oneLine(options.for ?? "", 100) || undefined)
      : await newSignInLink(store, hub.id, url, Date.now(), agent);
  const effect =
    agent === undefined
      ? `Whoever has this link can read the board of ${hub.name}.`
      : `This link works once, within 10 minutes. It signs a browser in to ${hub.name} as ${agent}, for 30 days.`;
  console.log(link);
  console.error(`${effect} To end that: paidan board --revoke ${id}`);
}

async function list(store: Store, { repo }: Options): Promise<void> {
  const names = new Map((await hubsIn(store, repo)).map(({ id, name }) => [id, name]));
  const links = (await store.boardLinks.list()).map((link) => ({
    ...link,
    whose: link.reader === undefined ? "read-only, for nobody named" : `read-only, for ${link.reader}`,
  }));
  const signIns = (await store.signIns.list(Date.now())).map((signIn) => ({
    ...signIn,
    whose: `${signIn.usedAt === undefined ? "can sign in" : "signed in"} as ${signIn.agent} until ${isoTime(signIn.expiresAt)}`,
  }));
  const lines = [...links, ...signIns]
    .filter(({ workspace }) => names.has(workspace))
    .map(({ id, workspace, createdAt, whose }) =>
      [id, names.get(workspace), new Date(createdAt).toISOString(), whose].join("  "),
    );
  console.log(lines.join("\n") || "No links.");
}

async function revoke({ boardLinks, signIns }: Store, typed: string): Promise<void> {
  const token = /pd[bi]_\w+/.exec(typed)?.[0];
  const id = token === undefined ? typed.trim() : ((await boardLinks.find(token))?.id ?? signIns.idOf(token));
  if (!(await boardLinks.revoke(id)) && !(await signIns.revoke(id))) {
    throw new UsageError("No link matches that. See paidan board --list.");
  }
  console.log(`Revoked ${id}.`);
}

export function registerBoard(program: Command): void {
  program
    .command("board")
    .description("print a new link to a hub's web board; the server may be running")
    .option("--repo <owner/hub>", "the hub (default: the only one)")
    .option("--url <url>", "where readers reach the server (default: PAIDAN_URL, or else HOST and PORT)")
    .addOption(
      new Option(
        "--as <agent>",
        "make a link that signs one browser in as this agent (default: a read-only link)",
      ).conflicts(["for", "list", "revoke"]),
    )
    .addOption(new Option("--for <name>", "note whose read-only link this is").conflicts(["list", "revoke"]))
    .option("--list", "list the links and whose each is, without their secrets")
    .addOption(new Option("--revoke <id-or-link>", "end a link, and sign out whoever used it").conflicts("list"))
    .addHelpText("after", databaseHelp)
    .action(async (options: Options) => {
      await withStore((store) => {
        if (options.revoke !== undefined) return revoke(store, options.revoke);
        return options.list ? list(store, options) : create(store, options);
      });
    });
}
