import { hasStatus, httpFailure, type Retry, retryAfter } from "../github/trouble.ts";
import { RateLimited } from "./pauses.ts";

/** The tries that a write has had, and why the last one failed. */
export interface Tries {
  attempts: number;
  error?: string;
}

/** Others push to the branch faster than a commit can be made on it. */
export class BusyBranch extends Error {}

// Something new can answer 404 or 422 for a moment. These tries take half a minute.
const missWaitsMs = [1000, 2000, 4000, 8000, 15_000];
const missPrefix = "GitHub may be lagging: ";
const busyWaitMs = { first: 5000, longest: 300_000 };
// What was posted may be missing from GitHub's lists for some seconds, and would be posted again.
const listLagMs = 5000;
const triesBeforeParking = 30;

/** How many times in a row GitHub has answered 404 or 422. */
export function missesOf({ attempts, error }: Tries): number {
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

export interface Stakes {
  /** It takes a pass back, so it is not parked for as long as the fault may pass. */
  withdraws?: boolean;
  /** It makes a comment or an issue, which must not be made twice. */
  posts?: boolean;
}

/** When to try a failed write again. */
export function retryOfWrite(error: unknown, tries: Tries, now: number, stakes: Stakes = {}): Retry & Tries {
  const retry = retryAfter(error, tries.attempts, now);
  if (hasStatus(error, 404, 422)) {
    const misses = missesOf(tries);
    const waitMs = missWaitsMs[misses];
    const reason = `${waitMs === undefined ? "" : missPrefix}${httpFailure(error)?.message.slice(0, 500)}`;
    return { until: waitMs && now + waitMs, reason, failed: true, attempts: misses + 1 };
  }
  if (!retry.failed && !(error instanceof RateLimited)) return { ...retry, attempts: tries.attempts };
  const attempts = tries.attempts + 1;
  const busyMs = Math.min(busyWaitMs.first * 2 ** tries.attempts, busyWaitMs.longest);
  const leastMs = error instanceof BusyBranch ? busyMs : stakes.posts && retry.failed ? listLagMs : 0;
  const isParked = retry.until === undefined || (attempts >= triesBeforeParking && !stakes.withdraws);
  return { ...retry, until: isParked ? undefined : Math.max(retry.until ?? 0, now + leastMs), failed: true, attempts };
}
