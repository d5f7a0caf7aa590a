import type { Instant } from "../protocol/model/values.ts";
import type { Need } from "../protocol/needs.ts";

/** Longer than parked work takes to fail once more after a retry, with a few looks to spare. */
export const mendedAfterMs = 5 * 60_000;

/**
 * Parked work leaves the list each time that it is tried again, and comes back if its cause still stands. That is no
 * news. This watches one workspace, to tell such a relapse from a new occurrence.
 */
export class Relapses {
  readonly #parkedAt = new Map<string, Instant>();
  #failingAt: Instant;

  /** What went on before the server started is not known, so it counts as failing until then. */
  constructor(now: Instant) {
    this.#failingAt = now;
  }

  /** `isFailing`: some work has failed and waits for its next try, which may go on for half an hour before it is parked. */
  see(needs: Need[], isFailing: boolean, now: Instant): void {
    if (isFailing) this.#failingAt = now;
    for (const [key, at] of this.#parkedAt) if (now - at >= mendedAfterMs) this.#parkedAt.delete(key);
    for (const { kind, key } of needs) if (kind === "parked") this.#parkedAt.set(key, now);
  }

  /** Whether the need with this key, which is off the list, can't be called mended yet. */
  mayReturn(key: string, now: Instant): boolean {
    return this.#parkedAt.has(key) || (key.startsWith("parked:") && now - this.#failingAt < mendedAfterMs);
  }
}
