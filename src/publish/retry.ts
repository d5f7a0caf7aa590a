import { backOff, hasStatus, httpFailure, type Retry, retryAfter, type Tries } from "../github/client/errors.ts";
import { RateLimited } from "./pauses.ts";

/** Others push to the branch faster than a commit can be made on it. */
export class BusyBranch extends Error {}

// Something new can answer 404 or 422 for a moment. These tries take half a minute.
const missWaitsMs = [1000, 2000, 4000, 8000, 15_000];
const missPrefix = "GitHub may be lagging: ";
const busyWaitMs = { first: 5000, most: 300_000 };
const triesBeforeParking = 30;

/** How many times in a row GitHub has answered 404 or 422. */
function missesOf({ attempts, error }: Tries): number {
  return error?.startsWith(missPrefix) ? attempts : 0;
}

/** Whether a 404 has lasted for seven seconds, so that it can be believed. */
export function keepsMissing(tries: Tries): boolean {
  return missesOf(tries) >= 3;
}

/** Whether a write failed because its target is gone for good. */
export function isGone(error: unknown, tries: Tries): boolean {
  return hasStatus(error, 410) || (hasStatus(error, 404) && keepsMissing(tries));
}

/** When to try a failed write again. One that `withdraws` a pass is not parked for as long as the fault may pass. */
export function retryOfWrite(error: unknown, tries: Tries, now: number, withdraws = false): Retry & Tries {
  const retry = retryAfter(error, tries.attempts, now);
  if (hasStatus(error, 404, 422)) {
    const misses = missesOf(tries);
    const waitMs = missWaitsMs[misses];
    const reason = `${waitMs === undefined ? "" : missPrefix}${httpFailure(error)?.message.slice(0, 500)}`;
    return { until: waitMs && now + waitMs, reason, failed: true, attempts: misses + 1 };
  }
  if (!retry.failed && !(error instanceof RateLimited)) return { ...retry, attempts: tries.attempts };
  const attempts = tries.attempts + 1;
  const until = error instanceof BusyBranch ? now + backOff(busyWaitMs, attempts) : retry.until;
  return { ...retry, until: attempts < triesBeforeParking || withdraws ? until : undefined, failed: true, attempts };
}
