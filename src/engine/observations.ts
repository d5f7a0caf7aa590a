import { sessionOfThread } from "../bifrost/rules.ts";
import type { Signal } from "../github/signals.ts";
import { withdraw } from "../protocol/approvals.ts";
import { observeMergeGroup } from "../protocol/branches.ts";
import { observeIssue } from "../protocol/issues.ts";
import { openPulls, taskOfThread } from "../protocol/lookups.ts";
import { observePull } from "../protocol/pulls.ts";
import { observeChecks } from "../protocol/required-checks.ts";
import { sameName } from "../protocol/roster.ts";
import { settle } from "../protocol/settle.ts";
import { rosterLogin } from "../protocol/speaker.ts";
import { threadKey } from "../protocol/values.ts";
import type { InboxItem } from "../store/inbox.ts";
import { hearCall } from "./api-calls.ts";
import { refreshConfig } from "./config.ts";
import type { Decision } from "./decision.ts";
import { followBranch, followMergeOnBranch } from "./default-branch.ts";
import { followSessionIssue, noteThread } from "./discussions.ts";
import type { Round } from "./round.ts";
import { actOf, hear } from "./speech.ts";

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
      await followMergeOnBranch(round, draft, thread);
      await observePull(draft, thread, { push });
      break;
    }
    case "branch":
      return settle(draft, await followBranch(round, decision, repo, signal));
    case "push": {
      const isKnown = (await openPulls(draft, repo)).some(
        ({ branch, fork, verdict }) => !fork && branch === signal.branch && verdict?.task !== undefined,
      );
      if (!isKnown) decision.presence.push({ login: rosterLogin(await draft.workspace(), signal.sender) });
      return;
    }
    case "checks": {
      const required = (await draft.workspace()).roster?.requireChecks ?? [];
      if (required.some((name) => sameName(name, signal.name ?? name))) await observeChecks(draft, repo, signal.head);
      break;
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
