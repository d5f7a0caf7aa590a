import { sessionOfThread } from "../../protocol/bifrost/rules.ts";
import { dismissApproval } from "../../protocol/commands/approvals.ts";
import { finishDecision } from "../../protocol/finish-decision.ts";
import { observeChecks } from "../../protocol/gate/required-checks.ts";
import { pinLogin, rosterLogin } from "../../protocol/identity/accounts.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import { commitKey } from "../../protocol/model/keys.ts";
import { openPulls, pullsOn, taskOfThread } from "../../protocol/model/lookups.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { observeMergeGroup } from "../../protocol/observe/branches.ts";
import { observeIssue } from "../../protocol/observe/issues.ts";
import { observePull } from "../../protocol/observe/pulls.ts";
import { projectionKeys } from "../../store/keys.ts";
import { handleApiRequest } from "./api-requests.ts";
import type { Batch, Item } from "./batch.ts";
import { refreshConfig } from "./config.ts";
import type { Decision } from "./decision.ts";
import { followBranch, followMergeOnBranch } from "./default-branch.ts";
import { followSessionIssue, noteThread } from "./discussions.ts";
import { followOtherBase } from "./other-bases.ts";
import { handlePlan, handlePlannedIssue } from "./plans.ts";
import { actOf, handleUserInput } from "./user-input.ts";

/** Applies one item of the inbox to a changeset. */
export async function applyItem(batch: Batch, decision: Decision, item: Item): Promise<void> {
  const { changeset } = decision;
  const { repo, body: payload } = item;
  switch (payload.kind) {
    case "comment":
    case "issue":
    case "edit":
    case "review":
    case "label":
      return handleUserInput(batch, decision, repo, payload);
    case "dismissal":
      await dismissApproval(changeset, { repo, number: payload.number }, { review: payload.review });
      break;
    case "issue-news":
      await observeIssue(changeset, actOf(repo, payload), payload.news);
      await followSessionIssue(batch, decision, actOf(repo, payload), payload.news);
      break;
    case "look": {
      const thread = { repo, number: payload.number };
      const task = await taskOfThread(changeset, thread);
      if (task) changeset.reread.tasks.add(task.number);
      if (task || payload.always || (await sessionOfThread(changeset, thread)))
        changeset.reread.threads.add(threadKey(thread));
      return;
    }
    case "pull": {
      const push = payload.push && { ...payload.push, at: item.at, seenAt: item.receivedAt };
      const thread = { repo, number: payload.number };
      await followMergeOnBranch(batch, changeset, thread);
      await observePull(changeset, thread, { push });
      break;
    }
    case "branch":
      return finishDecision(changeset, await followBranch(batch, decision, repo, payload));
    case "push": {
      const isKnown = (await openPulls(changeset, repo)).some(
        ({ branch, fork, verdict }) => !fork && branch === payload.branch && verdict?.task !== undefined,
      );
      if (!isKnown) decision.presence.push({ login: rosterLogin(await changeset.workspace(), payload.sender) });
      await pinLogin(changeset, payload.sender);
      await followOtherBase(batch, changeset, repo, payload.branch);
      break;
    }
    case "base":
      await followOtherBase(batch, changeset, repo, payload.branch);
      break;
    case "checks": {
      const { roster } = await changeset.workspace();
      const required = [...(roster?.requireChecks ?? []), ...(roster?.checks ?? [])];
      if (required.some((name) => sameName(name, payload.name ?? name)))
        await observeChecks(changeset, repo, payload.head);
      break;
    }
    case "config":
      await refreshConfig(batch, changeset);
      break;
    case "merge-group": {
      const { head, destroyed } = payload;
      if (destroyed)
        changeset.put({
          kind: "group",
          key: commitKey(repo, head),
          document: { repo, head, members: [], whole: true },
        });
      else await observeMergeGroup(changeset, { repo, ...payload });
      break;
    }
    case "rerun":
      for (const pull of await pullsOn(changeset, repo, payload.head))
        await observePull(changeset, pull, { baseMoved: true });
      decision.projections.push({ key: projectionKeys.check(repo, payload.head), urgency: "check", afresh: true });
      break;
    case "api":
      return handleApiRequest(batch, decision, repo, payload);
    case "plan":
      return handlePlan(decision, payload);
    case "planned-issue":
      await handlePlannedIssue(decision, payload);
      break;
    case "threaded":
      return noteThread(changeset, payload);
  }
  return finishDecision(changeset);
}
