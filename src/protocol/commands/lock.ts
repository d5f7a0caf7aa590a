import { type Evidence, evidenceOf } from "../gate/evidence.ts";
import { holdFinder, holdsOf } from "../holds/holds.ts";
import { cameFrom } from "../identity/accounts.ts";
import { sameName } from "../identity/roster.ts";
import { type Act, authorise, isRefusal } from "../identity/speaker.ts";
import { acknowledgedAttempt, attest } from "../lifecycle/attempts.ts";
import type { Changeset } from "../model/changeset.ts";
import { tasksOver } from "../model/lookups.ts";
import { literalPattern, matcher, sameFiles } from "../model/paths.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import { currentAttempt, isOver, previousStage, type Task } from "../model/task.ts";
import { signerOf } from "../model/turn.ts";
import type { Actor } from "../model/values.ts";
import type { Workspace } from "../model/workspace.ts";
import { refreshPull } from "../observe/pulls.ts";
import { checkNotOwners, lockFollows } from "./repeats.ts";

/** What a lock on this content covers. D's lock covers the whole change, which needs no patterns. */
async function lockPatterns(changeset: Changeset, task: Task, { pull, files }: Evidence): Promise<string[]> {
  const { dispatch } = task.stages[task.current];
  if (!dispatch?.anyPath) return dispatch?.outputs ?? [];
  const isNamed = matcher(dispatch.outputs);
  const changed = files.map(([path]) => path).filter((path) => !isNamed(path));
  // A path that was only released to this pull request stays its holder's.
  const others = (await tasksOver(changeset, pull.repo, changed)).filter(({ number }) => number !== task.number);
  const holdOn = holdFinder(others.flatMap(holdsOf));
  return [...dispatch.outputs, ...changed.filter((path) => !holdOn(path)).map(literalPattern)];
}

export async function freeze(changeset: Changeset, task: Task, by: Actor, evidence: Evidence): Promise<void> {
  const [attestation, patterns] = [
    attest(changeset, task, by, evidence),
    await lockPatterns(changeset, task, evidence),
  ];
  await changeset.emit({ type: "Locked", task: task.number, stage: task.current, mark: attestation, patterns });
}

function isSenderOf(workspace: Workspace, { from }: Act, by: Actor): boolean {
  return "agent" in from ? sameName(from.agent, by.agent) : cameFrom(workspace, by, from.account);
}

/** With `lock.onSign`, a signer's habitual `/lock` comes after the stage that it means has moved on. */
function followsOwnSignature(workspace: Workspace, act: Act, task: Task): boolean {
  const previous = previousStage(task, task.current);
  const by = previous && task.stages[previous].attempt?.lock?.by;
  const { acknowledgedAt, signature } = currentAttempt(task) ?? {};
  if (!by || acknowledgedAt !== undefined || signature) return false;
  return isSenderOf(workspace, act, by);
}

export async function lock(changeset: Changeset, act: Act, known: Task, request: RequestOf<"lock">): Promise<Ruling> {
  const roster = await changeset.roster();
  const { stage = known.current } = request;
  const named = known.stages[stage].attempt?.lock;
  const workspace = await changeset.workspace();
  if (stage !== known.current && named && isSenderOf(workspace, act, named.by)) return undefined;
  if (roster.lock.onSign && followsOwnSignature(workspace, act, known)) return undefined;
  const likely = [currentAttempt(known)?.signature?.by.agent, signerOf(known, known.current, roster)];
  const by = await authorise(changeset, act, { command: "lock", as: request.as, likely }, known);
  if (isRefusal(by)) return by;
  const task = await refreshPull(changeset, known);
  if (stage !== task.current && !isOver(task)) return { code: "wrong-stage", named: stage, current: task.current };
  const attempt = acknowledgedAttempt(changeset, task);
  if (isRefusal(attempt)) return attempt;
  if (attempt.lock) return undefined;
  const doubt = await checkNotOwners(changeset, act, task, by, request);
  if (doubt) return doubt;
  const grounds = [attempt.signature ?? [], attempt.handIn ?? []]
    .flat()
    .filter((ground) => lockFollows(changeset, act, task, by, request, ground));
  if (grounds.length === 0) return { code: "not-signed", stage };
  const evidence = await evidenceOf(changeset, task);
  if (isRefusal(evidence)) return evidence;
  if (!grounds.some(({ files }) => sameFiles(files, evidence.files))) return { code: "not-signed", stage };
  await freeze(changeset, task, by, evidence);
  return undefined;
}
