import { setTimeout as sleep } from "node:timers/promises";

// One act can bring two or three webhooks at once.
const crowd = 4;
const pauseMs = 10;

/** In a flood of webhooks, answering goes before deciding: GitHub never sends one again, and a decision can wait. */
export class Backpressure {
  #until = 0;

  arrivedTogether(count: number): void {
    if (count >= crowd) this.#until = performance.now() + pauseMs;
  }

  /** One short pause at most, so that decisions go on through a flood of any length. */
  async pause(): Promise<void> {
    if (performance.now() < this.#until) await sleep(pauseMs);
  }
}
