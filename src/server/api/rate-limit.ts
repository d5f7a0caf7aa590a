import { LRUCache } from "lru-cache";

const minute = 60_000;

/** Counts each key's requests by the minute. With several servers, each counts its own. */
export class RateLimit {
  readonly #windows = new LRUCache<string, { since: number; count: number }>({ max: 100_000 });

  constructor(private readonly perMinute: number) {}

  /** Zero if the request may go on, or else the seconds until one may. */
  secondsToWait(key: string, now: number): number {
    const last = this.#windows.get(key);
    const window = last && now >= last.since && now < last.since + minute ? last : { since: now, count: 0 };
    this.#windows.set(key, window);
    return ++window.count <= this.perMinute ? 0 : Math.ceil((window.since + minute - now) / 1000);
  }
}
