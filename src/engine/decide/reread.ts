import { readOpenPulls, type ShownPull } from "../../github/read/pulls.ts";
import { readReviews } from "../../github/read/reviews.ts";
import type { TextNote } from "../../github/read/seen.ts";
import { readThread } from "../../github/read/thread-history.ts";
import { type Incoming, isBefore, promptItem } from "../../github/webhooks/inbox-payloads.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { openPulls } from "../../protocol/model/lookups.ts";
import type { Pull, PullSnapshot } from "../../protocol/model/pull.ts";
import type { State } from "../../protocol/model/state.ts";
import { pullOf } from "../../protocol/model/task.ts";
import { type Instant, type Thread, threadKey } from "../../protocol/model/values.ts";
import { keepNotes, reportSkipped, seenIn } from "../intake/seen.ts";
import type { Batch } from "./batch.ts";
import { beginRefRead } from "./pull-heads.ts";

export interface Wanted {
  threads: Thread[];
  openPullsIn: number[];
}

export function sameState(one: PullSnapshot, other: PullSnapshot): boolean {
  const summary = ({ state, draft, head, base, references }: PullSnapshot): string =>
    JSON.stringify([state, draft, head, base, references]);
  return summary(one) === summary(other);
}

/** Whether GitHub's copy of a pull request holds nothing that the stored one lacks. */
export function agrees(stored: Pull | undefined, seen: PullSnapshot): boolean {
  if (!stored?.verdict || stored.verdict.reasons.some(({ code }) => code === "facts-unreadable")) return false;
  return stored.change.whole && sameState(stored, seen);
}

/** The open pull requests that differ from what is stored, and the stored ones that are open no longer. */
export async function changedPulls(state: State, repo: number, open: PullSnapshot[]): Promise<number[]> {
  const stored = new Map((await openPulls(state, repo)).map((pull) => [pull.number, pull]));
  const changed = open.filter((seen) => !agrees(stored.get(seen.number), seen)).map(({ number }) => number);
  for (const { number } of open) stored.delete(number);
  return [...changed, ...stored.keys()];
}

export async function wantedBy(changeset: Changeset, workspace: number): Promise<Wanted> {
  const threads = new Map<string, Thread>();
  const repos = new Set(changeset.reread.openPullsIn);
  const add = (thread: Thread | undefined): unknown => thread && threads.set(threadKey(thread), thread);
  for (const key of changeset.reread.threads) {
    const [repo = 0, number = 0] = key.split("#").map(Number);
    add({ repo, number });
    const pull = await changeset.get("pull", key);
    if (pull) repos.add(repo);
    for (const named of pull?.names.slice(0, 3) ?? []) add({ repo: workspace, number: named });
  }
  for (const number of changeset.reread.tasks) {
    const task = await changeset.task(number);
    add({ repo: workspace, number });
    add(pullOf(task));
    if (task.repo !== undefined) repos.add(task.repo);
  }
  return { threads: [...threads.values()], openPullsIn: [...repos] };
}

function openPullsOf(batch: Batch, repo: number): Promise<ShownPull[]> {
  return batch.once(`listed pulls ${repo}`, async () => {
    const client = await batch.client(repo);
    return readOpenPulls(client, reportSkipped(batch.runtime, client.address.name));
  });
}

/** The pull requests that share a commit with one that is about to pass, and that the changeset has yet to judge as they are. */
export async function unjudgedTwins(batch: Batch, changeset: Changeset): Promise<Thread[]> {
  const twins: Thread[] = [];
  for (const { repo, number, head, verdict } of changeset.changed("pull")) {
    if (verdict?.conclusion !== "success" || !changeset.reread.openPullsIn.has(repo)) continue;
    for (const { snapshot: seen } of await openPullsOf(batch, repo)) {
      const isTwin = seen.head === head && seen.number !== number;
      if (isTwin && !agrees(await changeset.get("pull", threadKey(seen)), seen))
        twins.push({ repo, number: seen.number });
    }
  }
  return twins;
}

// Long enough to outlast a rate limit's pause. The task has no pull request, so no pass waits with it.
const joiningMs = 600_000;

/** Waits while a task with no pull request is named by a listed one whose own read has failed so far. */
export async function awaitJoining(batch: Batch, changeset: Changeset): Promise<void> {
  for (const number of changeset.reread.tasks) {
    const task = await changeset.task(number);
    if (task.repo === undefined || pullOf(task) || (await batch.isAway(task.repo))) continue;
    for (const { snapshot } of await openPullsOf(batch, task.repo)) {
      const key = threadKey(snapshot);
      if (snapshot.references.some((named) => named.number === number) && !(await changeset.get("pull", key)))
        batch.runtime.github.tolerance.waitOut(`${key} is listed but not yet read`, joiningMs);
    }
  }
}

/** Reads, all at once, whatever of this the batch has not read yet. True if the inbox lacked any of it. */
export async function reread(
  batch: Batch,
  changeset: Changeset,
  { threads, openPullsIn }: Wanted,
  at: Instant,
): Promise<boolean> {
  const { store } = batch.runtime;
  const notes: TextNote[] = [];
  const state = store.state(batch.workspace);
  const first = (name: string, read: () => Promise<Incoming[]>): Promise<Incoming[]> | Incoming[] =>
    batch.has(name) ? [] : batch.once(name, read);
  const acts = threads.map((thread) =>
    first(`thread ${threadKey(thread)}`, async () => {
      const repo = await store.repos.get(thread.repo);
      if (!repo || (await batch.isAway(thread.repo))) return [];
      const [client, seen] = [await batch.client(thread.repo), await seenIn(batch.runtime, repo)];
      const pull = await changeset.get("pull", threadKey(thread));
      beginRefRead(batch, pull);
      const [{ incoming: said, lastEventAt }, reviews] = await Promise.all([
        readThread(client, thread.number, seen),
        pull ? readReviews(client, thread.number, seen) : [],
      ]);
      const turnedUp = said.some(({ body }) => body.kind === "label" || body.kind === "issue-news");
      batch.events.set(threadKey(thread), { lastAt: lastEventAt, turnedUp });
      notes.push(...seen.notes);
      return [...said, ...reviews].filter((item) => !isBefore(item, repo.floor));
    }),
  );
  const pulls = openPullsIn.map((repo) =>
    first(`open pulls ${repo}`, async () => {
      if (await batch.isAway(repo)) return [];
      const open = await openPullsOf(batch, repo);
      const snapshots = open.map(({ snapshot }) => snapshot);
      const changed = await changedPulls(state, repo, snapshots);
      for (const number of changed) batch.forgetPull({ repo, number });
      for (const shown of open) batch.sawPull(shown);
      return changed.map((number) => promptItem(repo, at, { kind: "pull", number }));
    }),
  );
  // Each read is stored as it succeeds, or one that failed beside it would lose what the batch counts as read.
  const results = await Promise.allSettled([...acts, ...pulls]);
  const found = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const filing =
    found.length + notes.length === 0
      ? Promise.resolve([])
      : store.transaction(async (writing) => {
          await keepNotes(writing, notes);
          return writing.inbox.add(found, batch.runtime.now());
        });
  const added = await filing.catch((error) => {
    batch.forgetReads();
    throw error;
  });
  for (const { key, thread } of found) batch.turnedUp.add(key ?? thread);
  const failed = results.find((result) => result.status === "rejected");
  if (failed) throw failed.reason;
  return added.length > 0;
}
