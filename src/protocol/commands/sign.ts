import { checkNotOwnPush } from "../flows/signers-push.ts";
import { soleSignerOf } from "../flows/sole-signer.ts";
import { contentOf } from "../gate/content.ts";
import { checkBlock, checkExpectations, type Evidence, evidenceOf } from "../gate/evidence.ts";
import { lapsedChecks, unmetAmong, unmetChecks } from "../gate/required-checks.ts";
import { checkSignerSawContent } from "../gate/signer-saw-content.ts";
import type { UnmetCheck } from "../gate/verdict.ts";
import { wasReplaced } from "../identity/rights.ts";
import { controllerOf, type Roster, sameName } from "../identity/roster.ts";
import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import { acknowledgedAttempt, attest, handIn, revive } from "../lifecycle/attempts.ts";
import { recordFailure } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import { differingPaths } from "../model/paths.ts";
import type { Refusal, Ruling } from "../model/refusals.ts";
import type { RequestOf, StageBlockRequest } from "../model/requests.ts";
import { isFinal, stageIndex, stageTable } from "../model/stages.ts";
import { type Attempt, currentAttempt, isOver, ownerOf, previousStage, type Task } from "../model/task.ts";
import { signerOf } from "../model/turn.ts";
import { type Actor, secondOf } from "../model/values.ts";
import { refreshPull } from "../observe/pulls.ts";
import { freeze } from "./lock.ts";
import { endObjectionBy, objectionBy } from "./objections.ts";
import { checkNotOwners } from "./repeats.ts";

type SignRequest = RequestOf<"sign"> | StageBlockRequest;

async function checkContent(changeset: Changeset, task: Task, evidence: Evidence): Promise<Evidence | Refusal> {
  const refusal = await checkExpectations(changeset, task, evidence);
  if (isRefusal(refusal) && refusal.code === "expectation-unmet") {
    await recordFailure(changeset, {
      task,
      kind: "content",
      agent: currentAttempt(task)?.owner ?? "",
      cause: { code: "shortfall", shortfalls: refusal.shortfalls },
      // Missing the same mark again by another amount is the same cause.
      about: refusal.shortfalls.map((shortfall) => ({ ...shortfall, actual: undefined })),
      remedy: { code: "stays-with-owner" },
    });
  }
  return refusal;
}

function notGreen(unmet: UnmetCheck[]): Refusal {
  return { code: "checks-not-green", checks: unmet.map(({ check }) => check), unmet };
}

async function checkFinal(changeset: Changeset, task: Task, { pull }: Evidence): Promise<Ruling> {
  if (pull.draft) return { code: "draft-pull-request" };
  // An audit's push starts the stages' checks again. The gate waits for those, so the controller need not.
  const red = (await lapsedChecks(changeset, task, pull)).filter(({ state }) => state === "failed");
  const unmet = [...(await unmetChecks(changeset, pull)), ...red];
  return unmet.length > 0 ? notGreen(unmet) : undefined;
}

/** Whether this speaker's `/sign` hands the stage in or signs it. */
function meaningOf(
  act: Act,
  task: Task,
  roster: Roster,
  by: Actor,
  request: SignRequest,
): "hand-in" | "sign" | Refusal {
  const stage = task.current;
  const signer = signerOf(task, stage, roster);
  const isSigner = sameName(signer, by.agent);
  const isBare = !act.review && request.kind === "sign" && !request.stage && !request.commit;
  if (stageTable[stage].signer === "controller") {
    if (!isSigner) return { code: "not-allowed", act: "sign", agent: by.agent, allowed: [controllerOf(roster).id] };
    if (request.kind === "stage-block") return { code: "name-stage" };
    const signedLast = sameName(
      task.stages[previousStage(task, stage) ?? stage].attempt?.signature?.by.agent,
      by.agent,
    );
    return signedLast && !act.review && request.stage !== stage ? { code: "name-stage" } : "sign";
  }
  const owner = ownerOf(task, stage) ?? "";
  if (sameName(owner, by.agent)) return isSigner && roster.selfSign ? "sign" : "hand-in";
  // A replaced owner's late hand-in must not turn into a signature just because it also has the right to sign.
  if (wasReplaced(by, task) && isBare && !(isSigner && currentAttempt(task)?.handIn)) {
    return { code: "replaced", agent: by.agent, owner };
  }
  return request.kind === "sign" ? "sign" : { code: "not-allowed", act: "sign", agent: by.agent, allowed: [owner] };
}

function likelySigner(act: Act, task: Task, roster: Roster, request: SignRequest): (string | undefined)[] {
  if (stageTable[task.current].signer === "controller") return [];
  const attempt = currentAttempt(task);
  const handedIn = attempt?.handIn ?? attempt?.signature ?? attempt?.voided;
  const isSigners = act.review || (handedIn && request.kind === "sign" && !act.edit);
  return [isSigners ? signerOf(task, task.current, roster) : ownerOf(task, task.current)];
}

/** An edit never signs. It hands in once for each comment and attempt, and only where it can't be the signer's. */
function mayHandInByEdit(act: Act, task: Task, { owner, handIn }: Attempt, by: Actor, { as }: SignRequest): boolean {
  if (!stageTable[task.current].needsDispatch || !sameName(owner, by.agent)) return false;
  return !handIn || (handIn.comment !== act.comment && (by.strength !== "asserted" || as !== undefined));
}

export async function sign(changeset: Changeset, act: Act, known: Task, request: SignRequest): Promise<Ruling> {
  const roster = await changeset.roster();
  const likely = likelySigner(act, known, roster, request);
  const by = await authorise(changeset, act, { command: "sign", as: request.as, likely }, known);
  if (isRefusal(by)) {
    return by.code === "say-who" && isFinal(known.current) ? { ...by, command: "/sign D" } : by;
  }
  const task = await refreshPull(changeset, known);
  const stage = task.current;
  if (request.stage && request.stage !== stage && !isOver(task)) {
    const earlier = stageIndex(request.stage) < stageIndex(stage) ? task.stages[request.stage].attempt : undefined;
    if (sameName(earlier?.signature?.by.agent, by.agent)) return undefined;
    return { code: "wrong-stage", named: request.stage, current: stage };
  }
  const attempt = acknowledgedAttempt(changeset, task);
  if (isRefusal(attempt)) return attempt;
  const meant = meaningOf(act, task, roster, by, request);
  if (typeof meant !== "string") return meant;
  if (act.edit && !mayHandInByEdit(act, task, attempt, by, request))
    return { code: "edited-comment", command: "/sign" };
  const meaning = act.edit ? "hand-in" : meant;
  // It is decided late, and was not meant for the work that was taken up after it, such as the rework of a rejection.
  if (meaning === "sign" && secondOf(changeset.at) < secondOf(attempt.acknowledgedAt ?? 0))
    return { code: "stale-act", stage };
  if (task.stages[stage].waits.length > 0) return { code: "not-started", stage };
  const evidence = await evidenceOf(changeset, task);
  const files = isRefusal(evidence) ? undefined : evidence.files;
  const doubt = request.kind === "sign" ? await checkNotOwners(changeset, act, task, by, request, files) : undefined;
  if (doubt) return doubt;
  if (isRefusal(evidence)) return evidence;
  // Signing again changes nothing, unless it answers the signer's own objection.
  if (attempt.signature && !(meaning === "sign" && objectionBy(task, by.agent))) return undefined;
  // The gate does not see a file that joins a `commit` stage after its lock, yet the two could never agree on it.
  const unlocked = attempt.lock ? differingPaths(attempt.lock.files, evidence.files) : [];
  if (unlocked.length > 0) {
    return { code: "gate-broken", reasons: unlocked.map((path) => ({ code: "locked-file-changed", path, stage })) };
  }
  const mismatch = request.kind === "stage-block" ? await checkBlock(changeset, task, request, evidence) : undefined;
  if (mismatch) return mismatch;
  const commit = request.kind === "sign" ? request.commit : request.evidence.commit;
  if (meaning === "sign" || commit !== undefined) {
    const unseen = await checkSignerSawContent({
      ...evidence,
      act,
      at: changeset.at,
      commit,
      stage,
      filesAt: (seen) => contentOf(changeset.facts, task, evidence.pull, seen),
      handedIn: sameName(attempt.owner, by.agent) ? undefined : attempt.handIn?.files,
    });
    if (unseen) return unseen;
  }
  const checked = await checkContent(changeset, task, evidence);
  if (isRefusal(checked)) return checked;
  const unmet =
    meaning === "sign" ? await unmetAmong(changeset, checked.pull, task.stages[stage].dispatch?.checks ?? []) : [];
  // An owner that signs its own stage hands in first, like any other, while the checks are not green.
  if (unmet.length > 0 && (attempt.handIn || !sameName(attempt.owner, by.agent))) {
    return notGreen(unmet.map(({ check, state }) => ({ check, state })));
  }
  if (meaning === "sign" && unmet.length === 0 && attempt.checks?.passed === false) {
    await changeset.emit({ type: "ChecksPassed", task: task.number, stage, commit: checked.pull.head });
  }
  if (meaning === "hand-in" || unmet.length > 0) {
    await handIn(changeset, task, by, checked, act.comment);
    if (!act.edit) await endObjectionBy(changeset, task, by, "signed");
    return undefined;
  }
  return giveSignature(changeset, act, task, by, checked);
}

async function giveSignature(
  changeset: Changeset,
  act: Act,
  task: Task,
  by: Actor,
  evidence: Evidence,
): Promise<Ruling> {
  const roster = await changeset.roster();
  const stage = task.current;
  // Within one second, an objection beats a signature.
  if (secondOf(objectionBy(task, by.agent)?.latest.at ?? 0) >= secondOf(changeset.at))
    return { code: "stale-act", stage };
  if (by.strength === "asserted" && roster.sharedAccounts === "refuse")
    return { code: "asserted-refused", agent: by.agent };
  // A deputy or the controller may sign in the signer's place, but not to be the only one to have seen its own work.
  if (sameName(soleSignerOf(task, { stage, signer: by.agent }), by.agent) && !isFinal(stage))
    return { code: "sole-signer", agent: by.agent };
  const pushed = await checkNotOwnPush(changeset, task, by.agent, evidence);
  if (pushed) return pushed;
  if (isFinal(stage)) {
    // D needs no /ack, so nothing else keeps a signature from following an objection made in the same second.
    const objected = task.setback?.kind === "rejected" && task.setback.to === stage ? task.setback.at : undefined;
    if (objected !== undefined && secondOf(objected) >= secondOf(changeset.at)) return { code: "stale-act", stage };
    const unready = await checkFinal(changeset, task, evidence);
    if (unready) return unready;
  }
  await endObjectionBy(changeset, task, by, "signed");
  if (currentAttempt(task)?.signature) return undefined;
  const mark = { ...attest(changeset, task, by, evidence), review: act.review?.id, comment: act.comment };
  await changeset.emit({ type: "Signed", task: task.number, stage, mark });
  await revive(changeset, task);
  if (roster.lock.onSign && !currentAttempt(task)?.lock) await freeze(changeset, task, by, evidence);
  return undefined;
}
