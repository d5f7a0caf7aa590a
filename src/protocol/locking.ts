import { acknowledgedAttempt, markOf } from "./attempts.ts";
import type { Draft } from "./draft.ts";
import { type Evidence, evidenceOf } from "./evidence.ts";
import { holdFinder, holdsOf } from "./holds.ts";
import { tasksOver } from "./lookups.ts";
import { literalPattern, matcher, sameFiles } from "./paths.ts";
import { refreshPull } from "./pulls.ts";
import type { Ruling } from "./refusals.ts";
import { checkNotOwners, lockFollows } from "./repeats.ts";
import type { RequestOf } from "./requests.ts";
import { sameName } from "./roster.ts";
import { type Act, authorise, cameFrom, isRefusal } from "./speaker.ts";
import { stageBefore } from "./stages.ts";
import { currentAttempt, isOver, type Task } from "./task.ts";
import { signerOf } from "./turn.ts";
import type { Actor } from "./values.ts";
import type { Workspace } from "./workspace.ts";

/** What a lock on this content covers. D's lock covers the whole change, which needs no patterns. */
async function lockPatterns(draft: Draft, task: Task, { pull, files }: Evidence): Promise<string[]> {
  const { dispatch } = task.stages[task.current];
  if (!dispatch?.anyPath) return dispatch?.outputs ?? [];
  const isNamed = matcher(dispatch.outputs);
  const changed = files.map(([path]) => path).filter((path) => !isNamed(path));
  // A path that was only released to this pull request stays its holder's.
  const others = (await tasksOver(draft, pull.repo, changed)).filter(({ number }) => number !== task.number);
  const holdOn = holdFinder(others.flatMap(holdsOf));
  return [...dispatch.outputs, ...changed.filter((path) => !holdOn(path)).map(literalPattern)];
}

export async function freeze(draft: Draft, task: Task, by: Actor, evidence: Evidence): Promise<void> {
  const [mark, patterns] = [markOf(draft, task, by, evidence), await lockPatterns(draft, task, evidence)];
  await draft.emit({ type: "Locked", task: task.number, stage: task.current, mark, patterns });
}

function isSenderOf(workspace: Workspace, { from }: Act, by: Actor): boolean {
  return "agent" in from ? sameName(from.agent, by.agent) : cameFrom(workspace, by, from.account);
}

/** With `lock.onSign`, a signer's habitual `/lock` comes after the stage that it means has moved on. */
function followsOwnSignature(workspace: Workspace, act: Act, task: Task): boolean {
  const previous = stageBefore(task.current);
  const by = previous && task.stages[previous].attempt?.lock?.by;
  const { acknowledgedAt, signature } = currentAttempt(task) ?? {};
  if (!by || acknowledgedAt !== undefined || signature) return false;
  return isSenderOf(workspace, act, by);
}

export async function lock(draft: Draft, act: Act, known: Task, request: RequestOf<"lock">): Promise<Ruling> {
  const roster = await draft.roster();
  const { stage = known.current } = request;
  const named = known.stages[stage].attempt?.lock;
  const workspace = await draft.workspace();
  if (stage !== known.current && named && isSenderOf(workspace, act, named.by)) return undefined;
  if (roster.lock.onSign && followsOwnSignature(workspace, act, known)) return undefined;
  const likely = [currentAttempt(known)?.signature?.by.agent, signerOf(known, known.current, roster)];
  const by = await authorise(draft, act, { act: "lock", as: request.as, likely }, known);
  if (isRefusal(by)) return by;
  const task = await refreshPull(draft, known);
  if (stage !== task.current && !isOver(task)) return { code: "wrong-stage", named: stage, current: task.current };
  const attempt = acknowledgedAttempt(draft, task);
  if (isRefusal(attempt)) return attempt;
  if (attempt.lock) return undefined;
  const doubt = await checkNotOwners(draft, act, task, by, request);
  if (doubt) return doubt;
  const grounds = [attempt.signature ?? [], attempt.handIn ?? []]
    .flat()
    .filter((ground) => lockFollows(draft, act, task, by, request, ground));
  if (grounds.length === 0) return { code: "not-signed", stage };
  const evidence = await evidenceOf(draft, task);
  if (isRefusal(evidence)) return evidence;
  if (!grounds.some(({ files }) => sameFiles(files, evidence.files))) return { code: "not-signed", stage };
  await freeze(draft, task, by, evidence);
  return undefined;
}
