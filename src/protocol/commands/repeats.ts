import { writesFrom } from "../identity/accounts.ts";
import { sameName } from "../identity/roster.ts";
import type { Act } from "../identity/speaker.ts";
import type { Changeset } from "../model/changeset.ts";
import { sameFiles } from "../model/paths.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import { currentAttempt, previousStage, type Task } from "../model/task.ts";
import { type Actor, type Attestation, type Files, repeatSeconds, secondOf } from "../model/values.ts";
import { objectionBy } from "./objections.ts";

/**
 * Refuses a command that was taken for the signer's, but may be the owner's, made from the same account. `files` is the
 * content as it is now.
 */
export async function checkNotOwners(
  changeset: Changeset,
  { from, review }: Act,
  task: Task,
  by: Actor,
  request: RequestOf<"sign" | "lock">,
  files?: Files,
): Promise<Ruling> {
  const { owner, handIn, voided, signature } = currentAttempt(task) ?? {};
  const calledFor = voided ?? handIn;
  const isInferred = "account" in from && !review && request.as === undefined && !sameName(owner, by.agent);
  if (!isInferred || owner === undefined || !writesFrom(await changeset.workspace(), owner, from.account))
    return undefined;
  const doubt: Ruling = { code: "say-who", command: `/${request.kind}`, candidates: [by.agent, owner] };
  // A signature would end the objection, and withdrawing is never inferred.
  if (request.kind === "sign" && objectionBy(task, by.agent)) return doubt;
  if (signature || !calledFor) return undefined;
  // After another push, a `/sign` is as likely to hand the new content in.
  if (files && handIn && !sameFiles(handIn.files, files)) return doubt;
  // Saying who it is would not help, and the signature is refused for its own reason.
  const isBarred = by.strength === "asserted" && (await changeset.roster()).sharedAccounts === "refuse";
  if (isBarred && request.kind === "sign") return undefined;
  const { toldAt = 0 } = await changeset.facts.clock(task.number, { id: by.agent });
  const wasCalled = toldAt !== "untold" && secondOf(changeset.at) >= secondOf(toldAt);
  return wasCalled && secondOf(changeset.at) - secondOf(calledFor.at) >= repeatSeconds ? undefined : doubt;
}

/** Whether a lock came after this hand-in or signature, and so can't be a repeat of the lock of the stage before. */
export function lockFollows(
  changeset: Changeset,
  act: Act,
  task: Task,
  by: Actor,
  request: RequestOf<"lock">,
  ground: Attestation,
): boolean {
  if (secondOf(changeset.at) !== secondOf(ground.at)) return changeset.at > ground.at;
  if (act.comment !== undefined && ground.comment !== undefined) return act.comment >= ground.comment;
  // Nothing orders a label, a review, an API call and a comment of one second.
  if (request.stage || "agent" in act.from) return true;
  const previous = previousStage(task, task.current);
  const lockedPrevious = previous && sameName(task.stages[previous].attempt?.lock?.by.agent, by.agent);
  return !lockedPrevious || sameName(ground.by.agent, by.agent);
}

/** Whether a comment is a copy of the rejection that began the rework, posted before the rework's `/ack`. */
export function repeatsRejection({ at }: Changeset, act: Act, task: Task, by: Actor, reason: string): boolean {
  const { setback } = task;
  const { acknowledgedAt = 0, acknowledgedIn, handIn } = currentAttempt(task) ?? {};
  if (act.comment === undefined || act.edit || setback?.kind !== "rejected") return false;
  const isCopy = setback.to === task.current && sameName(setback.by.agent, by.agent) && setback.reason === reason;
  if (!isCopy || secondOf(at) !== secondOf(acknowledgedAt)) return isCopy && at < acknowledgedAt;
  // Nothing orders a comment against an `/ack` made through the API, but with no hand-in there is nothing new to reject.
  return acknowledgedIn === undefined ? !handIn || secondOf(at) < secondOf(handIn.at) : act.comment < acknowledgedIn;
}
