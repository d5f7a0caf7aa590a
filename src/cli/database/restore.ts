import { createPublicKey, type KeyObject } from "node:crypto";
import { parseDocument } from "yaml";
import type { GitHub, RepoAddress, RepoClient } from "../../github/client/client.ts";
import { ifPresent } from "../../github/client/errors.ts";
import { readBlob } from "../../github/read/blobs.ts";
import { ranks, toIncoming } from "../../github/webhooks/inbox-payloads.ts";
import { findLedger } from "../../github/write/commits.ts";
import type { LedgerHead } from "../../ledger/chain.ts";
import { fallbackBranch, type Segment } from "../../ledger/segments.ts";
import { describeFault, type Verified, verifyLedger } from "../../ledger/verify.ts";
import { rosterPath } from "../../protocol/identity/roster.ts";
import { openPulls } from "../../protocol/model/lookups.ts";
import { forgetRecords } from "../../publish/records/index.ts";
import { workspaceNotes } from "../../store/keys.ts";
import type { Store } from "../../store/store.ts";

export interface RestoreRequest {
  /** `owner/hub`. */
  repo: string;
  /** Keys that the App had before its present one. */
  earlierKeys?: KeyObject[];
  /** Read this branch, rather than look for the longest ledger. */
  branch?: string;
  head?: string;
}

export interface RestoreResult {
  branch: string;
  head: LedgerHead;
  /** How many events the database lacked. */
  added: number;
}

async function addressOf(github: GitHub, name: string): Promise<RepoAddress | undefined> {
  const [owner = "", repo = ""] = name.split("/");
  const found = await ifPresent(github.call(0, (rest) => rest.apps.getRepoInstallation({ owner, repo })));
  if (!found) return undefined;
  const installation = found.data.id;
  const { data } = await github.call(installation, (rest) => rest.repos.get({ owner, repo }));
  return { id: data.id, name: data.full_name, installation, defaultBranch: data.default_branch };
}

/** Only this one setting is read, so that a roster that is broken elsewhere still says where the records are. */
async function branchesOf(hub: RepoClient): Promise<string[]> {
  const file = await ifPresent(hub.read((rest, where) => rest.repos.getContent({ ...where, path: rosterPath })));
  const text = file && "content" in file ? Buffer.from(file.content, "base64").toString() : "";
  const named = parseDocument(text).getIn(["records", "branch"]);
  return [...(typeof named === "string" && named !== "" ? [named] : []), hub.address.defaultBranch, fallbackBranch];
}

async function readLedger(hub: RepoClient, request: RestoreRequest): Promise<Verified & { branch: string }> {
  const { id, name } = hub.address;
  const branches = request.branch === undefined ? await branchesOf(hub) : [request.branch];
  const found = await findLedger(hub, branches);
  if (!found) throw new Error(`${name} has no ledger on ${branches.join(" or ")}. Name its branch with --branch.`);
  const segments: Segment[] = [];
  for (const [path, blob] of found.segments) segments.push({ path, text: (await readBlob(hub, blob)).toString() });
  const keys = [createPublicKey(hub.github.credentials.privateKey), ...(request.earlierKeys ?? [])];
  const result = await verifyLedger(segments, { keys, hub: id, head: request.head });
  if (result.ok) return { ...result, branch: found.branch };
  throw new Error(
    `The ledger on ${found.branch} does not verify, so nothing was restored.\n${describeFault(result.fault)}\n` +
      "If somebody changed it, revert that commit and run this again.",
  );
}

/** A backup may believe in passes that have been withdrawn since. The items have keys, so every pass waits for them. */
async function rereadPulls(store: Store, hub: number, now: number): Promise<void> {
  for (const { repo, number } of await openPulls(store.state(hub))) {
    const key = `restore:${now}:${repo}:${number}`;
    await store.inbox.add([toIncoming(repo, now, { kind: "pull", number }, key, ranks.fact)], now);
  }
}

/** A backup that lacks no event of the ledger may still lack what came after the bot's last commit. */
function distrust(store: Store, hub: number, now: number): Promise<void> {
  return store.transaction(async (writing) => {
    await writing.notes.set(hub, workspaceNotes.restored, { at: now });
    await rereadPulls(writing, hub, now);
  });
}

/** Rebuilds one workspace's part of the database from the hub's ledger. It writes nothing to GitHub. */
export async function restoreWorkspace(store: Store, github: GitHub, request: RestoreRequest): Promise<RestoreResult> {
  const hub = await addressOf(github, request.repo);
  if (!hub) throw new Error(`The App is not installed on ${request.repo}. Check the name, and APP_ID.`);
  const { branch, head, entries, state } = await readLedger(github.repo(hub), request);
  const now = github.now();
  const own = await store.ledger.head(hub.id);
  if (own.seq > 0 && entries[own.seq - 1]?.hash !== own.hash) {
    const [shared] = await store.ledger.after(hub.id, head.seq - 1, 1);
    if (shared?.hash === head.hash) await distrust(store, hub.id, now);
    throw new Error(
      shared?.hash === head.hash
        ? `The database is ahead of the ledger (${own.seq} events to ${head.seq}), so no event was added. ` +
            "Start the server, which commits the rest."
        : `The database and the ledger on ${branch} hold different histories, so nothing was restored. ` +
            "To go on from the ledger, keep that database aside and restore into an empty one.",
    );
  }
  if (own.seq === head.seq) {
    await distrust(store, hub.id, now);
    return { branch, head, added: 0 };
  }
  const { content = [], memory } = (await state.get("workspace", "")) ?? {};
  // A repository that the server met for the first time would be read only from then on, and its recent acts missed.
  for (const { id, name } of [hub, ...content, ...(memory ? [memory] : [])]) {
    const address = id === hub.id ? hub : await addressOf(github, name);
    if (address?.id !== id) continue;
    await store.repos.add({ ...address, floor: now }, now);
    if (content.some((repo) => repo.id === id)) await store.repos.update(id, { workspace: hub.id });
  }
  await forgetRecords(store, hub.id);
  await store.restore(hub.id, entries, now);
  await rereadPulls(store, hub.id, now);
  for (const view of ["records", "lessons"]) await store.projections.markDirty(hub.id, view, "lagging", now);
  return { branch, head, added: head.seq - own.seq };
}
