import { changedAt } from "../gate/content.ts";
import { coversChange, judge } from "../gate/judge.ts";
import { checkSignerSawContent } from "../gate/signer-saw-content.ts";
import { cameFrom } from "../identity/accounts.ts";
import { controllerOf, sameName } from "../identity/roster.ts";
import { type Act, identify, isRefusal } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import { taskOfPull } from "../model/lookups.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import { finalStage } from "../model/stages.ts";
import { currentAttempt, isOver } from "../model/task.ts";
import { type Account, type Attestation, secondOf, type Thread, threadKey } from "../model/values.ts";
import { observePull } from "../observe/pulls.ts";

export const liftable = ["no-task", "outsider", "protected-file"];

/** The controller's or a maintainer's approval of a pull request that has no task. */
export async function approve(changeset: Changeset, act: Act, request: RequestOf<"sign">): Promise<Ruling> {
  const known = await changeset.get("pull", threadKey(act.thread));
  // An approval may be heard of before the push that it approves.
  const isCurrent = act.review ? act.review.commit === known?.head : !known?.verdict?.approvedBy;
  const pull = isCurrent ? known : await observePull(changeset, act.thread);
  const verdict = pull && pull.head !== pull.verdict?.head ? await judge(changeset, pull) : pull?.verdict;
  // An approval also confirms the new content of another task's files, whether they are forced open before it or after.
  const isHotFix =
    Boolean((await changeset.get("grants", threadKey(act.thread)))?.released.length) ||
    (act.review && verdict?.reasons.some(({ code }) => code === "held-by-task"));
  const needed = isHotFix || verdict?.reasons.some(({ code }) => liftable.includes(code));
  // Where nothing needs lifting, a review is ordinary review and none of the bot's business.
  if (!needed) return act.review || verdict?.approvedBy ? undefined : { code: "no-task" };
  if (act.edit) return { code: "edited-comment", command: "/sign" };
  const { roster } = await changeset.workspace();
  const controller = roster && controllerOf(roster).id;
  const by = await identify(changeset, act, { command: "sign", as: request.as, likely: [] });
  if (isRefusal(by)) return act.review && by.code === "not-on-roster" ? undefined : by;
  if (!by.maintainer && !sameName(by.agent, controller)) return { code: "no-task" };
  if (by.strength === "asserted" && roster?.sharedAccounts === "refuse")
    return { code: "asserted-refused", agent: by.agent };
  const fresh = await observePull(changeset, act.thread);
  if (fresh?.state !== "open") return { code: "no-pull-request" };
  if (secondOf(fresh.objectedAt ?? 0) >= secondOf(changeset.at)) return { code: "stale-act", stage: finalStage };
  if (!fresh.change.whole) return { code: "gate-broken", reasons: [{ code: "facts-unreadable" }] };
  const { files } = fresh.change;
  const filesAt = (commit: string): ReturnType<typeof changedAt> => changedAt(changeset.facts, fresh, commit);
  const signer = { act, at: changeset.at, commit: request.commit, pull: fresh, files, filesAt };
  const unseen = await checkSignerSawContent({ ...signer, stage: finalStage });
  if (unseen) return unseen;
  if (coversChange((await changeset.get("grants", threadKey(fresh)))?.approval, fresh)) return undefined;
  const attestation = { by, at: changeset.at, commit: fresh.head, files, base: fresh.base, review: act.review?.id };
  await changeset.emit({ type: "PullApproved", pull: act.thread, mark: attestation });
  return undefined;
}

/** Takes back an unlocked signature or an approval: the one that a review gave, or any earlier one of a reviewer. */
export async function dismissApproval(
  changeset: Changeset,
  pull: Thread,
  by: { review: number } | { reviewer: Account },
): Promise<void> {
  const workspace = await changeset.workspace();
  const isMeant = (attestation: Attestation | undefined): boolean => {
    if (!attestation) return false;
    if ("review" in by) return attestation.review === by.review;
    return cameFrom(workspace, attestation.by, by.reviewer) && secondOf(attestation.at) <= secondOf(changeset.at);
  };
  const task = await taskOfPull(changeset, pull);
  const attempt = task && !isOver(task) ? currentAttempt(task) : undefined;
  if (task && !attempt?.lock && isMeant(attempt?.signature)) {
    await changeset.emit({ type: "SignatureVoided", task: task.number, stage: task.current, why: "dismissed" });
  }
  if (isMeant((await changeset.get("grants", threadKey(pull)))?.approval)) {
    await changeset.emit({ type: "ApprovalWithdrawn", pull });
  }
}
