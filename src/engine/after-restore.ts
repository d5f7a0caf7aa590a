import { readOwnRun } from "../github/own-check.ts";
import type { Draft } from "../protocol/draft.ts";
import { giveWayOnReopening } from "../protocol/handovers.ts";
import { pullOfTask, taskOfPull } from "../protocol/lookups.ts";
import { settle } from "../protocol/settle.ts";
import { isOver, type Task } from "../protocol/task.ts";
import type { Instant } from "../protocol/values.ts";
import type { Restored } from "../store/store.ts";
import type { Round } from "./round.ts";

async function tasksIn(draft: Draft): Promise<Task[]> {
  const pulled = await Promise.all(draft.changed("pull").map((pull) => taskOfPull(draft, pull)));
  const tasks = [...draft.changed("task"), ...pulled.flatMap((task) => task ?? [])];
  return [...new Map(tasks.map((task) => [task.number, task])).values()];
}

/**
 * A rejection through the API is on no thread, so it may have been lost with the database. A signature of D from
 * before the restore, whether the ledger or catch-up brings it, therefore stands only where GitHub still shows its pass.
 * Gives the checks on which the lost database may have left a pass.
 */
export async function distrustRestored(round: Round, draft: Draft): Promise<string[]> {
  const { workspace } = round;
  const { notes } = round.runtime.store;
  if (draft.changed("task").length + draft.changed("pull").length === 0) return [];
  const restored = await notes.get<Restored>(workspace, "restored");
  if (!restored) return [];
  const checks: string[] = [];
  for (const pull of draft.changed("pull")) {
    const isNew = !(await draft.stored.get("pull", `${pull.repo}#${pull.number}`));
    if (isNew && pull.state === "open" && pull.updatedAt <= restored.at) checks.push(`check:${pull.repo}:${pull.head}`);
  }
  const events = draft.events.length;
  for (const task of await tasksIn(draft)) {
    const signature = task.stages["D-sign"].attempt?.signature;
    const pull = await pullOfTask(draft, task);
    if (isOver(task) || !signature || signature.at > restored.at || !pull) continue;
    const note = `pass-seen:${task.number}`;
    if ((await notes.get<Instant>(workspace, note)) === restored.at) continue;
    const shown = (await round.isAway(pull.repo))
      ? undefined
      : await readOwnRun(await round.client(pull.repo), pull.head);
    checks.push(...[signature.commit, pull.head].map((commit) => `check:${pull.repo}:${commit}`));
    if (shown?.state === "success" && shown.task === task.number) {
      await notes.set(workspace, note, restored.at);
    } else {
      await draft.emit({ type: "SignatureVoided", task: task.number, stage: "D-sign", why: "restored" });
      await giveWayOnReopening(draft, task);
    }
  }
  if (draft.events.length > events) await settle(draft);
  return [...new Set(checks)];
}
