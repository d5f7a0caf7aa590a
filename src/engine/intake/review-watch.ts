import type { WatchedPulls } from "../../github/client/caches.ts";
import type { Instant } from "../../protocol/model/values.ts";

// A stamp stands for a whole second, and a list of reviews can trail it.
const settleMs = 30_000;

/**
 * Says whose reviews a sweep must read. A new review moves its pull request's stamp, so one list stands for a call on
 * each. What moves no stamp, such as the edit of a review, is found by reading one more pull request in turn.
 */
export class ReviewWatch {
  readonly next: WatchedPulls;
  readonly #inTurn?: number;

  constructor(
    private readonly before: WatchedPulls | undefined,
    candidates: number[],
    private readonly now: Instant,
  ) {
    const sorted = candidates.toSorted((a, b) => a - b);
    this.#inTurn = sorted.find((number) => number > (before?.lastInTurn ?? 0)) ?? sorted[0];
    this.next = { looks: new Map(), lastInTurn: this.#inTurn ?? before?.lastInTurn ?? 0 };
  }

  /** After a change it says yes at ever longer intervals, until the change has settled. */
  isDue(number: number, stamp: string): boolean {
    const last = this.before?.looks.get(number);
    const look = last?.stamp === stamp ? last : { stamp, seenAt: this.now, readAt: this.now };
    const settled = look.readAt - look.seenAt;
    const isDue = number === this.#inTurn || (settled < settleMs && Math.abs(this.now - look.readAt) >= settled);
    this.next.looks.set(number, isDue ? { ...look, readAt: this.now } : look);
    return isDue;
  }

  /** For a pull request that is open no longer. It says yes once, when its last change has settled. */
  isLastLookDue(number: number, updatedAt: Instant): boolean {
    if (this.now - updatedAt < settleMs) return false;
    const stamp = `closed ${updatedAt}`;
    this.next.looks.set(number, { stamp, seenAt: this.now, readAt: this.now });
    return this.before?.looks.get(number)?.stamp !== stamp;
  }

  /** Has the next sweep read it again. */
  missed(number: number): void {
    this.next.looks.delete(number);
  }
}
