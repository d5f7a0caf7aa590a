import { readOwnRun } from "../../github/read/own-check.ts";
import { finishDecision } from "../../protocol/finish-decision.ts";
import { cedeOnReopening } from "../../protocol/holds/handovers.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { pullOfTask, taskOfPull } from "../../protocol/model/lookups.ts";
import { finalStage } from "../../protocol/model/stages.ts";
import { isOver, type Task } from "../../protocol/model/task.ts";
import { threadKey } from "../../protocol/model/values.ts";
import { projectionKeys, workspaceNotes } from "../../store/keys.ts";
import type { Batch } from "./batch.ts";

async function tasksIn(changeset: Changeset): Promise<Task[]> {
  const pulled = await Promise.all(changeset.changed("pull").map((pull) => taskOfPull(changeset, pull)));
  const tasks = [...changeset.changed("task"), ...pulled.flatMap((task) => task ?? [])];
  return [...new Map(tasks.map((task) => [task.number, task])).values()];
}

/**
 * A rejection through the API is on no thread, so it may have been lost with the database. A signature of D from
 * before the restore, whether the ledger or catch-up brings it, therefore stands only where GitHub still shows its pass.
 * Gives the checks on which the lost database may have left a pass.
 */
export async function distrustRestored(batch: Batch, changeset: Changeset): Promise<string[]> {
  const { workspace } = batch;
  const { notes } = batch.runtime.store;
  if (changeset.changed("task").length + changeset.changed("pull").length === 0) return [];
  const restored = await notes.get(workspace, workspaceNotes.restored);
  if (!restored) return [];
  const checks: string[] = [];
  for (const pull of changeset.changed("pull")) {
    const isNew = !(await changeset.stored.get("pull", threadKey(pull)));
    if (isNew && pull.state === "open" && pull.updatedAt <= restored.at)
      checks.push(projectionKeys.check(pull.repo, pull.head));
  }
  const events = changeset.events.length;
  for (const task of await tasksIn(changeset)) {
    const signature = task.stages[finalStage].attempt?.signature;
    const pull = await pullOfTask(changeset, task);
    if (isOver(task) || !signature || signature.at > restored.at || !pull) continue;
    const note = workspaceNotes.passSeen(task.number);
    if ((await notes.get(workspace, note)) === restored.at) continue;
    const shown = (await batch.isAway(pull.repo))
      ? undefined
      : await readOwnRun(await batch.client(pull.repo), pull.head);
    checks.push(...[signature.commit, pull.head].map((commit) => projectionKeys.check(pull.repo, commit)));
    if (shown?.state === "success" && shown.task === task.number) {
      await notes.set(workspace, note, restored.at);
    } else {
      await changeset.emit({ type: "SignatureVoided", task: task.number, stage: finalStage, why: "restored" });
      await cedeOnReopening(changeset, task);
    }
  }
  if (changeset.events.length > events) await finishDecision(changeset);
  return [...new Set(checks)];
}
