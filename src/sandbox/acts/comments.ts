import { type Post, revise } from "../model/post.ts";
import { Comment, type Review, type ReviewComment, Thread } from "../model/repo.ts";
import type { Account, Reaction } from "../model/values.ts";
import { found, invalid, limitLength, Refusal } from "../refusal.ts";
import { commentJson, issueJson } from "../shapes/threads.ts";
import { announce } from "./announce.ts";
import { MAX_BODY } from "./threads.ts";

export function checkBody(body: string): void {
  if (body.trim() === "") throw invalid("IssueComment", "body", "Body cannot be blank");
  limitLength("IssueComment", "body", body, MAX_BODY);
}

export function admitSpeaker(thread: Thread, actor: Account, what: string): void {
  const { repo, locked } = thread.repo.thread(thread.number);
  repo.admit(actor, "read");
  if (locked && (actor === repo.world.bot || !repo.grants(actor, "write"))) {
    throw new Refusal(403, `Unable to create ${what} because issue is locked.`);
  }
}

function admitEditor({ id, repo, author }: Comment, actor: Account): void {
  found(repo.comments.get(id));
  repo.admit(actor, actor === author ? "read" : "write");
}

function announceComment(comment: Comment, actor: Account, action: string, fields: object = {}): void {
  const { repo, thread } = comment;
  thread.touch();
  announce(repo, actor, "issue_comment", () => ({
    action,
    issue: issueJson(thread),
    comment: commentJson(comment),
    ...fields,
  }));
}

export function addComment(thread: Thread, actor: Account, body: string): Comment {
  admitSpeaker(thread, actor, "comment");
  const { commentsPerThread } = thread.repo.world.limits;
  if (thread.full || thread.comments.length >= commentsPerThread) {
    throw new Refusal(403, `Commenting is disabled on issues with more than ${commentsPerThread} comments`);
  }
  checkBody(body);
  const comment = new Comment(thread, actor, body);
  thread.comments.push(comment);
  thread.repo.comments.set(comment.id, comment);
  announceComment(comment, actor, "created");
  return comment;
}

export function editComment(comment: Comment, actor: Account, body: string): void {
  admitEditor(comment, actor);
  checkBody(body);
  if (body === comment.body) return;
  const changes = { body: revise(comment, actor, body, comment.repo.world.stamp()) };
  comment.touch();
  announceComment(comment, actor, "edited", { changes });
}

export function deleteComment(comment: Comment, actor: Account): void {
  admitEditor(comment, actor);
  const { comments } = comment.thread;
  comments.splice(comments.indexOf(comment), 1);
  comment.repo.comments.delete(comment.id);
  announceComment(comment, actor, "deleted");
}

export function purgeHistory(post: Post | Review, actor: Account): void {
  const { repo } = "pull" in post ? post.pull : post;
  repo.admit(actor, actor === post.author ? "read" : "write");
  for (const edit of post.edits) edit.purged ??= { by: actor, at: repo.world.stamp() };
}

export function react(
  post: Comment | ReviewComment | Thread,
  actor: Account,
  content: Reaction["content"],
): { reaction: Reaction; isNew: boolean } {
  admitSpeaker(post instanceof Thread ? post : post.thread, actor, "reaction");
  const earlier = post.reactionRecords.find((each) => each.author === actor && each.content === content);
  if (earlier) return { reaction: earlier, isNew: false };
  const { world } = post.repo;
  const reaction = { id: world.nextId(), author: actor, content, createdAt: world.stamp() };
  post.reactionRecords.push(reaction);
  return { reaction, isNew: true };
}
