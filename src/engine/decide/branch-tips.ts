import { unlessStatus } from "../../github/client/errors.ts";
import { patienceMs } from "../../github/client/lag-tolerance.ts";
import type { Comparison } from "../../github/read/git.ts";
import { branchDigest } from "../../github/webhooks/inbox-payloads.ts";
import { serverNotes } from "../../store/keys.ts";
import type { Batch } from "./batch.ts";

/** The newest commit that a default branch is known to have been at, and some that it was at before. */
interface Newest {
  tip?: string;
  former: string[];
}

interface DefaultTip {
  commit?: string;
  /** The ref shows something older, which is either lag or a force-push. Asking again will tell. */
  isDoubted: boolean;
}

const formerKept = 30;

/** Undefined only once GitHub has kept failing to compare them, since it may not show a new commit at once. */
export function comparisonOf(batch: Batch, repo: number, base: string, head: string): Promise<Comparison | undefined> {
  return batch.once(`comparison ${repo} ${base} ${head}`, async () => {
    const { git, github } = batch.runtime;
    const comparison = await unlessStatus(git.compare(await batch.client(repo), base, head), 404, 422);
    if (!comparison) github.tolerance.waitOut(`${base} and ${head} can't be compared`, patienceMs.absence);
    return comparison;
  });
}

export async function isBehind(batch: Batch, repo: number, commit: string, other: string): Promise<boolean> {
  const comparison = await comparisonOf(batch, repo, other, commit);
  return comparison?.forward === false && comparison.commits.length === 0;
}

async function newestOf({ runtime: { store }, workspace }: Batch, repo: number): Promise<Newest> {
  const noted = await store.notes.get<Newest>(0, serverNotes.newestTip(repo));
  return noted ?? { tip: (await store.state(workspace).get("branch", repo))?.tip, former: [] };
}

async function moveOn(batch: Batch, repo: number, { tip: left, former }: Newest, tip: string): Promise<void> {
  const others = [...former, left ?? []].flat().filter((commit) => commit !== tip);
  await batch.runtime.store.notes.set(0, serverNotes.newestTip(repo), { tip, former: others.slice(-formerKept) });
}

/** Reads where the default branch is. It takes in pushes that the ref does not show yet, and never steps back at once. */
async function readDefaultTip(batch: Batch, repo: number): Promise<DefaultTip> {
  const { git, github, store } = batch.runtime;
  const client = await batch.client(repo);
  const name = client.address.defaultBranch;
  const [read, newest] = await Promise.all([git.tip(client, name), newestOf(batch, repo)]);
  const [branch, known] = [{ repo, branch: branchDigest(name) }, newest.tip];
  let commit = read && github.pushes.follow(branch, read);
  const answerOf = (shown = "nothing"): string =>
    `the default branch of ${client.address.name} shows ${shown} after ${known}`;
  // Or two lone 404s, however far apart, would count as one that had lasted.
  if (read !== undefined) github.tolerance.drop(answerOf());
  if (commit === known) return { commit, isDoubted: false };
  const isOlder = async (than: string, tip: string): Promise<boolean> => {
    if (tip === read && github.pushes.endedWith(branch, than, tip)) return false;
    // Where there is no roster there is none to step back from, and no reason to spend a call.
    const isInUse = (await store.repos.get(repo))?.config !== "absent";
    return newest.former.includes(tip) || (isInUse && (await isBehind(batch, repo, tip, than)));
  };
  if (known !== undefined && (commit === undefined || (await isOlder(known, commit)))) {
    const answer = answerOf(read);
    if (!github.tolerance.hasLasted(answer, patienceMs.stepBack)) return { commit: known, isDoubted: true };
    github.tolerance.drop(answer);
    commit = read;
  }
  if (commit !== undefined) await moveOn(batch, repo, newest, commit);
  return { commit, isDoubted: false };
}

export function defaultTip(batch: Batch, repo: number): Promise<DefaultTip> {
  return batch.once(`default tip ${repo}`, () => readDefaultTip(batch, repo));
}

/** Where the default branch was last seen, with no read. Undefined for any other branch. */
export async function lastSeenTip(batch: Batch, repo: number, branch: string): Promise<string | undefined> {
  return branch === (await batch.client(repo)).address.defaultBranch ? (await newestOf(batch, repo)).tip : undefined;
}

/** Like `branchTip`, but read now: a pull request that the batch read later may be built on a newer one. */
export async function freshTip(batch: Batch, repo: number, branch: string): Promise<string | undefined> {
  const client = await batch.client(repo);
  if (branch === client.address.defaultBranch) return (await readDefaultTip(batch, repo)).commit;
  const read = await batch.runtime.git.tip(client, branch);
  return read && batch.runtime.github.pushes.follow({ repo, branch: branchDigest(branch) }, read);
}

/** Where a branch is. The default branch is never taken to be behind where it was last seen. */
export async function branchTip(batch: Batch, repo: number, branch?: string): Promise<string | undefined> {
  if (branch === undefined || branch === (await batch.client(repo)).address.defaultBranch)
    return (await defaultTip(batch, repo)).commit;
  return batch.once(`branch ${repo} ${branch}`, () => freshTip(batch, repo, branch));
}

/** The bot's own commit needs no read to be believed. */
export async function noteOwnPush(batch: Batch, repo: number, before: string, after: string): Promise<void> {
  const newest = await newestOf(batch, repo);
  if (newest.tip === before) await moveOn(batch, repo, newest, after);
}

/** Nor does the bot's own merge, which can't be compared with anything while it is new. */
export async function noteOwnMerge(batch: Batch, repo: number, base: string, commit: string): Promise<void> {
  if (base === (await batch.client(repo)).address.defaultBranch)
    await moveOn(batch, repo, await newestOf(batch, repo), commit);
}

/** A merge can show on its pull request before it does on the branch. */
export async function noteMerge(batch: Batch, repo: number, commit: string): Promise<void> {
  const newest = await newestOf(batch, repo);
  if (newest.tip === undefined || [newest.tip, ...newest.former].includes(commit)) return;
  if (!(await comparisonOf(batch, repo, newest.tip, commit))?.forward) return;
  await moveOn(batch, repo, newest, commit);
  batch.forget(`default tip ${repo}`, `config ${repo}`);
}
