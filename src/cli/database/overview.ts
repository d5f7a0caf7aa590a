import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Shown } from "../../client/agent.ts";
import type { Terminal } from "../../client/terminal.ts";
import type { Workspace } from "../../protocol/model/workspace.ts";
import type { Store } from "../../store/store.ts";
import { onlyHub } from "./hubs.ts";
import { withStore } from "./open.ts";

export interface OverviewOptions {
  repo?: string;
  json?: boolean;
}

export const repoHelp = "read this hub from the server's database, with no token";

/**
 * True for the operator: `--repo` says so, or there is no token and the server's folder is here. DATABASE_URL alone does
 * not count, since an agent that has lost its token may have one for quite another database.
 */
export async function readsDatabase({ repo }: OverviewOptions, { env }: Terminal): Promise<boolean> {
  if (repo !== undefined) return true;
  if ((env.PAIDAN_TOKEN ?? env.BIFROST_TOKEN ?? env.DATABASE_URL) !== undefined) return false;
  const { dataFolder } = await import("../../server/settings.ts");
  return existsSync(join(dataFolder(env), "paidan.db"));
}

async function workspaceIn(store: Store, name: string | undefined): Promise<Workspace> {
  const named = name === undefined ? undefined : await store.repos.named(name.trim());
  const ids = name === undefined ? (await store.repos.list()).map(({ id }) => id) : named ? [named.workspace] : [];
  const found = await Promise.all(ids.map((id) => store.state(id).get("workspace", "")));
  return onlyHub(
    found.flatMap((workspace) => (workspace?.roster ? [workspace] : [])),
    name,
  );
}

export function showFromDatabase(
  { repo, json }: OverviewOptions,
  terminal: Terminal,
  read: (store: Store, workspace: Workspace) => Promise<Shown>,
): Promise<void> {
  return withStore(async (store) => {
    const shown = await read(store, await workspaceIn(store, repo));
    terminal.out(json ? JSON.stringify(shown.json) : shown.text);
  });
}

/** `paidan inbox` for the operator: what the board opens on. */
export async function showNeeds(options: OverviewOptions, terminal: Terminal): Promise<void> {
  const [{ needsOf }, { inboxText }] = await Promise.all([
    import("../../server/digest.ts"),
    import("../../render/digest.ts"),
  ]);
  await showFromDatabase(options, terminal, async (store, workspace) => {
    const needs = await needsOf(store, workspace, Date.now());
    return { json: { hub: workspace.hub.name, needs }, text: inboxText(workspace, needs, Date.now()) };
  });
}
