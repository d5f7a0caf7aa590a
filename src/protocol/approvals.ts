import { changedAt } from "./content.ts";
import type { Draft } from "./draft.ts";
import { checkSighting } from "./freshness.ts";
import { coversChange, judge } from "./gate.ts";
import { taskOfPull } from "./lookups.ts";
import { observePull } from "./pulls.ts";
import type { Ruling } from "./refusals.ts";
import type { RequestOf } from "./requests.ts";
import { controllerOf, sameName } from "./roster.ts";
import { type Act, cameFrom, identify, isRefusal } from "./speaker.ts";
import { currentAttempt, isOver } from "./task.ts";
import { type Account, type Mark, secondOf, type Thread, threadKey } from "./values.ts";

const liftable = ["no-task", "outsider", "protected-file"];

/** The controller's or a maintainer's approval of a pull request that has no task. */
export async function approve(draft: Draft, act: Act, request: RequestOf<"sign">): Promise<Ruling> {
  const known = await draft.get("pull", threadKey(act.thread));
  // An approval may be heard of before the push that it approves.
  const isCurrent = act.review ? act.review.commit === known?.head : !known?.verdict?.approvedBy;
  const pull = isCurrent ? known : await observePull(draft, act.thread);
  const verdict = pull && pull.head !== pull.verdict?.head ? await judge(draft, pull) : pull?.verdict;
  const needed = verdict?.reasons.some(({ code }) => liftable.includes(code));
  // Where nothing needs lifting, a review is ordinary review and none of the bot's business.
  if (!needed) return act.review || verdict?.approvedBy ? undefined : { code: "no-task" };
  if (act.edit) return { code: "edited-comment", command: "/sign" };
  const { roster } = await draft.workspace();
  const controller = roster && controllerOf(roster).id;
  const by = await identify(draft, act, { act: "sign", as: request.as, likely: [] });
  if (isRefusal(by)) return act.review && by.code === "not-on-roster" ? undefined : by;
  if (!by.maintainer && !sameName(by.agent, controller)) return { code: "no-task" };
  if (by.strength === "asserted" && roster?.sharedAccounts === "refuse")
    return { code: "asserted-refused", agent: by.agent };
  const fresh = await observePull(draft, act.thread);
  if (fresh?.state !== "open") return { code: "no-pull-request" };
  if (!fresh.change.whole) return { code: "gate-broken", reasons: [{ code: "facts-unreadable" }] };
  const { files } = fresh.change;
  const filesAt = (commit: string): ReturnType<typeof changedAt> => changedAt(draft.facts, fresh, commit);
  const sighting = { act, at: draft.at, commit: request.commit, pull: fresh, files, filesAt };
  const unseen = await checkSighting({ ...sighting, stage: "D-sign" });
  if (unseen) return unseen;
  if (coversChange((await draft.get("grants", threadKey(fresh)))?.approval, fresh)) return undefined;
  const mark = { by, at: draft.at, commit: fresh.head, files, base: fresh.base, review: act.review?.id };
  await draft.emit({ type: "PullApproved", pull: act.thread, mark });
  return undefined;
}

/** Takes back an unlocked signature or an approval: the one that a review gave, or any earlier one of a reviewer. */
export async function withdraw(
  draft: Draft,
  pull: Thread,
  by: { review: number } | { reviewer: Account },
): Promise<void> {
  const workspace = await draft.workspace();
  const isMeant = (mark: Mark | undefined): boolean => {
    if (!mark) return false;
    if ("review" in by) return mark.review === by.review;
    return cameFrom(workspace, mark.by, by.reviewer) && secondOf(mark.at) <= secondOf(draft.at);
  };
  const task = await taskOfPull(draft, pull);
  const attempt = task && !isOver(task) ? currentAttempt(task) : undefined;
  if (task && !attempt?.lock && isMeant(attempt?.signature)) {
    await draft.emit({ type: "SignatureVoided", task: task.number, stage: task.current, why: "dismissed" });
  }
  if (isMeant((await draft.get("grants", threadKey(pull)))?.approval)) {
    await draft.emit({ type: "ApprovalWithdrawn", pull });
  }
}
