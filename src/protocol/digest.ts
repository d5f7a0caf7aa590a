import type { Spending } from "./model/runner-events.ts";
import type { Failure, Instant } from "./model/values.ts";

/** What a workspace did in some span of time, each list in the order of time. */
export interface Activity {
  merged: { task: number; title: string; at: Instant }[];
  failures: Failure[];
  spent: Spending[];
}
