import { holdFinder, holdsOf } from "../holds/holds.ts";
import { markStaleSinceRestore, markStaleTasks, readersOf } from "../holds/stale.ts";
import { nameOf, recordFailure, someOf } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import { commitKey } from "../model/keys.ts";
import { homeThread, openPulls, tasksOver } from "../model/lookups.ts";
import { finalSignature, type Task } from "../model/task.ts";
import type { Account, Files } from "../model/values.ts";
import { followBase, observePull } from "./pulls.ts";

export interface Push {
  repo: number;
  tip: string;
  /** What differs from the tip that was last checked, the bot's own records aside. */
  files: Files;
  commits: string[];
  by?: Account;
  /** The tip that was last checked is no ancestor of this one. Default: the branch only moved back. */
  rewritten?: boolean;
}

/** Records direct pushes to held files and stale tasks, and returns the tasks whose inputs the push may have confirmed. */
export async function observeBranch(changeset: Changeset, push: Push): Promise<Task[]> {
  const { repo, tip, files, commits, by, rewritten = files.length > 0 && commits.length === 0 } = push;
  const paths = new Set(files.map(([path]) => path));
  const holders = paths.size > 0 ? await tasksOver(changeset, repo, [...paths]) : [];
  const readers = paths.size > 0 ? await readersOf(changeset, repo, [...paths]) : [];
  if (holders.length + readers.length > 0) {
    // A merge's push may be heard of before the merge itself.
    for (const pull of await openPulls(changeset, repo)) {
      if (pull.change.files.some(([path]) => paths.has(path))) await observePull(changeset, pull);
    }
  }
  const landed = (await changeset.get("branch", repo))?.landed ?? [];
  const merged = new Set(
    landed.flatMap((merge) => (commits.includes(merge.commit) ? merge.files.map(([path]) => path) : [])),
  );
  const brought = new Set(landed.flatMap((merge) => merge.files.map((file) => file.join(" "))));
  const onlyMerges = landed.some(({ commit }) => commit === tip);
  for (const { number } of holders) {
    const task = await changeset.task(number);
    const [holdOn, signed] = [holdFinder(holdsOf(task)), new Map(finalSignature(task)?.files)];
    const isExplained = ([path, blob]: Files[number]): boolean =>
      signed.get(path) === blob || brought.has([path, blob].join(" ")) || (onlyMerges && merged.has(path));
    const pushed = files.filter((file) => holdOn(file[0]) && !isExplained(file)).map(([path]) => path);
    if (pushed.length === 0) continue;
    await recordFailure(changeset, {
      task,
      kind: "bypass",
      agent: nameOf(await changeset.workspace(), by),
      cause: { code: "direct-push", paths: someOf(pushed), holder: number, commit: tip },
      remedy: { code: "called-controller" },
      alert: await homeThread(changeset, task),
    });
  }
  if ((await changeset.stored.get("branch", repo))?.tip === undefined) await markStaleSinceRestore(changeset, push);
  else await markStaleTasks(changeset, readers, push);
  const unseen = landed.filter(({ commit }) => !commits.includes(commit));
  changeset.put({ kind: "branch", key: `${repo}`, document: { tip, landed: unseen } });
  // A pull request that was built on commits which the branch has dropped would now bring them back.
  if (rewritten)
    for (const pull of await openPulls(changeset, repo)) await observePull(changeset, pull, { baseMoved: true });
  else await followBase(changeset, repo, commits);
  return holders;
}

export interface QueuedCommit {
  repo: number;
  head: string;
  base: string;
  /** The pull request that the queue's branch is named after. Those ahead of it are in the commit too. */
  pull?: number;
}

/** GitHub does not say which pull requests a merge group holds, so each changed file is traced to one. */
export async function observeMergeGroup(changeset: Changeset, { repo, head, base, pull }: QueuedCommit): Promise<void> {
  if (pull !== undefined) await observePull(changeset, { repo, number: pull });
  const change = await changeset.facts.change(repo, { base, head });
  const pulls = (await openPulls(changeset, repo)).filter((open) => open.base === base);
  const members = new Set(pulls.filter((open) => open.number === pull || change.commits.includes(open.head)));
  const changes = new Map(pulls.map((open) => [open, new Map(open.change.files)]));
  let whole = change.whole && pulls.some(({ number }) => number === pull);
  for (const [path, blob] of change.files) {
    const touching = pulls.filter((open) => changes.get(open)?.has(path));
    const exact = touching.filter((open) => changes.get(open)?.get(path) === blob);
    if (exact.some((open) => members.has(open))) continue;
    for (const open of exact.length > 0 ? exact : touching) members.add(open);
    whole &&= touching.length > 0;
  }
  const document = { repo, head, members: [...members].map(({ number }) => number), whole };
  changeset.put({ kind: "group", key: commitKey(repo, head), document });
}
