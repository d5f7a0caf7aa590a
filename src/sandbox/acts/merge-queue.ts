import { found, HttpError } from "../errors.ts";
import type { MergeGroup, Pull } from "../model/repo.ts";
import type { Account, MergeResult } from "../model/values.ts";
import { unmetChecks } from "../rules.ts";
import { simpleCommitJson } from "../shapes/commits.ts";
import { announce } from "./announce.ts";
import { mergeCommit, mergeObstacle } from "./pulls.ts";
import { deleteBranch, moveRef } from "./refs.ts";

function queueOf({ repo }: Pull, branch: string): MergeGroup[] {
  return repo.mergeQueue.filter(({ baseBranch }) => baseBranch === branch);
}

function announceGroup(group: MergeGroup, actor: Account, fields: object): void {
  const { repo } = group.pull;
  announce(repo, actor, "merge_group", () => ({
    ...fields,
    merge_group: {
      head_sha: group.headSha,
      head_ref: group.headRef,
      base_sha: group.baseSha,
      base_ref: `refs/heads/${group.baseBranch}`,
      head_commit: simpleCommitJson(repo.git.commit(group.headSha)),
    },
  }));
}

/** Each group is built on the one before it, so it holds every pull request ahead of it too. */
function stack(pull: Pull, actor: Account): MergeGroup | undefined {
  const { repo, base, number } = pull;
  const baseSha = queueOf(pull, base).at(-1)?.headSha ?? repo.head(base);
  const commit = mergeCommit(pull, actor, baseSha);
  if (!commit) return undefined;
  const headRef = `refs/heads/gh-readonly-queue/${base}/pr-${number}-${baseSha}`;
  const group = { pull, pullSha: pull.headSha, headSha: commit.sha, headRef, baseSha, baseBranch: base };
  repo.mergeQueue.push(group);
  moveRef(repo, actor, headRef, commit.sha);
  announceGroup(group, actor, { action: "checks_requested" });
  return group;
}

function destroy(group: MergeGroup, actor: Account, reason: "merged" | "invalidated" | "dequeued"): void {
  const { repo } = group.pull;
  repo.mergeQueue = repo.mergeQueue.filter((other) => other !== group);
  deleteBranch(repo, actor, group.headRef.slice("refs/heads/".length));
  announceGroup(group, actor, { action: "destroyed", reason });
}

function isCurrent({ pull, pullSha, baseBranch }: MergeGroup): boolean {
  return pull.state === "open" && pull.headSha === pullSha && pull.base === baseBranch;
}

function rebuild(groups: MergeGroup[], actor: Account): void {
  for (const group of groups) destroy(group, actor, "invalidated");
  for (const { pull } of groups.filter(isCurrent)) stack(pull, actor);
}

export function enqueue(pull: Pull, actor: Account, bypass: boolean): MergeGroup {
  pull.repo.requireRole(actor, "write");
  const queued = pull.repo.mergeQueue.some((group) => group.pull === pull);
  const obstacle = queued ? "Pull Request is already queued" : mergeObstacle(pull, bypass);
  if (obstacle) throw new HttpError(405, obstacle);
  return found(stack(pull, actor), "Pull Request has merge conflicts", 405);
}

export function dequeue(group: MergeGroup, actor: Account): void {
  const queue = queueOf(group.pull, group.baseBranch);
  if (!queue.includes(group)) return;
  destroy(group, actor, "dequeued");
  rebuild(queue.slice(queue.indexOf(group) + 1), actor);
}

/** Lands a group, with all those ahead of it, if the required checks pass on its head. */
export function landGroup(group: MergeGroup, actor: Account): MergeResult {
  const { pull, baseBranch, headSha } = group;
  const { repo } = pull;
  const queue = queueOf(pull, baseBranch);
  const landing = queue.slice(0, queue.indexOf(group) + 1);
  if (landing.length === 0) return { merged: false, reason: "The group is no longer in the queue" };
  if (landing[0]?.baseSha !== repo.head(baseBranch) || !landing.every(isCurrent)) {
    rebuild(queue, actor);
    return { merged: false, reason: "A branch moved, so the queue was built again" };
  }
  const reason = unmetChecks(repo, baseBranch, headSha).join(" ");
  if (reason) return { merged: false, reason };
  const pulls = new Map(landing.map((each) => [each.pull, each.headSha]));
  moveRef(repo, actor, `refs/heads/${baseBranch}`, headSha, { type: "merge_queue_merge", pulls });
  for (const each of landing) destroy(each, actor, "merged");
  return { merged: true, sha: headSha };
}
