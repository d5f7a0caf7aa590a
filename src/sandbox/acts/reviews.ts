import { found, HttpError, invalid } from "../errors.ts";
import { diffTrees } from "../git/diff.ts";
import { diverge } from "../git/history.ts";
import { revise } from "../model/post.ts";
import { type Pull, type Review, ReviewComment } from "../model/repo.ts";
import type { Account } from "../model/values.ts";
import { reviewJson } from "../shapes/reviews.ts";
import { pullSummaryJson } from "../shapes/threads.ts";
import { announce } from "./announce.ts";
import { announceComment, checkBody, requireMayPost } from "./comments.ts";
import { recordEvent } from "./threads.ts";

export interface DiffPlace {
  /** Default: the first file that the pull request changes. */
  path?: string | undefined;
  line?: number | undefined;
}

export interface ReviewOptions {
  /** Default: the present head. */
  commit?: string | undefined;
  body?: string | undefined;
  /** Comments on the diff that are submitted with the review. */
  comments?: (DiffPlace & { body: string })[] | undefined;
}

export interface ReviewCommentOptions extends DiffPlace {
  commit?: string | undefined;
  replyTo?: ReviewComment | undefined;
}

function announceReview(review: Review, actor: Account, action: string, fields: object = {}): void {
  const { pull } = review;
  pull.touch();
  announce(pull.repo, actor, "pull_request_review", () => ({
    action,
    review: { ...reviewJson(review), state: review.state.toLowerCase(), body: review.body || null },
    pull_request: pullSummaryJson(pull),
    ...fields,
  }));
}

function pathOnDiff({ repo: { git }, baseSha }: Pull, sha: string, path: string | undefined): string {
  const changes = diffTrees(git, diverge(git, baseSha, sha).mergeBase?.tree, git.commit(sha).tree);
  const change = changes.find((each) => path === undefined || each.path === path);
  if (!change) throw invalid("PullRequestReviewComment", "path", "could not be resolved");
  return change.path;
}

function addReview(
  pull: Pull,
  author: Account,
  state: Review["state"],
  { commit = pull.headSha, body = "", comments = [] }: ReviewOptions,
  replyTo?: ReviewComment,
): { review: Review; comments: ReviewComment[] } {
  const { repo } = pull;
  const { world } = repo;
  repo.requireRole(author, "read");
  if (author === pull.author && state !== "COMMENTED") {
    throw new HttpError(
      422,
      `Can not ${state === "APPROVED" ? "approve" : "request changes on"} your own pull request`,
    );
  }
  const commitId = repo.head(commit);
  const placed = comments.map(({ path, line = 1, body: text }) => {
    checkBody(text);
    return { text, place: { line, replyTo, path: replyTo?.path ?? pathOnDiff(pull, commitId, path) } };
  });
  const review = { id: world.nextId(), pull, author, state, body, commitId, submittedAt: world.stamp(), edits: [] };
  pull.reviews.push(review);
  repo.reviews.set(review.id, review);
  const made = placed.map(({ text, place }) => new ReviewComment(review, text, place));
  announceReview(review, author, "submitted");
  for (const comment of made) {
    pull.reviewComments.push(comment);
    repo.reviewComments.set(comment.id, comment);
    announceComment(comment, author, "created");
  }
  return { review, comments: made };
}

export function submitReview(pull: Pull, author: Account, state: Review["state"], options: ReviewOptions): Review {
  return addReview(pull, author, state, options).review;
}

export function editReview(review: Review, actor: Account, body: string): void {
  const { repo } = review.pull;
  repo.requireAuthorOr(actor, review.author, "write");
  if (body === review.body) return;
  announceReview(review, actor, "edited", { changes: { body: revise(review, actor, body, repo.world.stamp()) } });
}

export function dismissReview(review: Review, actor: Account, message: string): void {
  const { pull, state, id } = review;
  pull.repo.requireRole(actor, "write");
  if (state === "COMMENTED" || state === "DISMISSED") throw invalid("Review", "state", `it is ${state.toLowerCase()}`);
  review.state = "DISMISSED";
  const dismissal = { state: state.toLowerCase(), review_id: id, dismissal_message: message };
  recordEvent(pull, actor, "review_dismissed", { dismissed_review: dismissal });
  announceReview(review, actor, "dismissed");
}

/** GitHub wraps a lone comment on the diff in a review of its own, with no text. */
export function addReviewComment(
  pull: Pull,
  actor: Account,
  body: string,
  { commit, replyTo, ...place }: ReviewCommentOptions = {},
): ReviewComment {
  requireMayPost(pull, actor, "comment");
  return found(addReview(pull, actor, "COMMENTED", { commit, comments: [{ ...place, body }] }, replyTo).comments[0]);
}
