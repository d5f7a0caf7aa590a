import { cameFrom, entriesOf, writesFrom } from "../identity/accounts.ts";
import { checkRight } from "../identity/rights.ts";
import { agentNamed, controllerOf, type Roster, sameName } from "../identity/roster.ts";
import { type Act, candidatesFor, isRefusal } from "../identity/speaker.ts";
import { acknowledgedAttempt } from "../lifecycle/attempts.ts";
import type { Changeset } from "../model/changeset.ts";
import { stageNames, stagesFrom, stageTable } from "../model/stages.ts";
import { currentAttempt, isOver, type Objection, ownerOf, type Task } from "../model/task.ts";
import { signerOf } from "../model/turn.ts";
import { type Account, type Actor, secondOf, threadKey } from "../model/values.ts";

/** What reads like a rejection, and was not obeyed as one. */
export interface UnclearRejection {
  why: string;
  text: string;
  as?: string;
}

const longestText = 2000;

export function objectionBy(task: Task, agent: string): Objection | undefined {
  return task.objections?.find(({ by }) => sameName(by.agent, agent));
}

/** Whom a shared login's rejection is taken for. */
export function likelyRejecters(task: Task, roster: Roster): (string | undefined)[] {
  const stage = task.current;
  const auditing = stageTable[stage].owner === "auditor" && !currentAttempt(task)?.handIn;
  const objectors = task.objections?.map(({ by }) => by.agent) ?? [];
  return [...objectors, auditing ? ownerOf(task, stage) : undefined, signerOf(task, stage, roster)];
}

/** Whether the act came after the objection was last made. Comments of one second keep the order of their ids. */
export function follows({ at }: Changeset, { comment }: Act, { latest }: Objection): boolean {
  if (secondOf(at) !== secondOf(latest.at)) return at > latest.at;
  return comment === undefined || latest.comment === undefined || comment >= latest.comment;
}

export async function endObjectionBy(
  changeset: Changeset,
  task: Task,
  by: Actor,
  how: "signed" | "rejected",
): Promise<void> {
  const objection = objectionBy(task, by.agent);
  // Within one second, an objection beats a signature.
  const earliest = secondOf(objection?.latest.at ?? 0) + (how === "signed" ? 1 : 0);
  if (!objection || secondOf(changeset.at) < earliest) return;
  await changeset.emit({ type: "ObjectionEnded", task: task.number, agent: objection.by.agent, by, how });
}

/** The task at each stage that the act may have meant: the present one, and any that passed before it was heard. */
function stagesMeant(changeset: Changeset, task: Task): Task[] {
  const second = secondOf(changeset.at);
  if (isOver(task) || secondOf(task.setback?.at ?? 0) > second) return [];
  const isRepeat = secondOf(task.setback?.at ?? 0) === second && task.setback?.kind === "rejected";
  const passed = stageNames.filter((stage) => {
    const { since = Number.POSITIVE_INFINITY, signature, lock } = task.stages[stage].attempt ?? {};
    const end = Math.max(signature?.at ?? 0, lock?.at ?? 0);
    return !isRepeat && stage !== task.current && secondOf(since) <= second && second <= secondOf(end);
  });
  const present = isRefusal(acknowledgedAttempt(changeset, task)) ? [] : [task];
  return [...present, ...passed.map((current) => ({ ...task, current }))];
}

/** The agents that may be behind an account. Where the text names one of them, it is that one. */
async function actorsBehind(
  changeset: Changeset,
  act: Act,
  account: Account,
  task: Task,
  as?: string,
): Promise<Actor[]> {
  const [workspace, roster] = [await changeset.workspace(), await changeset.roster()];
  const named = as !== undefined && writesFrom(workspace, as, account) ? agentNamed(roster, as)?.id : undefined;
  const hints = { command: "reject", likely: likelyRejecters(task, roster) } as const;
  const agents = named === undefined ? await candidatesFor(changeset, act, account, hints) : [named];
  const strength = entriesOf(workspace, account).length > 1 ? "asserted" : "account";
  return agents.map((agent) => ({ agent, login: account.login, strength }));
}

function hasSignedSince(changeset: Changeset, task: Task, { agent }: Actor): boolean {
  return stagesFrom(task.current).some((stage) => {
    const signature = task.stages[stage].attempt?.signature;
    return signature && sameName(signature.by.agent, agent) && secondOf(signature.at) > secondOf(changeset.at);
  });
}

/** Records an objection if anyone who may be behind the text may reject, and gives its author. */
export async function raiseObjection(
  changeset: Changeset,
  act: Act,
  task: Task,
  { why, text, as }: UnclearRejection,
): Promise<Actor | undefined> {
  const roster = await changeset.roster();
  const actors: Actor[] = "agent" in act.from ? [{ agent: act.from.agent, strength: "token" }] : [];
  for (const account of [act.author ?? [], "account" in act.from ? act.from.account : []].flat()) {
    actors.push(...(await actorsBehind(changeset, act, account, task, as)));
  }
  const meant = stagesMeant(changeset, task);
  const by = actors.find((actor) =>
    meant.some((then) => !checkRight("reject", actor, roster, then) && !hasSignedSince(changeset, then, actor)),
  );
  if (!by) return undefined;
  const [standing, { comment }] = [objectionBy(task, by.agent), act];
  if (!standing) {
    const objection = { by, why, text: [...text].slice(0, longestText).join(""), comment };
    await changeset.emit({ type: "Objected", task: task.number, objection });
  } else if (follows(changeset, act, standing)) {
    await changeset.emit({ type: "ObjectionRepeated", task: task.number, agent: standing.by.agent, comment });
  }
  return by;
}

/** On a pull request with no task, an objection from its approver or the controller takes the approval back. */
export async function objectToApproval(changeset: Changeset, act: Act): Promise<boolean> {
  const [workspace, key] = [await changeset.workspace(), threadKey(act.thread)];
  const controller = workspace.roster && controllerOf(workspace.roster).id;
  const accounts = [act.author ?? [], "account" in act.from ? act.from.account : []].flat();
  const isControllers =
    ("agent" in act.from && sameName(act.from.agent, controller)) ||
    accounts.some((account) => writesFrom(workspace, controller, account));
  // An approval of the same second is applied after it, and an earlier one may be heard late.
  const pull = isControllers ? await changeset.get("pull", key) : undefined;
  if (pull && changeset.at > (pull.objectedAt ?? 0))
    changeset.put({ kind: "pull", key, document: { ...pull, objectedAt: changeset.at } });
  const approval = (await changeset.get("grants", key))?.approval;
  if (!approval || secondOf(approval.at) > secondOf(changeset.at)) return false;
  if (!isControllers && !accounts.some((account) => cameFrom(workspace, approval.by, account))) return false;
  await changeset.emit({ type: "ApprovalWithdrawn", pull: act.thread });
  return true;
}
