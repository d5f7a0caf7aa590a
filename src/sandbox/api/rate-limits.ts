import { HttpError } from "../errors.ts";
import type { RateLimits } from "../options.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

interface Usage {
  calls: number;
  resetsAt: number;
  /** When each write of the last hour was made, oldest first. */
  writes: number[];
}

/** GitHub's limits for each installation: a fixed hourly window for calls, and sliding windows for writes. */
export class RateLimiter {
  /** Calls refused so far. */
  breaches = 0;
  private readonly limits: RateLimits;
  private readonly now: () => number;
  private readonly usage = new Map<number, Usage>();

  constructor(limits: RateLimits, now: () => number) {
    this.limits = limits;
    this.now = now;
  }

  /** Counts a call, or refuses it. */
  charge(installation: number, writes: boolean): void {
    const usage = this.usageOf(installation);
    const { callsPerHour, writesPerMinute, writesPerHour } = this.limits;
    if (usage.calls >= callsPerHour) this.refuse(`API rate limit exceeded for installation ID ${installation}.`, {});
    if (writes) {
      const now = this.now();
      usage.writes = usage.writes.filter((at) => at > now - HOUR);
      const frees = (limit: number, span: number): number => (usage.writes.at(-limit) ?? -Infinity) + span;
      const wait = Math.max(frees(writesPerMinute, MINUTE), frees(writesPerHour, HOUR)) - now;
      if (wait > 0)
        this.refuse("You have exceeded a secondary rate limit.", { "retry-after": `${Math.ceil(wait / 1000)}` });
      usage.writes.push(now);
    }
    usage.calls++;
  }

  /** For an answer of 304, which is free. */
  refund(installation: number): void {
    const usage = this.usageOf(installation);
    usage.calls = Math.max(0, usage.calls - 1);
  }

  headers(installation: number): Record<string, string> {
    const { calls, resetsAt } = this.usageOf(installation);
    return {
      "x-ratelimit-limit": `${this.limits.callsPerHour}`,
      "x-ratelimit-remaining": `${this.limits.callsPerHour - calls}`,
      "x-ratelimit-used": `${calls}`,
      "x-ratelimit-reset": `${Math.ceil(resetsAt / 1000)}`,
      "x-ratelimit-resource": "core",
    };
  }

  private refuse(message: string, headers: Record<string, string>): never {
    this.breaches++;
    throw new HttpError(this.limits.status, message, { headers });
  }

  private usageOf(installation: number): Usage {
    const earlier = this.usage.get(installation);
    if (earlier && this.now() < earlier.resetsAt) return earlier;
    const usage = { calls: 0, resetsAt: this.now() + HOUR, writes: earlier?.writes ?? [] };
    this.usage.set(installation, usage);
    return usage;
  }
}
