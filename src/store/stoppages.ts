import { createHash } from "node:crypto";
import type { Instant, Repo } from "../protocol/model/values.ts";
import type { Workspace } from "../protocol/model/workspace.ts";
import type { Need } from "../protocol/needs.ts";
import { workspaceNotes } from "./keys.ts";
import type { Store } from "./store.ts";

/** The workspace's repositories that the bot can't reach. */
export async function readUnreachable({ repos }: Store, { hub, content }: Workspace): Promise<Repo[]> {
  const unreachable: Repo[] = [];
  for (const repo of [hub, ...content]) if (!(await repos.get(repo.id))?.active) unreachable.push(repo);
  return unreachable;
}

async function needsOfUnreachable(store: Store, workspace: Workspace): Promise<Need[]> {
  const needs: Need[] = [];
  for (const repo of await readUnreachable(store, workspace)) {
    // Version 0.1 did not note the time.
    const since = (await store.notes.get(workspace.hub.id, workspaceNotes.outOfReach(repo.id))) ?? workspace.since ?? 0;
    needs.push({ kind: "unreachable", key: `unreachable:${repo.id}:${since}`, since, repo });
  }
  return needs;
}

/** Errors that differ only in their request, or in a number or a commit, have one cause. */
function keyOfCause(error: string): string {
  const gist = error.replace(/ \([A-Z]+ \/\S*\)$/, "").replace(/\w*\d\w*/g, "");
  return `parked:${createHash("sha256").update(gist).digest("hex").slice(0, 16)}`;
}

/** One need for each cause, since one lost permission parks every write that follows it. */
async function needsOfParked({ backlog, notes }: Store, { hub }: Workspace, now: Instant): Promise<Need[]> {
  const errors = await backlog.parkedByError(hub.id);
  if (errors.length === 0) return [];
  // A check or a card has no time of its own, but the sweep notes when it finds more work parked.
  const noted = await notes.get(hub.id, workspaceNotes.parked);
  const noticedAt = noted?.count ? noted.since : now;
  const needs = new Map<string, Need>();
  for (const { error, count, since = noticedAt } of errors) {
    const key = keyOfCause(error);
    const same = needs.get(key);
    const parked = { count: count + (same?.parked?.count ?? 0), cause: same?.parked?.cause ?? error };
    needs.set(key, { kind: "parked", key, since: Math.min(since, same?.since ?? now), repo: hub, parked });
  }
  return [...needs.values()];
}

/** What keeps the bot itself from working. The ledger knows nothing of it, and no task's clock would report it. */
export async function readStoppages(store: Store, workspace: Workspace, now: Instant): Promise<Need[]> {
  return [...(await needsOfUnreachable(store, workspace)), ...(await needsOfParked(store, workspace, now))];
}
