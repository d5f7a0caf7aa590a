import { z } from "zod";
import { editComment } from "../acts/comments.ts";
import { editPull, mergePull, openPull } from "../acts/pulls.ts";
import { addReviewComment, dismissReview, editReview, submitReview } from "../acts/reviews.ts";
import { closeThread, reopenThread } from "../acts/threads.ts";
import { found, HttpError, invalid } from "../errors.ts";
import { type Change, diffTrees, findRenames } from "../git/diff.ts";
import { diverge } from "../git/history.ts";
import type { Pull, Review } from "../model/repo.ts";
import { changeJson, commitJson } from "../shapes/commits.ts";
import { reviewCommentJson, reviewJson } from "../shapes/reviews.ts";
import { pullJson } from "../shapes/threads.ts";
import type { Exchange, Handlers } from "./exchange.ts";

const MAX_LISTED_FILES = 3000;
const MAX_LISTED_COMMITS = 250;

const reviewStates = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" } as const;

const text = z.object({ body: z.string() });
const newPull = z.object({
  title: z.string(),
  head: z.string(),
  base: z.string(),
  body: z.string().optional(),
  draft: z.boolean().optional(),
});
const pullUpdate = newPull
  .pick({ title: true, base: true, body: true })
  .extend({ state: z.enum(["open", "closed"]) })
  .partial();
const mergeRequest = z.object({
  sha: z.string().optional(),
  commit_title: z.string().optional(),
  commit_message: z.string().optional(),
  merge_method: z.enum(["merge", "squash", "rebase"]).default("merge"),
});
const lineComment = text.extend({ path: z.string(), line: z.int().positive().optional() });
const newComment = z.union([text.extend({ in_reply_to: z.int() }), lineComment.extend({ commit_id: z.string() })]);
const newReview = z.object({
  // Without an event GitHub starts a pending review, which the sandbox does not keep.
  event: z.enum(["APPROVE", "REQUEST_CHANGES", "COMMENT"]),
  body: z.string().default(""),
  commit_id: z.string().optional(),
  comments: z.array(lineComment).default([]),
});

function reviewIn(call: Exchange): Review {
  return found(call.pull.reviews.find(({ id }) => id === call.id("review_id")));
}

function changesOf({ repo: { git }, baseSha }: Pull, head: string): Change[] {
  const { tree } = found(git.commits.get(head), "The commit is not part of the pull request", 422);
  return findRenames(diffTrees(git, diverge(git, baseSha, head).mergeBase?.tree, tree));
}

function requireInDiff(pull: Pull, commit: string, comments: { path: string }[]): void {
  const changed = new Set(changesOf(pull, commit).map(({ path }) => path));
  if (comments.every(({ path }) => changed.has(path))) return;
  throw new HttpError(422, "Validation Failed: the path is not part of the diff");
}

export const pullWriteHandlers: Handlers = {
  "pulls/create": (call) => call.created(pullJson(openPull(call.repo, call.actor, call.body(newPull)))),

  "pulls/update": (call) => {
    const { pull } = call;
    const { state, ...edit } = call.body(pullUpdate);
    if (Object.keys(edit).length > 0) editPull(pull, call.actor, edit);
    if (state === "open") reopenThread(pull, call.actor);
    if (state === "closed") closeThread(pull, call.actor, "not_planned");
    return pullJson(pull);
  },

  "pulls/list-files": (call) => {
    const { pull } = call;
    const { shownSha } = pull;
    const changes = changesOf(pull, shownSha).slice(0, MAX_LISTED_FILES);
    return call.page(changes).map((change) => changeJson(call.repo, shownSha, change));
  },

  "pulls/list-commits": (call) => {
    const { repo, baseSha, shownSha } = call.pull;
    const commits = diverge(repo.git, baseSha, shownSha).ahead.slice(0, MAX_LISTED_COMMITS);
    return call.page(commits).map((commit) => commitJson(repo, commit));
  },

  "pulls/merge": (call) => {
    const { pull } = call;
    const { sha = pull.headSha, merge_method: method, commit_title, commit_message } = call.body(mergeRequest);
    if (sha !== pull.headSha) throw new HttpError(409, "Head branch was modified. Review and try the merge again.");
    const title = commit_title ?? (commit_message && `${pull.title} (#${pull.number})`);
    const message = [title, commit_message].filter(Boolean).join("\n\n") || undefined;
    // An App that may commit past a branch's rules may merge past them too, so nothing here catches its mistakes.
    const bypass = call.actor.app?.id === call.repo.world.app.appId;
    const result = mergePull(pull, call.actor, { method, message, bypass });
    if (!result.merged) throw new HttpError(405, result.reason);
    return { ...result, message: "Pull Request successfully merged" };
  },

  "pulls/create-review": (call) => {
    const { pull } = call;
    const { event, body, commit_id: commit = pull.headSha, comments } = call.body(newReview);
    if (event !== "APPROVE" && body.trim() === "" && comments.length === 0) {
      throw new HttpError(422, `Validation Failed: a body is required for ${event}`);
    }
    requireInDiff(pull, commit, comments);
    return reviewJson(submitReview(pull, call.actor, reviewStates[event], { commit, body, comments }));
  },

  "pulls/get-review": (call) => reviewJson(reviewIn(call)),

  "pulls/update-review": (call) => {
    editReview(reviewIn(call), call.actor, call.body(text).body);
    return reviewJson(reviewIn(call));
  },

  "pulls/dismiss-review": (call) => {
    dismissReview(reviewIn(call), call.actor, call.body(z.object({ message: z.string() })).message);
    return reviewJson(reviewIn(call));
  },

  "pulls/create-review-comment": (call) => {
    const { pull } = call;
    const fields = call.body(newComment);
    if ("in_reply_to" in fields) {
      const replyTo = call.repo.reviewComments.get(fields.in_reply_to);
      if (replyTo?.thread !== pull)
        throw invalid("PullRequestReviewComment", "in_reply_to", "no such comment", "invalid");
      return call.created(reviewCommentJson(addReviewComment(pull, call.actor, fields.body, { replyTo })));
    }
    const { body, path, line, commit_id: commit } = fields;
    requireInDiff(pull, commit, [fields]);
    return call.created(reviewCommentJson(addReviewComment(pull, call.actor, body, { path, line, commit })));
  },

  "pulls/update-review-comment": (call) => {
    const comment = found(call.repo.reviewComments.get(call.id("comment_id")));
    editComment(comment, call.actor, call.body(text).body);
    return reviewCommentJson(comment);
  },
};
