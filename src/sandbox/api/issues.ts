import { z } from "zod";
import { addComment, editComment, react } from "../acts/comments.ts";
import { addLabels, createLabel, openIssue, removeLabel, setLabels } from "../acts/labels.ts";
import { closeThread, editThread, reopenThread } from "../acts/threads.ts";
import { found } from "../errors.ts";
import type { Post } from "../model/post.ts";
import type { Comment, ReviewComment, Thread } from "../model/repo.ts";
import { reactionNames } from "../model/values.ts";
import { userJson } from "../shapes/accounts.ts";
import {
  commentJson,
  eventJson,
  issueJson,
  labelJson,
  labelsJson,
  pullJson,
  pullSummaryJson,
} from "../shapes/threads.ts";
import type { Exchange, Handlers } from "./exchange.ts";

const labelNames = z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]));
const labelList = z.union([labelNames, z.object({ labels: labelNames }).transform(({ labels }) => labels)]);
const newIssue = z.object({ title: z.string(), body: z.string().optional(), labels: labelNames.optional() });
const issueUpdate = newIssue.partial().extend({
  body: z.string().nullish(),
  state: z.enum(["open", "closed"]).optional(),
  state_reason: z.enum(["completed", "not_planned", "duplicate", "reopened"]).nullish(),
});
const commentText = z.object({ body: z.string() });
const newLabel = z.object({ name: z.string(), color: z.string().optional(), description: z.string().optional() });
const newReaction = z.object({ content: z.enum(reactionNames) });

function threadIn(call: Exchange): Thread {
  return call.repo.thread(call.id("issue_number"));
}

function commentIn(call: Exchange): Comment {
  return found(call.repo.comments.get(call.id("comment_id")));
}

function inState(call: Exchange, { state, deleted }: Thread): boolean {
  return !deleted && ["all", state].includes(call.query("state") ?? "open");
}

function updatedSince<T extends Post>(call: Exchange, posts: T[]): T[] {
  const since = call.since();
  return call.listed(posts).filter(({ updatedAt }) => updatedAt >= since);
}

function sorted<T extends Post>(call: Exchange, posts: T[], direction: string): T[] {
  const key = call.query("sort") === "updated" ? "updatedAt" : "createdAt";
  const ascending = posts.toSorted((a, b) => (a[key] === b[key] ? a.id - b.id : a[key] < b[key] ? -1 : 1));
  return direction === "asc" ? ascending : ascending.reverse();
}

export function listComments<T extends Post>(call: Exchange, comments: T[]): T[] {
  // GitHub ignores the direction unless a sort is given too.
  const direction = (call.query("sort") && call.query("direction")) ?? "asc";
  return call.page(sorted(call, updatedSince(call, comments), direction));
}

export function addReaction(call: Exchange, post: Comment | ReviewComment | Thread): object {
  const { reaction, isNew } = react(post, call.actor, call.body(newReaction).content);
  const { id, author, content, createdAt } = reaction;
  const json = { id, node_id: `RE_${id}`, user: userJson(call.world, author), content, created_at: createdAt };
  return isNew ? call.created(json) : json;
}

export const issueHandlers: Handlers = {
  "issues/list-for-repo": (call) => {
    const labels = call.query("labels")?.toLowerCase().split(",").filter(Boolean) ?? [];
    const creator = call.query("creator")?.toLowerCase();
    const threads = updatedSince(call, call.repo.threads).filter(
      (thread) =>
        inState(call, thread) &&
        (!creator || thread.author.login.toLowerCase() === creator) &&
        labels.every((wanted) => thread.labels.some((name) => name.toLowerCase() === wanted.trim())),
    );
    return call.page(sorted(call, threads, call.query("direction") ?? "desc")).map(issueJson);
  },

  "issues/create": (call) => call.created(issueJson(openIssue(call.repo, call.actor, call.body(newIssue)))),

  "issues/get": (call) => issueJson(threadIn(call)),

  "issues/update": (call) => {
    const thread = threadIn(call);
    const { title, body, labels, state, state_reason: reason } = call.body(issueUpdate);
    editThread(thread, call.actor, { title, body: body === null ? "" : body });
    if (labels) setLabels(thread, call.actor, labels);
    if (state === "open") reopenThread(thread, call.actor);
    if (state === "closed") closeThread(thread, call.actor, !reason || reason === "reopened" ? "completed" : reason);
    return issueJson(thread);
  },

  "issues/list-comments": (call) => call.page(updatedSince(call, threadIn(call).comments)).map(commentJson),

  "issues/list-comments-for-repo": (call) => listComments(call, [...call.repo.comments.values()]).map(commentJson),

  "issues/create-comment": (call) =>
    call.created(commentJson(addComment(threadIn(call), call.actor, call.body(commentText).body))),

  "issues/get-comment": (call) => commentJson(commentIn(call)),

  "issues/update-comment": (call) => {
    editComment(commentIn(call), call.actor, call.body(commentText).body);
    return commentJson(commentIn(call));
  },

  "reactions/create-for-issue": (call) => addReaction(call, threadIn(call)),

  "reactions/create-for-issue-comment": (call) => addReaction(call, commentIn(call)),

  "issues/list-events": (call) => call.page(call.listed(threadIn(call).events)).map(eventJson),

  "issues/list-events-for-repo": (call) => {
    const events = call
      .listed(call.repo.events)
      .filter(({ thread }) => !thread.deleted)
      .reverse();
    return call.page(events).map((event) => ({ ...eventJson(event), issue: issueJson(event.thread) }));
  },

  "issues/list-labels-on-issue": (call) => call.page(labelsJson(threadIn(call))),

  "issues/add-labels": (call) => {
    addLabels(threadIn(call), call.actor, call.body(labelList));
    return labelsJson(threadIn(call));
  },

  "issues/set-labels": (call) => {
    setLabels(threadIn(call), call.actor, call.body(labelList));
    return labelsJson(threadIn(call));
  },

  "issues/remove-label": (call) => {
    removeLabel(threadIn(call), call.actor, call.param("name"));
    return labelsJson(threadIn(call));
  },

  "issues/list-labels-for-repo": (call) =>
    call.page([...call.repo.labels.values()]).map((label) => labelJson(call.repo, label)),

  "issues/create-label": (call) => {
    const { name, color, description } = call.body(newLabel);
    call.repo.requireRole(call.actor, "write");
    return call.created(labelJson(call.repo, createLabel(call.repo, name, color, description)));
  },

  "pulls/list": (call) => {
    const { repo } = call;
    const pulls = call
      .listed(repo.pulls)
      .filter(
        (pull) =>
          inState(call, pull) &&
          call.allows("base", pull.base) &&
          call.allows("head", `${pull.headRepo.owner.login}:${pull.head}`),
      );
    const direction = call.query("direction") ?? (call.allows("sort", "created") ? "desc" : "asc");
    return call.page(sorted(call, pulls, direction)).map((pull) => pullSummaryJson(pull));
  },

  "pulls/get": (call) => pullJson(call.pull),
};
