import { acknowledgedAttempt, markOf } from "./attempts.ts";
import type { Draft } from "./draft.ts";
import { type Evidence, evidenceOf } from "./evidence.ts";
import { holdFinder, holdsOf } from "./holds.ts";
import { tasksOver } from "./lookups.ts";
import { literalPattern, matcher, sameFiles } from "./paths.ts";
import { refreshPull } from "./pulls.ts";
import type { Ruling } from "./refusals.ts";
import type { RequestOf } from "./requests.ts";
import { sameName } from "./roster.ts";
import { type Act, authorise, isRefusal } from "./speaker.ts";
import { stageBefore } from "./stages.ts";
import { currentAttempt, type Task } from "./task.ts";
import { signerOf } from "./turn.ts";
import { type Actor, secondOf } from "./values.ts";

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

/** With `lock.onSign`, a signer's habitual `/lock` comes after the stage that it means has moved on. */
function followsOwnSignature({ from }: Act, task: Task): boolean {
  const previous = stageBefore(task.current);
  const by = previous && task.stages[previous].attempt?.lock?.by;
  const { acknowledgedAt, signature } = currentAttempt(task) ?? {};
  if (!by || acknowledgedAt !== undefined || signature) return false;
  return "agent" in from ? sameName(from.agent, by.agent) : sameName(from.account.login, by.login);
}

export async function lock(draft: Draft, act: Act, known: Task, request: RequestOf<"lock">): Promise<Ruling> {
  const roster = await draft.roster();
  if (roster.lock.onSign && followsOwnSignature(act, known)) return undefined;
  const likely = [currentAttempt(known)?.signature?.by.agent, signerOf(known, known.current, roster)];
  const by = await authorise(draft, act, { act: "lock", as: request.as, likely }, known);
  if (isRefusal(by)) return by;
  const task = await refreshPull(draft, known);
  const attempt = acknowledgedAttempt(draft, task);
  if (isRefusal(attempt)) return attempt;
  if (attempt.lock) return undefined;
  const ground = attempt.signature ?? attempt.handIn;
  if (!ground || secondOf(draft.at) < secondOf(ground.at)) return { code: "not-signed", stage: task.current };
  const evidence = await evidenceOf(draft, task);
  if (isRefusal(evidence)) return evidence;
  if (!sameFiles(ground.files, evidence.files)) return { code: "not-signed", stage: task.current };
  await freeze(draft, task, by, evidence);
  return undefined;
}
