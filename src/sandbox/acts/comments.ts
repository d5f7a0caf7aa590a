import { found, HttpError, invalid, limitLength } from "../errors.ts";
import { type Post, revise } from "../model/post.ts";
import { Comment, type Review, type ReviewComment, Thread } from "../model/repo.ts";
import type { Account, Reaction } from "../model/values.ts";
import { reviewCommentJson } from "../shapes/reviews.ts";
import { commentJson, issueJson, pullSummaryJson } from "../shapes/threads.ts";
import { announce } from "./announce.ts";
import { MAX_BODY } from "./threads.ts";

export function checkBody(body: string): void {
  if (body.trim() === "") throw invalid("IssueComment", "body", "Body cannot be blank");
  limitLength("IssueComment", "body", body, MAX_BODY);
}

export function requireMayPost(thread: Thread, actor: Account, what: string): void {
  const { repo, locked } = thread.repo.thread(thread.number);
  repo.requireRole(actor, "read");
  if (locked && (actor === repo.world.bot || !repo.grants(actor, "write"))) {
    throw new HttpError(403, `Unable to create ${what} because issue is locked.`);
  }
}

function requireEditor(comment: Comment | ReviewComment, actor: Account): void {
  const { id, repo, author } = comment;
  found(repo.comments.get(id) ?? repo.reviewComments.get(id));
  repo.requireAuthorOr(actor, author, "write");
}

export function announceComment(
  comment: Comment | ReviewComment,
  actor: Account,
  action: string,
  fields: object = {},
): void {
  const inConversation = comment instanceof Comment;
  comment.thread.touch();
  announce(comment.repo, actor, inConversation ? "issue_comment" : "pull_request_review_comment", () => ({
    action,
    ...(inConversation
      ? { issue: issueJson(comment.thread), comment: commentJson(comment) }
      : { comment: reviewCommentJson(comment), pull_request: pullSummaryJson(comment.thread) }),
    ...fields,
  }));
}

export function addComment(thread: Thread, actor: Account, body: string): Comment {
  requireMayPost(thread, actor, "comment");
  const { commentsPerThread } = thread.repo.world.limits;
  if (thread.full || thread.comments.length >= commentsPerThread) {
    throw new HttpError(403, `Commenting is disabled on issues with more than ${commentsPerThread} comments`);
  }
  checkBody(body);
  const comment = new Comment(thread, actor, body);
  thread.comments.push(comment);
  thread.repo.comments.set(comment.id, comment);
  announceComment(comment, actor, "created");
  return comment;
}

export function editComment(comment: Comment | ReviewComment, actor: Account, body: string): void {
  requireEditor(comment, actor);
  checkBody(body);
  if (body === comment.body) return;
  const changes = { body: revise(comment, actor, body, comment.repo.world.stamp()) };
  comment.touch();
  announceComment(comment, actor, "edited", { changes });
}

export function deleteComment(comment: Comment | ReviewComment, actor: Account): void {
  requireEditor(comment, actor);
  const { id, repo } = comment;
  const [listed, byId]: [Post[], Map<number, Post>] =
    comment instanceof Comment
      ? [comment.thread.comments, repo.comments]
      : [comment.thread.reviewComments, repo.reviewComments];
  listed.splice(listed.indexOf(comment), 1);
  byId.delete(id);
  announceComment(comment, actor, "deleted");
}

export function purgeHistory(post: Post | Review, actor: Account): void {
  const { repo } = "pull" in post ? post.pull : post;
  repo.requireAuthorOr(actor, post.author, "write");
  for (const edit of post.edits) edit.purged ??= { by: actor, at: repo.world.stamp() };
}

export function react(
  post: Comment | ReviewComment | Thread,
  actor: Account,
  content: Reaction["content"],
): { reaction: Reaction; isNew: boolean } {
  requireMayPost(post instanceof Thread ? post : post.thread, actor, "reaction");
  const earlier = post.reactionRecords.find((each) => each.author === actor && each.content === content);
  if (earlier) return { reaction: earlier, isNew: false };
  const { world } = post.repo;
  const reaction = { id: world.nextId(), author: actor, content, createdAt: world.stamp() };
  post.reactionRecords.push(reaction);
  return { reaction, isNew: true };
}
