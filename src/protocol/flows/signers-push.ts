import type { Evidence } from "../gate/evidence.ts";
import { entriesOf, writesFrom } from "../identity/accounts.ts";
import type { Changeset } from "../model/changeset.ts";
import { sameFiles } from "../model/paths.ts";
import type { Ruling } from "../model/refusals.ts";
import { stageTable } from "../model/stages.ts";
import { currentAttempt, previousStage, type Task } from "../model/task.ts";
import { type Account, secondOf } from "../model/values.ts";

/**
 * In a flow, who other than the owner has pushed work that the owner has not handed in. Undefined if GitHub does not say.
 * A login that is also the owner's says nothing about which agent pushed.
 */
async function otherPushers(
  changeset: Changeset,
  task: Task,
  { pull, files }: Evidence,
): Promise<Account[] | undefined> {
  const { owner, handIn } = currentAttempt(task) ?? {};
  if (!task.flow || task.flow.selfSign || stageTable[task.current].owner !== "writer") return [];
  if ((handIn && sameFiles(handIn.files, files)) || pull.fork || pull.headRef === undefined) return [];
  const previous = previousStage(task, task.current);
  const since = handIn?.at ?? (previous && task.stages[previous].attempt?.signature?.at) ?? 0;
  const listed = await changeset.facts.pushes(pull.repo, pull.headRef);
  if (!listed) return undefined;
  // The list can trail the webhooks.
  const heard = pull.heads.flatMap(({ commit, pusher, pushedBy }) =>
    pusher && !listed.some((push) => push.commit === commit) ? [{ commit, by: pusher, at: pushedBy }] : [],
  );
  const pushes = [...listed, ...heard];
  if (!pushes.some(({ commit }) => commit === pull.head)) {
    changeset.facts.doubt(`no push of ${pull.head} is listed`);
    return undefined;
  }
  const workspace = await changeset.workspace();
  return pushes.flatMap(({ by, at }) =>
    by && secondOf(at) >= secondOf(since) && !writesFrom(workspace, owner, by) ? [by] : [],
  );
}

/** Refuses a signer that would sign work of its own, or that can't be shown not to. */
export async function checkNotOwnPush(
  changeset: Changeset,
  task: Task,
  signer: string,
  evidence: Evidence,
): Promise<Ruling> {
  if (currentAttempt(task)?.owner === signer) return undefined;
  const [pushers, workspace] = [await otherPushers(changeset, task, evidence), await changeset.workspace()];
  if (!pushers) return { code: "signer-pushed", agent: signer, unknown: true };
  return pushers.some((by) => writesFrom(workspace, signer, by)) ? { code: "signer-pushed", agent: signer } : undefined;
}

/** Whether another agent may have written some of this. Only the owner itself can then hand it in. */
export async function mayBeAnothersWork(changeset: Changeset, task: Task, evidence: Evidence): Promise<boolean> {
  const [pushers, workspace] = [await otherPushers(changeset, task, evidence), await changeset.workspace()];
  return pushers?.some((by) => entriesOf(workspace, by).length > 0) ?? true;
}
