import type { WatchedPulls } from "../../github/client/caches.ts";
import { type Activity, ActivityReader } from "../../github/read/activity.ts";
import { configAt } from "../../github/read/config-at.ts";
import { EtagCursors, type StoredEtags } from "../../github/read/etag-cursors.ts";
import { branchDigest, type Incoming, isBefore, promptItem, toIncoming } from "../../github/webhooks/inbox-payloads.ts";
import { headsAwaitingChecks } from "../../protocol/gate/required-checks.ts";
import { openTasks, taskOfPull } from "../../protocol/model/lookups.ts";
import { pullOf, type Task } from "../../protocol/model/task.ts";
import { secondOf, threadKey } from "../../protocol/model/values.ts";
import { serverNotes } from "../../store/keys.ts";
import type { RepoRecord } from "../../store/repos.ts";
import { isAtWork } from "../decide/config.ts";
import { pullsIntoOtherBases } from "../decide/other-bases.ts";
import { changedPulls } from "../decide/reread.ts";
import type { Runtime } from "../runtime.ts";
import { ReviewWatch } from "./review-watch.ts";
import { keepNotes, seenIn } from "./seen.ts";

// GitHub's lists can show an act some time after a later one, so the watermark stays this far behind.
const overlapMs = 5 * 60_000;
// Moving the watermark changes the addresses that are asked for, and so costs their 304s. It moves when the lists grow.
const longestList = 60;
const leastStepMs = 60_000;

export interface Swept {
  /** The repository has no roster and belongs to no workspace. */
  isIdle: boolean;
  foundAny: boolean;
  quotaLeft: number;
}

interface Watchable {
  pulls: { number: number; stamp: string }[];
  /** The pull requests that have lately changed and are open no longer. */
  closed: Activity["pulls"];
  isWhole: boolean;
}

/** The reviews of the pull requests that have changed, of all that hold a pass and, in a whole sweep, of one more. */
async function reviewsIn(
  { store, github, now }: Runtime,
  repo: RepoRecord,
  reader: ActivityReader,
  { pulls, closed, isWhole }: Watchable,
): Promise<{ found: Incoming[]; watched: WatchedPulls }> {
  const inTurn = isWhole ? pulls.map(({ number }) => number) : [];
  const watch = new ReviewWatch(github.caches.watchedPulls.get(`${repo.id}`), inTurn, now());
  const [found, unread]: [Incoming[], number[]] = [[], []];
  for (const { number, stamp } of pulls) {
    const stored = await store.state(repo.workspace).get("pull", threadKey({ repo: repo.id, number }));
    if (watch.isDue(number, stamp) || stored?.verdict?.conclusion === "success")
      found.push(...(await reader.reviews(number, () => watch.missed(number))));
    else unread.push(number);
  }
  // A review may have come just before the merge or the closing.
  for (const { number, updatedAt } of closed) {
    const isDue = watch.isLastLookDue(number, updatedAt);
    if (isDue && (await taskOfPull(store.state(repo.workspace), { repo: repo.id, number })))
      found.push(...(await reader.reviews(number, () => watch.missed(number))));
  }
  reader.leaveOut(unread);
  return { found, watched: watch.next };
}

/** The tasks whose issues may have been deleted or transferred. */
async function goneAmong(reader: ActivityReader, tasks: Task[], recent: number[]): Promise<number[]> {
  const listed = new Set([...recent, ...(tasks.length > 0 ? await reader.labelledTasks() : [])]);
  const gone: number[] = [];
  for (const { number, stalls } of tasks)
    if (!listed.has(number) && !stalls.includes("issue-deleted") && (await reader.mayBeGone(number))) gone.push(number);
  return gone;
}

/** A prompt for each base, the default branch aside, that has moved since a pull request was compared with it. */
async function movedBases({ store, now }: Runtime, repo: RepoRecord, reader: ActivityReader): Promise<Incoming[]> {
  const pulls = await pullsIntoOtherBases(store.state(repo.workspace), repo.id, repo.defaultBranch);
  const found: Incoming[] = [];
  for (const base of new Set(pulls.map((pull) => pull.base))) {
    const tip = await reader.tip(base);
    if (tip && pulls.some((pull) => pull.base === base && pull.change.against !== tip))
      found.push(promptItem(repo.id, now(), { kind: "base", branch: branchDigest(base) }));
  }
  return found;
}

async function activityIn(
  runtime: Runtime,
  repo: RepoRecord,
  reader: ActivityReader,
  isWhole: boolean,
): Promise<{ found: Incoming[]; watermark: number; watched: WatchedPulls }> {
  const { store, now } = runtime;
  const state = store.state(repo.workspace);
  const startedAt = now();
  const from = Math.max((await store.notes.get(0, serverNotes.watermark(repo.id))) ?? 0, repo.floor);
  const [activity, open] = await Promise.all([reader.since(from), reader.openPulls()]);
  const stamps = new Map([...activity.pulls, ...open].map(({ number, updatedAt }) => [number, updatedAt]));
  const changed = new Set(await changedPulls(state, repo.id, open));
  const tasks = await openTasks(state);
  const live = tasks.flatMap((task) => (task.repo === repo.id ? (pullOf(task)?.number ?? []) : []));
  for (const number of new Set([...activity.pulls.map((pull) => pull.number), ...live])) {
    const stored = await state.get("pull", threadKey({ repo: repo.id, number }));
    if (!stored || (stored.state === "closed" && stored.updatedAt < (stamps.get(number) ?? 0))) changed.add(number);
  }
  const active = new Set([...live, ...activity.pulls.map(({ number }) => number)]);
  const asIssues = new Map(activity.pulls.map(({ number, updatedAt }) => [number, updatedAt]));
  const watchable = open
    .filter(({ number }) => active.has(number))
    .map(({ number, updatedAt }) => ({
      number,
      stamp: `${Math.max(updatedAt, asIssues.get(number) ?? 0)} ${repo.floor}`,
    }));
  const openNumbers = new Set(open.map(({ number }) => number));
  const closed = activity.pulls.filter(({ number }) => !openNumbers.has(number));
  const reviews = await reviewsIn(runtime, repo, reader, { pulls: watchable, closed, isWhole });
  const found = [...activity.incoming, ...reviews.found, ...(await movedBases(runtime, repo, reader))];
  for (const head of await headsAwaitingChecks(state, repo.id))
    if (await reader.checksChanged(head)) found.push(promptItem(repo.id, now(), { kind: "checks", head }));
  const own = repo.id === repo.workspace ? tasks : [];
  if (!isWhole)
    reader.leaveOut(
      [],
      own.map(({ number }) => number),
    );
  for (const number of isWhole ? await goneAmong(reader, own, activity.issues) : [])
    found.push(toIncoming(repo.id, now(), { kind: "look", number, isPull: false, title: "", always: false }));
  // It never passes what the lists show, in case they have stood still.
  const [settled, pastAll] = [secondOf(startedAt - overlapMs) * 1000, activity.latest + 1000];
  const moves = activity.size > longestList && settled >= Math.min(from + leastStepMs, pastAll);
  const watermark = moves ? Math.min(settled, pastAll) : from;
  // Asking now for what the next sweep will ask keeps an idle one down to 304s.
  if (watermark !== from) found.push(...(await reader.since(watermark)).incoming);
  const acts = found.filter((item) => !isBefore(item, repo.floor));
  const pulls = [...changed].map((number) =>
    promptItem(repo.id, stamps.get(number) ?? now(), { kind: "pull", number }),
  );
  return { found: [...pulls, ...acts], watermark, watched: reviews.watched };
}

/** A memory repository has no file of its own to announce it, so the hub looks out for its installation. */
async function awaitsMemory({ store }: Runtime, repo: RepoRecord): Promise<boolean> {
  const workspace = await store.state(repo.id).get("workspace", "");
  const name = workspace?.memory ? undefined : workspace?.roster?.memory;
  return Boolean(name) && (await store.repos.named(name ?? ""))?.installation === repo.installation;
}

/** A sweep that is not whole looks only for new acts, and leaves out what can wait a minute. */
export async function catchUp(runtime: Runtime, repo: RepoRecord, isWhole = true): Promise<Swept> {
  const { store, github, git, now, wake } = runtime;
  const client = github.repo(repo);
  const startedAt = now();
  const state = store.state(repo.workspace);
  const cursors = new EtagCursors(
    github,
    repo.installation,
    await store.notes.get<StoredEtags>(0, serverNotes.swept(repo.id)),
  );
  const seen = await seenIn(runtime, repo);
  const reader = new ActivityReader(client, cursors, seen);
  const tip = await reader.tip();
  const checked = (await state.get("branch", repo.id))?.tip ?? (await store.notes.get(0, serverNotes.tip(repo.id)));
  const found = tip === checked ? [] : [promptItem(repo.id, now(), { kind: "branch" })];
  const config = repo.config === undefined || tip !== checked ? (await configAt(git, client, tip)).kind : repo.config;
  // The ref may be stale, so a file that was there is not taken to be gone until the workspace has seen it go.
  const hasNoFile = config === "absent" && (repo.config ?? config) === config;
  const isUnclaimed = config === "pointer" && repo.workspace === repo.id && tip === checked;
  const isIdle = (hasNoFile || isUnclaimed) && !(await isAtWork(state, repo.id));
  // The roster may have changed before any of the acts, and is needed to judge them.
  if (tip !== checked || (await awaitsMemory(runtime, repo))) found.push(promptItem(repo.id, 0, { kind: "config" }));
  const activity = isIdle ? undefined : await activityIn(runtime, repo, reader, isWhole);
  await store.transaction(async (writing) => {
    const { inbox, notes, repos } = writing;
    await keepNotes(writing, seen.notes);
    await inbox.addSwept(repo.workspace, [...found, ...(activity?.found ?? [])], now());
    await notes.set(0, serverNotes.swept(repo.id), cursors.etags);
    if (tip !== checked) await notes.set(0, serverNotes.tip(repo.id), tip);
    // Discovery may have lowered the floor meanwhile, and the next sweep must then start from there.
    await repos.lock(repo.id);
    if ((await repos.get(repo.id))?.floor !== repo.floor) return;
    if (activity) await notes.set(0, serverNotes.watermark(repo.id), activity.watermark);
    // What was said while there was no roster is never obeyed later.
    else await repos.update(repo.id, { floor: secondOf(startedAt) * 1000 });
  });
  if (activity) github.caches.watchedPulls.set(`${repo.id}`, activity.watched);
  const foundAny = found.length + (activity?.found.length ?? 0) > 0;
  if (foundAny) wake("decide", repo.workspace);
  return { isIdle, foundAny, quotaLeft: cursors.quotaLeft };
}
