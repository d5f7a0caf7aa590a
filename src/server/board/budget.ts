import type { Runtime } from "../../engine/runtime.ts";

export interface BudgetStanding {
  installation: number;
  /** Writes in the last hour. */
  hour: number;
  /** Set while GitHub has asked for a pause. */
  pausedUntil?: number;
}

export async function budgetOf({ store, github, now }: Runtime, installation: number): Promise<BudgetStanding> {
  const until = (await store.notes.get<number>(0, `paused:${installation}`)) ?? 0;
  const hour = await github.budget.usedThisHour(installation);
  return { installation, hour, pausedUntil: until > now() ? until : undefined };
}
