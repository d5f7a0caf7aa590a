import { invalid } from "../errors.ts";
import { Comment, Pull, type Repo, Thread } from "../model/repo.ts";
import type { Account } from "../model/values.ts";
import { repoJson } from "../shapes/accounts.ts";
import { issueJson } from "../shapes/threads.ts";
import { announceThread, recordEvent } from "./threads.ts";

/** The issue takes the next number of the other repository, and its old address redirects there. */
export function transferIssue(thread: Thread, actor: Account, to: Repo): Thread {
  const { repo } = thread.repo.thread(thread.number);
  if (thread instanceof Pull) throw invalid("PullRequest", "state", "a pull request cannot be transferred");
  repo.requireRole(actor, "write");
  to.requireRole(actor, "write");
  const moved = new Thread(to, thread.author, thread.title, thread.body);
  Object.assign(moved, { createdAt: thread.createdAt, state: thread.state, edits: thread.edits });
  for (const { id, author, body, createdAt, updatedAt, edits } of thread.comments) {
    const copy = Object.assign(new Comment(moved, author, body), { createdAt, updatedAt, edits });
    moved.comments.push(copy);
    to.comments.set(copy.id, copy);
    repo.comments.delete(id);
  }
  for (const name of thread.labels) {
    const label = to.labels.get(name.toLowerCase());
    if (label) moved.labelRecords.add(label);
  }
  thread.deleted = true;
  thread.movedTo = moved;
  recordEvent(moved, actor, "transferred");
  announceThread(thread, actor, "transferred", {
    changes: { new_issue: issueJson(moved), new_repository: repoJson(to) },
  });
  announceThread(moved, actor, "opened", { changes: { old_issue: issueJson(thread), old_repository: repoJson(repo) } });
  return moved;
}
