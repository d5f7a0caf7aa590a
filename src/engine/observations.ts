import { sessionOfThread } from "../bifrost/rules.ts";
import { changedBetween } from "../github/git.ts";
import type { Signal } from "../github/signals.ts";
import { withdraw } from "../protocol/approvals.ts";
import { observeBranch, observeMergeGroup } from "../protocol/branches.ts";
import { observeIssue } from "../protocol/issues.ts";
import { openPulls, taskOfThread } from "../protocol/lookups.ts";
import { matcher } from "../protocol/paths.ts";
import { observePull } from "../protocol/pulls.ts";
import { sameName } from "../protocol/roster.ts";
import { settle } from "../protocol/settle.ts";
import type { Task } from "../protocol/task.ts";
import { threadKey } from "../protocol/values.ts";
import type { InboxItem } from "../store/inbox.ts";
import { hearCall } from "./api-calls.ts";
import { refreshConfig } from "./config.ts";
import type { Decision } from "./decision.ts";
import { followSessionIssue, noteThread } from "./discussions.ts";
import type { Round } from "./round.ts";
import { actOf, hear } from "./speech.ts";

const isRecord = matcher(["OVERVIEW.md", "COORDINATION.md", "README.md", ".paidan"]);

async function followBranch(
  round: Round,
  decision: Decision,
  repo: number,
  signal: Extract<Signal, { kind: "branch" }>,
): Promise<Task[]> {
  const { draft } = decision;
  const { git, github } = round.runtime;
  const known = await draft.get("branch", repo);
  if (signal.own && signal.own.before === known?.tip) {
    draft.put({ kind: "branch", key: `${repo}`, document: { ...known, tip: signal.own.after } });
    return [];
  }
  const client = await round.client(repo);
  const tip = await draft.facts.tip(repo, client.address.defaultBranch);
  if (tip === undefined || tip === known?.tip) return [];
  const [comparison] = await Promise.all([
    known?.tip ? git.compare(client, known.tip, tip) : undefined,
    refreshConfig(round, draft),
  ]);
  const rewritten =
    known?.tip && !comparison?.forward ? [await git.tree(client, known.tip), await git.tree(client, tip)] : [];
  const changed = rewritten[0] && rewritten[1] ? changedBetween(rewritten[0], rewritten[1]) : (comparison?.files ?? []);
  const bot = await github.botLogin();
  const commits = comparison?.commits ?? [];
  const inHub = repo === round.workspace;
  const wroteRecords = inHub && commits.some(({ author }) => sameName(author, bot));
  const onlyOwn = comparison?.forward && commits.every(({ author }) => sameName(author, bot));
  const hasRecords = inHub && (await round.runtime.store.views.exists(repo, "records"));
  if (hasRecords && !onlyOwn && changed.some(([path]) => isRecord(path)))
    decision.views.push({ key: "records", urgency: "lagging", afresh: true });
  const files = changed.filter(([path]) => !(wroteRecords && isRecord(path)));
  return observeBranch(draft, {
    repo,
    tip,
    files,
    commits: commits.map(({ sha }) => sha),
    by: signal.own ? undefined : signal.by,
    rewritten: known?.tip !== undefined && !comparison?.forward,
  });
}

/** Applies one item of the inbox to a draft. */
export async function apply(round: Round, decision: Decision, item: InboxItem<Signal>): Promise<void> {
  const { draft } = decision;
  const { repo, body: signal } = item;
  switch (signal.kind) {
    case "comment":
    case "issue":
    case "edit":
    case "review":
    case "label":
      return hear(round, decision, repo, signal);
    case "dismissal":
      await withdraw(draft, { repo, number: signal.number }, { review: signal.review });
      break;
    case "issue-news":
      await observeIssue(draft, actOf(repo, signal), signal.news);
      await followSessionIssue(round, decision, actOf(repo, signal), signal.news);
      break;
    case "look": {
      const thread = { repo, number: signal.number };
      const task = await taskOfThread(draft, thread);
      if (task) draft.reread.tasks.add(task.number);
      if (task || signal.always || (await sessionOfThread(draft, thread))) draft.reread.threads.add(threadKey(thread));
      return;
    }
    case "pull": {
      const push = signal.push && { ...signal.push, at: item.at, seenAt: item.receivedAt };
      const thread = { repo, number: signal.number };
      if (push?.base !== undefined && (await draft.get("pull", threadKey(thread)))?.head !== push.head) {
        // Begun beside the read of the pull request. It is used, and its failure met, only if that read asks for the same.
        draft.facts.change(repo, { base: push.base, head: push.head }).catch(() => {});
      }
      await observePull(draft, thread, { push });
      break;
    }
    case "branch":
      return settle(draft, await followBranch(round, decision, repo, signal));
    case "push": {
      const isKnown = (await openPulls(draft, repo)).some(
        ({ branch, verdict }) => branch === signal.branch && verdict?.task !== undefined,
      );
      if (!isKnown) decision.presence.push({ login: signal.sender.login });
      return;
    }
    case "config":
      await refreshConfig(round, draft);
      break;
    case "merge-group": {
      const { head, destroyed } = signal;
      if (destroyed)
        draft.put({ kind: "group", key: `${repo}:${head}`, document: { repo, head, members: [], whole: true } });
      else await observeMergeGroup(draft, { repo, ...signal });
      break;
    }
    case "rerun":
      for (const pull of await draft.find("pull", { equal: [`head:${repo}:${signal.head}`] }))
        await observePull(draft, pull, { baseMoved: true });
      decision.views.push({ key: `check:${repo}:${signal.head}`, urgency: "check", afresh: true });
      break;
    case "api":
      return hearCall(round, decision, repo, signal);
    case "threaded":
      return noteThread(draft, signal);
  }
  return settle(draft);
}
