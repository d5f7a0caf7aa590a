/** Work that is fine, but may not run yet. */
export class Postponed extends Error {
  constructor(
    message: string,
    readonly until: number,
  ) {
    super(message);
  }
}

/** Work that can't succeed until a person changes something. */
export class Blocked extends Error {}

interface HttpFailure {
  status: number;
  message: string;
  request?: { method: string; url: string };
  response?: { headers: Record<string, string | number | undefined> };
}

export function httpFailure(error: unknown): HttpFailure | undefined {
  return error instanceof Error && "status" in error && typeof error.status === "number"
    ? (error as HttpFailure)
    : undefined;
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return statuses.includes(httpFailure(error)?.status ?? 0);
}

/** Undefined where GitHub answers with one of these statuses. */
export async function unlessStatus<Result>(
  request: Promise<Result>,
  ...statuses: number[]
): Promise<Result | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  }
}

/** Undefined where GitHub says that the thing is not there. */
export function ifPresent<Result>(request: Promise<Result>): Promise<Result | undefined> {
  return unlessStatus(request, 404, 410);
}

/** When a rate limit ends. A 403 is also how GitHub refuses a full thread or a missing permission, which are none. */
export function rateLimitEnd(error: unknown, now: number): number | undefined {
  const failure = httpFailure(error);
  if (failure?.status !== 403 && failure?.status !== 429) return undefined;
  const headers = failure.response?.headers ?? {};
  const retryAfter = Number(headers["retry-after"]);
  if (retryAfter >= 0) return now + Math.max(retryAfter, 1) * 1000;
  if (`${headers["x-ratelimit-remaining"]}` === "0")
    return Math.max(Number(headers["x-ratelimit-reset"]) * 1000 || 0, now) + 1000;
  return failure.status === 429 || /rate limit|abuse/i.test(failure.message) ? now + 60_000 : undefined;
}

export function isPermanent(error: unknown): boolean {
  return error instanceof Blocked || hasStatus(error, 400, 403, 404, 410, 422, 451);
}

// With the waits below, some eight seconds.
const triesWhileNew = 5;

/** The failed tries that some work has had, and why the last one failed. */
export interface Tries {
  attempts: number;
  error?: string;
}

function messageOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).slice(0, 500);
}

/** The error's message, and the request that met it. */
function describeFailure(error: unknown): string {
  const request = httpFailure(error)?.request;
  return request ? `${messageOf(error)} (${request.method} ${new URL(request.url).pathname})` : messageOf(error);
}

/**
 * Whether an act has failed so many times, and the last time on this very request. An act makes many reads, and faults
 * that strike different ones say nothing about any of them.
 */
export function keepsFailing(error: unknown, tries: Tries, times: number): boolean {
  return tries.attempts >= times && tries.error === describeFailure(error);
}

export interface Waits {
  first: number;
  most: number;
}

/** The wait after so many failures in a row. */
export function backOff({ first, most }: Waits, failures: number): number {
  return Math.min(first * 2 ** (failures - 1), most);
}

const waits = { first: 250, most: 60_000 };
// GitHub may be down for hours, and is waited for. An error of the bot's own making would only repeat.
const triesOfOwnErrors = 10;

export interface Retry {
  /** Undefined: park the work. */
  until: number | undefined;
  reason: string;
  /** False if the work only had to wait its turn. */
  failed: boolean;
}

/** Something new can answer 404 or 422 for a moment, so those are left to the caller to give up on. */
export function retryAfter(error: unknown, attempts: number, now: number): Retry {
  const reason = messageOf(error);
  if (error instanceof Postponed) return { until: Math.max(error.until, now + 1), reason, failed: false };
  const hopeless =
    (isPermanent(error) && !hasStatus(error, 404, 422)) || (!httpFailure(error) && attempts >= triesOfOwnErrors);
  return {
    until: hopeless ? undefined : now + backOff(waits, attempts + 1),
    reason,
    failed: true,
  };
}

/** When to try a failed act again. */
export function retryOfAct(error: unknown, tries: Tries, now: number): Retry {
  const retry = { ...retryAfter(error, tries.attempts, now), reason: describeFailure(error) };
  const isMissing = hasStatus(error, 404, 422) && keepsFailing(error, tries, triesWhileNew);
  return isMissing ? { ...retry, until: undefined } : retry;
}
