import { LRUCache } from "lru-cache";
import { Postponed } from "./errors.ts";

/** How long GitHub must keep giving an answer that lag would also explain, before the bot acts on it. */
export const patienceMs = { absence: 5000, newCommit: 8000, stepBack: 10_000 } as const;

const askAgainMs = 1000;
const timesToBelieve = 4;
const keptMs = 3600_000;

/** Since when GitHub has been giving each doubtful answer. A process that has just started doubts afresh. */
export class LagTolerance {
  readonly #spans = new LRUCache<string, { first: number; last: number; times: number }>({ max: 5000 });

  constructor(private readonly now: () => number) {}

  /**
   * Notes that the answer came again, and tells whether it has lasted, and has come so many times. Time alone proves
   * nothing, since a rate limit may have kept the bot from asking. Answers within one second count as one.
   */
  hasLasted(answer: string, ms: number, leastTimes = timesToBelieve): boolean {
    const [now, earlier] = [this.now(), this.#spans.get(answer)];
    let span = { first: now, last: now, times: 1 };
    if (earlier && earlier.last <= now && now - earlier.last < keptMs)
      span = now - earlier.last < askAgainMs ? earlier : { first: earlier.first, last: now, times: earlier.times + 1 };
    this.#spans.set(answer, span);
    return now - span.first >= ms && span.times >= leastTimes;
  }

  /** Puts the work in hand off for a moment, unless the answer has lasted. */
  waitOut(answer: string, ms: number, leastTimes?: number): void {
    if (!this.hasLasted(answer, ms, leastTimes)) throw this.postponement(answer);
  }

  /**
   * Undefined once the thing has been missing for long enough. `patienceFor` says how long that is for an error, or
   * gives undefined for one that does not mean that it is missing.
   */
  async unlessMissing<Result>(
    answer: string,
    reading: Promise<Result>,
    patienceFor: (error: unknown) => number | undefined,
  ): Promise<Result | undefined> {
    try {
      const result = await reading;
      this.drop(answer);
      return result;
    } catch (error) {
      const ms = patienceFor(error);
      if (ms === undefined) throw error;
      if (ms > 0) this.waitOut(answer, ms);
      return undefined;
    }
  }

  postponement(answer: string): Postponed {
    return new Postponed(`GitHub may be behind: ${answer}.`, this.now() + askAgainMs);
  }

  drop(answer: string): void {
    this.#spans.delete(answer);
  }
}
