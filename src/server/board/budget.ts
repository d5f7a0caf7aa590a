import type { Runtime } from "../../engine/runtime.ts";
import { serverNotes } from "../../store/keys.ts";

export interface BudgetUse {
  installation: number;
  /** Writes in the last hour. */
  hour: number;
  /** Set while GitHub has asked for a pause. */
  pausedUntil?: number;
}

export async function budgetOf({ store, github, now }: Runtime, installation: number): Promise<BudgetUse> {
  const kinds = [undefined, "comments", "records"] as const;
  const pauses = kinds.map((kind) => store.notes.get(0, serverNotes.paused(installation, kind)));
  const until = Math.max(...(await Promise.all(pauses)).map((pause) => pause ?? 0));
  const hour = await github.budget.usedThisHour(installation);
  return { installation, hour, pausedUntil: until > now() ? until : undefined };
}
