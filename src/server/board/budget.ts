import type { Runtime } from "../../engine/runtime.ts";

export interface BudgetStanding {
  installation: number;
  /** Writes in the last hour. */
  hour: number;
  /** Set while GitHub has asked for a pause. */
  pausedUntil?: number;
}

export async function budgetOf({ store, github, now }: Runtime, installation: number): Promise<BudgetStanding> {
  const pauses = ["", ":comments", ":records"].map((kind) =>
    store.notes.get<number>(0, `paused:${installation}${kind}`),
  );
  const until = Math.max(...(await Promise.all(pauses)).map((pause) => pause ?? 0));
  const hour = await github.budget.usedThisHour(installation);
  return { installation, hour, pausedUntil: until > now() ? until : undefined };
}
