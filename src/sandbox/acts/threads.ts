import { invalid, limitLength } from "../errors.ts";
import { revise } from "../model/post.ts";
import { Pull, type Repo, type Thread } from "../model/repo.ts";
import type { Account, CloseReason } from "../model/values.ts";
import { issueJson, pullJson } from "../shapes/threads.ts";
import { announce } from "./announce.ts";

export const MAX_BODY = 65_536;

export interface ThreadText {
  title?: string | undefined;
  body?: string | undefined;
}

export function checkText({ title, body = "" }: ThreadText): void {
  if (title?.trim() === "") throw invalid("Issue", "title", "title can't be blank", "missing_field");
  limitLength("Issue", "title", title ?? "", 256);
  limitLength("Issue", "body", body, MAX_BODY);
}

/** Also refuses a thread that has been deleted. */
export function requireThreadAccess(thread: Thread, actor: Account, needed: "triage" | "write"): void {
  thread.repo.thread(thread.number).repo.requireAuthorOr(actor, thread.author, needed);
}

export function recordEvent(thread: Thread, actor: Account, event: string, details: object = {}): void {
  const { world, events } = thread.repo;
  const record = { id: world.nextId(), thread, event, actor, createdAt: world.stamp(), details };
  thread.events.push(record);
  events.push(record);
}

export function commitDetails(repo: Repo, sha: string): object {
  return { commit_id: sha, commit_url: `${repo.apiUrl}/commits/${sha}` };
}

/** Marks the thread as updated, and sends an `issues` or a `pull_request` webhook. */
export function announceThread(thread: Thread, actor: Account, action: string, fields: object = {}): void {
  const { repo, number } = thread;
  thread.touch();
  if (thread instanceof Pull) {
    announce(repo, actor, "pull_request", () => ({
      action,
      number,
      pull_request: pullJson(thread, action === "synchronize" ? thread.headSha : thread.shownSha),
      ...fields,
    }));
  } else announce(repo, actor, "issues", () => ({ action, issue: issueJson(thread), ...fields }));
}

/** `earlier` holds changes already made in the same edit, which share its webhook. */
export function editThread(thread: Thread, actor: Account, text: ThreadText, earlier: object = {}): void {
  requireThreadAccess(thread, actor, "write");
  checkText(text);
  const changes: Record<string, object> = { ...earlier };
  if (text.title !== undefined && text.title !== thread.title) {
    recordEvent(thread, actor, "renamed", { rename: { from: thread.title, to: text.title } });
    changes.title = { from: thread.title };
    thread.title = text.title;
  }
  if (text.body !== undefined && text.body !== thread.body) {
    changes.body = revise(thread, actor, text.body, thread.repo.world.stamp());
  }
  if (Object.keys(changes).length > 0) announceThread(thread, actor, "edited", { changes });
}

/** Closes without asking about rights, as GitHub does for a merge or a closing keyword. */
export function markClosed(thread: Thread, actor: Account, reason: CloseReason, commit?: string): void {
  const { repo } = thread;
  if (thread.state === "closed") return;
  thread.state = "closed";
  thread.closedAt = repo.world.stamp();
  thread.closedBy = actor;
  if (thread instanceof Pull) repo.openPulls.delete(thread);
  else thread.stateReason = reason;
  recordEvent(thread, actor, "closed", {
    state_reason: thread.stateReason,
    ...(commit && commitDetails(repo, commit)),
  });
  announceThread(thread, actor, "closed");
}

export function closeThread(thread: Thread, actor: Account, reason: CloseReason): void {
  requireThreadAccess(thread, actor, "triage");
  markClosed(thread, actor, reason);
}

export function reopenThread(thread: Thread, actor: Account): void {
  const { repo } = thread;
  requireThreadAccess(thread, actor, "triage");
  if (thread.state === "open") return;
  if (thread instanceof Pull) {
    if (thread.merged) throw invalid("PullRequest", "state", "a merged pull request cannot be reopened");
    thread.headSha = thread.headRepo.head(thread.head);
    thread.baseSha = repo.head(thread.base);
    repo.openPulls.add(thread);
  } else thread.stateReason = "reopened";
  thread.state = "open";
  thread.closedAt = null;
  thread.closedBy = null;
  recordEvent(thread, actor, "reopened", { state_reason: thread.stateReason });
  announceThread(thread, actor, "reopened");
}

export function deleteIssue(thread: Thread, actor: Account): void {
  if (thread instanceof Pull) throw invalid("PullRequest", "state", "a pull request cannot be deleted");
  requireThreadAccess(thread, actor, "write");
  thread.deleted = true;
  for (const { id } of thread.comments) thread.repo.comments.delete(id);
  announceThread(thread, actor, "deleted");
}

const closingKeyword = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+([\w.-]+\/[\w.-]+)?#(\d+)\b/gi;

export function closeMentioned(repo: Repo, actor: Account, text: string, commit?: string): void {
  for (const [, elsewhere, number] of text.matchAll(closingKeyword)) {
    const thread = (elsewhere ? repo.world.repos.get(elsewhere.toLowerCase()) : repo)?.threads[Number(number) - 1];
    if (thread && !thread.deleted) markClosed(thread, actor, "completed", commit);
  }
}
