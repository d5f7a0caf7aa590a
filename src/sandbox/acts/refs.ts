import { found, HttpError } from "../errors.ts";
import { diverge } from "../git/history.ts";
import { NO_COMMIT } from "../git/objects.ts";
import type { Pull, Repo } from "../model/repo.ts";
import type { Account, Activity } from "../model/values.ts";
import { enforceDeletionRules, enforceRules } from "../rules.ts";
import { pushedCommitJson } from "../shapes/commits.ts";
import { announce } from "./announce.ts";
import { announceThread, closeMentioned, commitDetails, markClosed, recordEvent } from "./threads.ts";

export interface PushOptions {
  /** Allow an update that is not a fast-forward. */
  force?: boolean | undefined;
  /** Ignore the branch's protection, as an administrator can. */
  bypass?: boolean | undefined;
}

const HEADS = "refs/heads/";
const MAX_PUSHED_COMMITS = 2048;

/** A direct push of one ref, with every refusal that GitHub has for it. */
export function pushRef(repo: Repo, actor: Account, ref: string, sha: string, options: PushOptions = {}): void {
  repo.requireRole(actor, "write");
  found(repo.git.commits.get(sha), "Object does not exist", 422);
  const before = repo.refs.get(ref);
  if (before === sha) return;
  const forced = before !== undefined && diverge(repo.git, before, sha).behind > 0;
  if (forced && !options.force) throw new HttpError(422, "Update is not a fast forward");
  if (ref.startsWith(HEADS) && !options.bypass) enforceRules(repo, actor, ref.slice(HEADS.length), sha, forced);
  if (!before && [...repo.refs.keys()].some((other) => other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`))) {
    throw new HttpError(422, "Reference update failed");
  }
  moveRef(repo, actor, ref, sha);
}

/** Moves a ref, and does all that follows from that. `landing` names the pull requests that this move merges. */
export function moveRef(
  repo: Repo,
  actor: Account,
  ref: string,
  after: string,
  landing?: { type: "pr_merge" | "merge_queue_merge"; pulls: Map<Pull, string> },
): void {
  const before = repo.refs.get(ref);
  const { ahead, behind } = diverge(repo.git, before ?? repo.refs.get(HEADS + repo.defaultBranch), after);
  const forced = before !== undefined && behind > 0;
  const pushType = forced ? "force_push" : "push";
  repo.refs.set(ref, after);
  const type = landing?.type ?? (before ? pushType : "branch_creation");
  recordPush(repo, { ref, before: before ?? NO_COMMIT, after, actor, type }, () => ({
    commits: ahead.slice(0, MAX_PUSHED_COMMITS).map((commit) => pushedCommitJson(repo, commit)),
    head_commit: pushedCommitJson(repo, repo.git.commit(after)),
  }));

  const arrived = new Set(ahead.map(({ sha }) => sha));
  if (ref.startsWith(HEADS))
    for (const pull of repo.pullsFrom(ref.slice(HEADS.length))) followHead(pull, actor, after, forced);
  for (const pull of [...repo.openPulls]) {
    if (ref === HEADS + pull.base && (landing?.pulls.has(pull) || arrived.has(pull.headSha))) {
      markMerged(pull, actor, landing?.pulls.get(pull) ?? after);
    }
  }
  if (ref === HEADS + repo.defaultBranch && !repo.parent)
    for (const { message, sha } of ahead) closeMentioned(repo, actor, message, sha);
}

export function deleteBranch(repo: Repo, actor: Account, branch: string): void {
  const ref = HEADS + branch;
  const before = found(repo.refs.get(ref), "Reference does not exist", 422);
  if (branch === repo.defaultBranch) throw new HttpError(422, "Cannot delete the default branch");
  repo.refs.delete(ref);
  const activity = { ref, before, after: NO_COMMIT, actor, type: "branch_deletion" } as const;
  recordPush(repo, activity, () => ({ commits: [], head_commit: null }));
  const into = [...repo.openPulls].filter(({ base }) => base === branch);
  for (const pull of [...repo.pullsFrom(branch), ...into]) markClosed(pull, actor, "not_planned");
}

/** Deletes a branch or a tag, unless it is protected. */
export function deleteRef(repo: Repo, actor: Account, ref: string): void {
  repo.requireRole(actor, "write");
  found(repo.refs.get(ref), "Reference does not exist", 422);
  const branch = /^refs\/heads\/(.+)/.exec(ref)?.[1];
  if (branch === undefined) repo.refs.delete(ref);
  else {
    enforceDeletionRules(repo, actor, branch);
    deleteBranch(repo, actor, branch);
  }
}

function recordPush(repo: Repo, push: Omit<Activity, "id" | "at">, commits: () => object): void {
  const { ref, before, after, actor, type } = push;
  repo.activity.push({ ...push, id: repo.world.nextId(), at: repo.world.stamp() });
  announce(repo, actor, "push", () => ({
    ref,
    before,
    after,
    created: before === NO_COMMIT,
    deleted: after === NO_COMMIT,
    forced: type === "force_push",
    base_ref: null,
    compare: `${repo.htmlUrl}/compare/${before}...${after}`,
    pusher: { name: actor.login, email: null },
    ...commits(),
  }));
}

function followHead(pull: Pull, actor: Account, after: string, forced: boolean): void {
  const { repo, headSha: before } = pull;
  pull.headSha = after;
  pull.pushes.push({ id: repo.world.nextId(), before });
  pull.baseSha = repo.head(pull.base);
  if (forced) recordEvent(pull, actor, "head_ref_force_pushed", commitDetails(repo, after));
  if (forced && repo.world.options.repointReviews) for (const review of pull.reviews) review.commitId = after;
  announceThread(pull, actor, "synchronize", { before, after });
}

function markMerged(pull: Pull, actor: Account, sha: string): void {
  const { repo } = pull;
  pull.merge = { sha, by: actor, at: repo.world.stamp() };
  recordEvent(pull, actor, "merged", commitDetails(repo, sha));
  markClosed(pull, actor, "completed");
  if (pull.base === repo.defaultBranch) closeMentioned(repo, actor, pull.body);
}
