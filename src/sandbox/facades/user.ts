import { type CheckFields, createCheck, rerequest, updateCheck } from "../acts/checks.ts";
import { addComment, deleteComment, editComment, purgeHistory, react } from "../acts/comments.ts";
import { type CommitOptions, type Files, mergeBranch, pushFiles, rebaseBranch } from "../acts/commits.ts";
import { addLabels, type IssueFields, openIssue, removeLabel } from "../acts/labels.ts";
import { dequeue, enqueue, landGroup } from "../acts/merge-queue.ts";
import { editPull, type MergeOptions, mergePull, openPull, type PullEdit } from "../acts/pulls.ts";
import { deleteBranch, type PushOptions, pushRef } from "../acts/refs.ts";
import {
  addReviewComment,
  dismissReview,
  editReview,
  type ReviewCommentOptions,
  type ReviewOptions,
  submitReview,
} from "../acts/reviews.ts";
import { setStatus } from "../acts/statuses.ts";
import { closeThread, deleteIssue, editThread, reopenThread, type ThreadText } from "../acts/threads.ts";
import { transferIssue } from "../acts/transfers.ts";
import { HttpError } from "../errors.ts";
import type { Commit } from "../git/objects.ts";
import type { Post } from "../model/post.ts";
import type { CheckRun, Comment, MergeGroup, Pull, Repo, Review, ReviewComment, Thread } from "../model/repo.ts";
import type {
  Account,
  CloseReason,
  CommitStatus,
  Conclusion,
  MergeResult,
  PullFields,
  Reaction,
} from "../model/values.ts";
import type { World } from "../model/world.ts";
import { forkRepo, type RepoFacade } from "./repo.ts";

/** A person or a bot. Each verb takes effect at once, queues its webhooks, and throws an HttpError where GitHub would refuse. */
export class User implements Account {
  login: string;
  readonly type: "User" | "Bot";
  readonly #world: World;

  constructor(
    world: World,
    login: string,
    readonly id: number,
    readonly app: Account["app"],
  ) {
    this.#world = world;
    this.login = login;
    this.type = app ? "Bot" : "User";
  }

  /** A personal token, which can do what the user's role in each repository allows. */
  token(): string {
    return this.#world.issueToken({ kind: "user", user: this });
  }

  /** The id stays, and the old login is free for anyone. No webhook tells of it. */
  rename(login: string): void {
    const { users, repos, reposById } = this.#world;
    if ((users.get(login.toLowerCase()) ?? this) !== this) throw new HttpError(422, `The login ${login} is taken`);
    users.delete(this.login.toLowerCase());
    users.set(login.toLowerCase(), this);
    this.login = login;
    for (const repo of reposById.values()) if (repo.owner === this) repos.set(repo.fullName.toLowerCase(), repo);
  }

  fork(repo: Repo): RepoFacade {
    return forkRepo(this.#world, repo, this);
  }

  transferIssue(thread: Thread, to: Repo): Thread {
    return transferIssue(thread, this, to);
  }

  openIssue(repo: Repo, fields: IssueFields): Thread {
    return openIssue(repo, this, fields);
  }

  editIssue(thread: Thread, text: ThreadText): void {
    editThread(thread, this, text);
  }

  deleteIssue(thread: Thread): void {
    deleteIssue(thread, this);
  }

  close(thread: Thread, reason: CloseReason = "completed"): void {
    closeThread(thread, this, reason);
  }

  reopen(thread: Thread): void {
    reopenThread(thread, this);
  }

  comment(thread: Thread, text: string): Comment {
    return addComment(thread, this, text);
  }

  commentOnDiff(pull: Pull, text: string, options: ReviewCommentOptions = {}): ReviewComment {
    return addReviewComment(pull, this, text, options);
  }

  editComment(comment: Comment | ReviewComment, text: string): void {
    editComment(comment, this, text);
  }

  deleteComment(comment: Comment | ReviewComment): void {
    deleteComment(comment, this);
  }

  /** Deletes the earlier texts from the edit history. Who edited, and when, stays. */
  purgeHistory(post: Post | Review): void {
    purgeHistory(post, this);
  }

  react(post: Comment | ReviewComment | Thread, content: Reaction["content"]): void {
    react(post, this, content);
  }

  label(thread: Thread, ...names: string[]): void {
    addLabels(thread, this, names);
  }

  unlabel(thread: Thread, name: string): void {
    removeLabel(thread, this, name);
  }

  /** Commits the files and pushes, making the branch if it is new. */
  push(repo: Repo, branch: string, files: Files, options: CommitOptions = {}): Commit {
    return pushFiles(repo, this, branch, files, options);
  }

  /** Points a branch, new or not, at a commit that exists already. */
  forcePush(repo: Repo, branch: string, to: string, options: PushOptions = {}): void {
    pushRef(repo, this, `refs/heads/${branch}`, repo.head(to), { force: true, ...options });
  }

  rebase(repo: Repo, branch: string, onto = repo.defaultBranch): Commit {
    return rebaseBranch(repo, this, branch, onto);
  }

  /** Merges the base into the head, like the "Update branch" button. */
  updateBranch(pull: Pull): Commit {
    return mergeBranch(pull.headRepo, this, pull.head, pull.base, pull.repo);
  }

  deleteBranch(repo: Repo, branch: string): void {
    repo.requireRole(this, "write");
    deleteBranch(repo, this, branch);
  }

  openPull(repo: Repo, fields: PullFields): Pull {
    return openPull(repo, this, fields);
  }

  editPull(pull: Pull, edit: PullEdit): void {
    editPull(pull, this, edit);
  }

  approve(pull: Pull, options: ReviewOptions = {}): Review {
    return submitReview(pull, this, "APPROVED", options);
  }

  requestChanges(pull: Pull, options: ReviewOptions = {}): Review {
    return submitReview(pull, this, "CHANGES_REQUESTED", options);
  }

  /** A review that only comments. */
  review(pull: Pull, options: ReviewOptions = {}): Review {
    return submitReview(pull, this, "COMMENTED", options);
  }

  editReview(review: Review, text: string): void {
    editReview(review, this, text);
  }

  dismiss(review: Review, message = "Dismissed"): void {
    dismissReview(review, this, message);
  }

  merge(pull: Pull, options: MergeOptions = {}): MergeResult {
    return mergePull(pull, this, options);
  }

  /** One group for each pull request, stacked in order. Their required checks must pass first, unless bypassed. */
  enqueue(pulls: Pull | Pull[], { bypass = false } = {}): MergeGroup[] {
    return [pulls].flat().map((pull) => enqueue(pull, this, bypass));
  }

  dequeue(group: MergeGroup): void {
    dequeue(group, this);
  }

  mergeGroup(group: MergeGroup): MergeResult {
    return landGroup(group, this);
  }

  rerun(check: CheckRun, { suite = false } = {}): void {
    rerequest(check, this, suite);
  }

  /** Only bots can. Each call makes a new run, which is a re-run if that `workflow` has one of the name. */
  reportCheck(repo: Repo, ref: string, name: string, fields: CheckFields = { conclusion: "success" }): CheckRun {
    repo.requireRole(this, "write");
    return createCheck(repo, this, repo.head(ref), name, fields);
  }

  finishCheck(run: CheckRun, conclusion: Conclusion): void {
    updateCheck(run, this, { conclusion });
  }

  reportStatus(repo: Repo, ref: string, context: string, state: CommitStatus["state"]): CommitStatus {
    return setStatus(repo, this, repo.head(ref), { context, state });
  }
}
