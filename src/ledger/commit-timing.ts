import type { Event } from "../protocol/model/events.ts";
import { isFinal } from "../protocol/model/stages.ts";

/** What a person would look for in the records, and whatever takes a right away, which a restore must not bring back. */
const prompt = new Set<string>([
  "Dispatched",
  "TaskPlanned",
  "MergeConflicted",
  "FailureRecorded",
  "Stalled",
  "Cancelled",
  "Merged",
  "SessionEnded",
  "Rejected",
  "Objected",
  "SignatureVoided",
  "ApprovalWithdrawn",
  "ForceUnlock",
  "RosterChanged",
  "RosterBroken",
  "RepositoriesLinked",
] satisfies Event["type"][]);

// A commit between the pass and the merge would also make the pull request stale.
const mergeWaitMs = 60_000;
// With a minute left for the commit, the records are never ten minutes behind.
const longestWaitMs = 9 * 60_000;
/** The records are what a lost database is rebuilt from, so they give way to other writes for only so long. */
export const overdueMs = 8 * 60_000;

/** How long an event may wait for a commit that something else calls for. */
export function recordsWait(event: Event): number {
  if (prompt.has(event.type)) return 0;
  return event.type === "StageCompleted" && isFinal(event.stage) ? mergeWaitMs : longestWaitMs;
}
