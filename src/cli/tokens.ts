import { randomBytes } from "node:crypto";
import { formatToken, labelOf } from "../api/basics.ts";
import { agentNamed, type Roster, sameName } from "../protocol/identity/roster.ts";
import { UsageError } from "../server/usage-error.ts";
import type { Store } from "../store/store.ts";
import { onlyHub, repoNames } from "./database/hubs.ts";

export interface ListedToken {
  id: string;
  hub: string;
  agent: string;
  createdAt: string;
  revokedAt?: string;
  work?: true;
}

async function hubNamed(store: Store, name: string | undefined): Promise<{ id: number; roster: Roster }> {
  const hubs = [];
  for (const repo of await store.repos.list()) {
    if (name !== undefined && !sameName(repo.name, name)) continue;
    const workspace = await store.state(repo.workspace).get("workspace", "");
    if (name !== undefined && workspace && repo.workspace !== repo.id) {
      throw new UsageError(`${repo.name} is a content repository. Use --repo ${workspace.hub.name}.`);
    }
    if (workspace?.roster && repo.workspace === repo.id && repo.active)
      hubs.push({ id: repo.id, roster: workspace.roster });
  }
  return onlyHub(hubs, name);
}

export function createToken(store: Store, typed: string, repo?: string, { work = false } = {}): Promise<string> {
  return store.transaction(async (inside) => {
    // Or a token made just as its agent leaves the roster would escape being revoked.
    await inside.repos.lock((await hubNamed(inside, repo)).id);
    const { id: workspace, roster } = await hubNamed(inside, repo);
    const agent = agentNamed(roster, typed)?.id;
    if (agent === undefined) {
      throw new UsageError(
        `"${typed}" is not on the roster, which has: ${Object.keys(roster.agents).slice(0, 20).join(", ")}. For a pattern, give one agent's whole id.`,
      );
    }
    const token = formatToken({ workspace, agent }, randomBytes(20).toString("hex"));
    await inside.tokens.add(workspace, agent, token, Date.now(), work);
    return token;
  });
}

export async function listTokens(store: Store, repo?: string): Promise<ListedToken[]> {
  const names = await repoNames(store);
  const tokens = await store.tokens.list(repo === undefined ? undefined : (await hubNamed(store, repo)).id);
  return tokens.map(({ id, workspace, agent, createdAt, revokedAt, work }) => ({
    id,
    hub: names.get(workspace) ?? `${workspace}`,
    agent,
    createdAt: new Date(createdAt).toISOString(),
    revokedAt: revokedAt === null ? undefined : new Date(revokedAt).toISOString(),
    work: work ? true : undefined,
  }));
}

/** Returns the ids of the tokens that it revoked. */
export async function revokeTokens(store: Store, which: string, repo?: string): Promise<string[]> {
  const live = (await store.tokens.list()).filter(({ revokedAt }) => revokedAt === null);
  const id = (await store.tokens.live(which))?.id ?? which;
  let doomed = live.filter((token) => token.id === id);
  if (doomed.length === 0 && !labelOf(which)) {
    const hub = await hubNamed(store, repo);
    const agent = agentNamed(hub.roster, which)?.id;
    doomed = live.filter((token) => token.workspace === hub.id && sameName(token.agent, agent));
  }
  if (doomed.length === 0) throw new UsageError("No live token matches that. See paidan token list.");
  for (const token of doomed) await store.tokens.revoke(token.id, Date.now());
  return doomed.map((token) => token.id);
}
