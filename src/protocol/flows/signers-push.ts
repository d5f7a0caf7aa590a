import type { Evidence } from "../gate/evidence.ts";
import { writesFrom } from "../identity/accounts.ts";
import type { Changeset } from "../model/changeset.ts";
import { sameFiles } from "../model/paths.ts";
import { stageTable } from "../model/stages.ts";
import { currentAttempt, previousStage, type Task } from "../model/task.ts";
import { secondOf } from "../model/values.ts";

/**
 * Whether, in a flow, the signer would sign work that it has pushed itself and that the owner has not handed in.
 * A login that the two share says nothing about which of them pushed.
 */
export async function signsOwnPush(
  changeset: Changeset,
  task: Task,
  signer: string,
  { pull, files }: Evidence,
): Promise<boolean> {
  const { owner, handIn } = currentAttempt(task) ?? {};
  if (!task.flow || task.flow.selfSign || stageTable[task.current].owner !== "writer" || owner === signer) return false;
  if ((handIn && sameFiles(handIn.files, files)) || pull.fork || pull.headRef === undefined) return false;
  const previous = previousStage(task, task.current);
  const since = handIn?.at ?? (previous && task.stages[previous].attempt?.signature?.at) ?? 0;
  const workspace = await changeset.workspace();
  const pushes = (await changeset.facts.pushes(pull.repo, pull.headRef)) ?? [];
  return pushes.some(
    ({ by, at }) =>
      by && secondOf(at) >= secondOf(since) && writesFrom(workspace, signer, by) && !writesFrom(workspace, owner, by),
  );
}
