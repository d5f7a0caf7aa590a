import { patienceMs } from "../github/doubts.ts";
import type { Comparison } from "../github/git.ts";
import { branchDigest } from "../github/signals.ts";
import { unlessStatus } from "../github/trouble.ts";
import type { Round } from "./round.ts";

/** The newest commit that a default branch is known to have been at, and some that it was at before. */
interface Newest {
  tip?: string;
  former: string[];
}

export interface DefaultTip {
  commit?: string;
  /** The ref shows something older, which is either lag or a force-push. Asking again will tell. */
  isDoubted: boolean;
}

const formerKept = 30;

/** Undefined only once GitHub has kept failing to compare them, since it may not show a new commit at once. */
export function comparisonOf(round: Round, repo: number, base: string, head: string): Promise<Comparison | undefined> {
  return round.once(`comparison ${repo} ${base} ${head}`, async () => {
    const { git, github } = round.runtime;
    const comparison = await unlessStatus(git.compare(await round.client(repo), base, head), 404, 422);
    if (!comparison) github.doubts.waitOut(`${base} and ${head} can't be compared`, patienceMs.absence);
    return comparison;
  });
}

export async function isBehind(round: Round, repo: number, commit: string, other: string): Promise<boolean> {
  const comparison = await comparisonOf(round, repo, other, commit);
  return comparison?.forward === false && comparison.commits.length === 0;
}

async function newestOf({ runtime: { store }, workspace }: Round, repo: number): Promise<Newest> {
  const noted = await store.notes.get<Newest>(0, `newest-tip:${repo}`);
  return noted ?? { tip: (await store.state(workspace).get("branch", repo))?.tip, former: [] };
}

async function moveOn(round: Round, repo: number, { tip: left, former }: Newest, tip: string): Promise<void> {
  const others = [...former, left ?? []].flat().filter((commit) => commit !== tip);
  await round.runtime.store.notes.set(0, `newest-tip:${repo}`, { tip, former: others.slice(-formerKept) });
}

/** Reads where the default branch is. It takes in pushes that the ref does not show yet, and never steps back at once. */
export async function readDefaultTip(round: Round, repo: number): Promise<DefaultTip> {
  const { git, github, store } = round.runtime;
  const client = await round.client(repo);
  const name = client.address.defaultBranch;
  const [read, newest] = await Promise.all([git.tip(client, name), newestOf(round, repo)]);
  const [branch, known] = [{ repo, branch: branchDigest(name) }, newest.tip];
  let commit = read && github.pushes.follow(branch, read);
  if (commit === known) return { commit, isDoubted: false };
  const isOlder = async (than: string, tip: string): Promise<boolean> => {
    if (tip === read && github.pushes.endedWith(branch, than, tip)) return false;
    // Where there is no roster there is none to step back from, and no reason to spend a call.
    const isInUse = (await store.repos.get(repo))?.config !== "absent";
    return newest.former.includes(tip) || (isInUse && (await isBehind(round, repo, tip, than)));
  };
  if (known !== undefined && (commit === undefined || (await isOlder(known, commit)))) {
    const answer = `the default branch of ${client.address.name} shows ${read ?? "nothing"} after ${known}`;
    if (!github.doubts.hasLasted(answer, patienceMs.stepBack)) return { commit: known, isDoubted: true };
    github.doubts.drop(answer);
    commit = read;
  }
  if (commit !== undefined) await moveOn(round, repo, newest, commit);
  return { commit, isDoubted: false };
}

/** The bot's own commit needs no read to be believed. */
export async function noteOwnPush(round: Round, repo: number, before: string, after: string): Promise<void> {
  const newest = await newestOf(round, repo);
  if (newest.tip === before) await moveOn(round, repo, newest, after);
}

/** A merge can show on its pull request before it does on the branch. */
export async function noteMerge(round: Round, repo: number, commit: string): Promise<void> {
  const newest = await newestOf(round, repo);
  if (newest.tip === undefined || [newest.tip, ...newest.former].includes(commit)) return;
  if (!(await comparisonOf(round, repo, newest.tip, commit))?.forward) return;
  await moveOn(round, repo, newest, commit);
  round.forget(`default tip ${repo}`, `config ${repo}`);
}
