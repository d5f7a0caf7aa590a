import type { Outcome } from "../decide.ts";
import { advance, finishDecision } from "../finish-decision.ts";
import type { Changeset } from "../model/changeset.ts";
import { pullOfTask } from "../model/lookups.ts";
import { isSameSeen, type Seen, seenOf } from "../model/seen.ts";
import { refreshPull } from "../observe/pulls.ts";

/** Refuses an act that was made from a page which no longer shows where its task stands. */
export async function refuseIfMoved(changeset: Changeset, number: number, seen: Seen): Promise<Outcome | undefined> {
  const known = await changeset.get("task", number);
  if (!known) return { accepted: [], skipped: [], refusal: { code: "no-task" } };
  await refreshPull(changeset, known);
  await advance(changeset);
  const task = await changeset.task(number);
  if (isSameSeen(seen, seenOf(task, await pullOfTask(changeset, task)))) return undefined;
  await finishDecision(changeset);
  return { accepted: [], skipped: [], refusal: { code: "stale-act", stage: task.current } };
}
