import { patienceMs } from "../github/doubts.ts";
import { readThread } from "../github/history.ts";
import { readOpenPulls, type ShownPull } from "../github/pulls.ts";
import { readReviews } from "../github/reviews.ts";
import type { TextNote } from "../github/seen.ts";
import { isBefore, type News, news, ranks } from "../github/signals.ts";
import type { Draft } from "../protocol/draft.ts";
import { openPulls } from "../protocol/lookups.ts";
import type { Pull, PullSnapshot } from "../protocol/pull.ts";
import type { State } from "../protocol/state.ts";
import { pullOf } from "../protocol/task.ts";
import { type Instant, type Thread, threadKey } from "../protocol/values.ts";
import { beginRefRead } from "./heads.ts";
import type { Round } from "./round.ts";
import { keepNotes, reportSkipped, seenIn } from "./seen.ts";

export interface Wanted {
  threads: Thread[];
  openPullsIn: number[];
}

export function sameState(one: PullSnapshot, other: PullSnapshot): boolean {
  const gist = ({ state, draft, head, base, references }: PullSnapshot): string =>
    JSON.stringify([state, draft, head, base, references]);
  return gist(one) === gist(other);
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

export async function wantedBy(draft: Draft, workspace: number): Promise<Wanted> {
  const threads = new Map<string, Thread>();
  const repos = new Set(draft.reread.openPullsIn);
  const add = (thread: Thread | undefined): unknown => thread && threads.set(threadKey(thread), thread);
  for (const key of draft.reread.threads) {
    const [repo = 0, number = 0] = key.split("#").map(Number);
    add({ repo, number });
    const pull = await draft.get("pull", key);
    if (pull) repos.add(repo);
    for (const named of pull?.names.slice(0, 3) ?? []) add({ repo: workspace, number: named });
  }
  for (const number of draft.reread.tasks) {
    const task = await draft.task(number);
    add({ repo: workspace, number });
    add(pullOf(task));
    if (task.repo !== undefined) repos.add(task.repo);
  }
  return { threads: [...threads.values()], openPullsIn: [...repos] };
}

function openPullsOf(round: Round, repo: number): Promise<ShownPull[]> {
  return round.once(`listed pulls ${repo}`, async () => {
    const client = await round.client(repo);
    return readOpenPulls(client, reportSkipped(round.runtime, client.address.name));
  });
}

/** The pull requests that share a commit with one that is about to pass, and that the draft has yet to judge as they are. */
export async function unjudgedTwins(round: Round, draft: Draft): Promise<Thread[]> {
  const twins: Thread[] = [];
  for (const { repo, number, head, verdict } of draft.changed("pull")) {
    if (verdict?.conclusion !== "success" || !draft.reread.openPullsIn.has(repo)) continue;
    for (const { snapshot: seen } of await openPullsOf(round, repo)) {
      const isTwin = seen.head === head && seen.number !== number;
      if (isTwin && !agrees(await draft.get("pull", threadKey(seen)), seen)) twins.push({ repo, number: seen.number });
    }
  }
  return twins;
}

/** Waits while a task with no pull request is named by a listed one whose own read has failed so far. */
export async function awaitJoining(round: Round, draft: Draft): Promise<void> {
  for (const number of draft.reread.tasks) {
    const task = await draft.task(number);
    if (task.repo === undefined || pullOf(task) || (await round.isAway(task.repo))) continue;
    for (const { snapshot } of await openPullsOf(round, task.repo)) {
      const key = threadKey(snapshot);
      if (snapshot.references.some((named) => named.number === number) && !(await draft.get("pull", key)))
        round.runtime.github.doubts.waitOut(`${key} is listed but not yet read`, patienceMs.stepBack);
    }
  }
}

/** Reads, all at once, whatever of this the round has not read yet. True if the inbox lacked any of it. */
export async function reread(
  round: Round,
  draft: Draft,
  { threads, openPullsIn }: Wanted,
  at: Instant,
): Promise<boolean> {
  const { store } = round.runtime;
  const notes: TextNote[] = [];
  const state = store.state(round.workspace);
  const first = (name: string, read: () => Promise<News[]>): Promise<News[]> | News[] =>
    round.has(name) ? [] : round.once(name, read);
  const acts = threads.map((thread) =>
    first(`thread ${threadKey(thread)}`, async () => {
      const repo = await store.repos.get(thread.repo);
      if (!repo || (await round.isAway(thread.repo))) return [];
      const [client, seen] = [await round.client(thread.repo), await seenIn(round.runtime, repo)];
      const pull = await draft.get("pull", threadKey(thread));
      beginRefRead(round, pull);
      const [{ news: said, lastEventAt }, reviews] = await Promise.all([
        readThread(client, thread.number, seen),
        pull ? readReviews(client, thread.number, seen) : [],
      ]);
      const turnedUp = said.some(({ body }) => body.kind === "label" || body.kind === "issue-news");
      round.events.set(threadKey(thread), { lastAt: lastEventAt, turnedUp });
      notes.push(...seen.notes);
      return [...said, ...reviews].filter((item) => !isBefore(item, repo.floor));
    }),
  );
  const pulls = openPullsIn.map((repo) =>
    first(`open pulls ${repo}`, async () => {
      if (await round.isAway(repo)) return [];
      const open = await openPullsOf(round, repo);
      const changed = await changedPulls(
        state,
        repo,
        open.map(({ snapshot }) => snapshot),
      );
      for (const number of changed) round.forgetPull({ repo, number });
      for (const shown of open) round.sawPull(shown);
      return changed.map((number) => news(repo, at, { kind: "pull", number }, undefined, ranks.fact));
    }),
  );
  // Each read is stored as it succeeds, or one that failed beside it would lose what the round counts as read.
  const results = await Promise.allSettled([...acts, ...pulls]);
  const found = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const filing =
    found.length + notes.length === 0
      ? Promise.resolve([])
      : store.transaction(async (writing) => {
          await keepNotes(writing, notes);
          return writing.inbox.add(found, round.runtime.now());
        });
  const added = await filing.catch((error) => {
    round.forgetReads();
    throw error;
  });
  for (const { key, thread } of found) round.turnedUp.add(key ?? thread);
  const failed = results.find((result) => result.status === "rejected");
  if (failed) throw failed.reason;
  return added.length > 0;
}
