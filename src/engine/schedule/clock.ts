import type { Fetch } from "../../github/client/fetches.ts";

// The Date header counts whole seconds, and GitHub's many servers may differ by a little.
const secondMs = 1000;
const driftMs = 1000;
const jumpMs = 5000;

/** The machine's time at the start, and from then on a count that setting its clock does not touch. */
function steadyTime(): () => number {
  const origin = Date.now() - performance.now();
  return () => Math.floor(origin + performance.now());
}

/**
 * The server's one clock. Every act bears GitHub's stamp, so it keeps GitHub's time: it runs on by itself, and is
 * corrected by the Date header of each answer. Only GitHub can set it back.
 */
export class GitHubClock {
  #offset = 0;
  #reading = 0;
  #isSet = false;
  #lead: number;

  /** `machine` stands in for the machine's clock. */
  constructor(private readonly machine: () => number = steadyTime()) {
    this.#lead = Date.now() - machine();
  }

  readonly now = (): number => {
    const reading = this.machine();
    if (reading < this.#reading) this.#offset += this.#reading - reading;
    this.#reading = reading;
    return reading + this.#offset;
  };

  /** True once after the machine has slept or had its clock set. Only GitHub can then say what the time is. */
  hasJumped(): boolean {
    const before = this.#lead;
    this.#lead = Date.now() - this.machine();
    return Math.abs(this.#lead - before) > jumpMs;
  }

  /** Until GitHub has answered, a later time that is on record counts for more than the machine's. */
  resumeFrom(time: number): void {
    const behind = time - this.now();
    if (!this.#isSet && behind > 0) this.#offset += behind;
  }

  /** A fetch whose answers set this clock. */
  readonly watch =
    (send: Fetch): Fetch =>
    async (url, init) => {
      const [sentAt, offset] = [this.now(), this.#offset];
      const response = await send(url, init);
      // An error page or a cached copy may come from a proxy, with another time than GitHub's.
      if (response.status >= 500 || response.headers.has("age")) return response;
      this.#correct(Date.parse(response.headers.get("date") ?? ""), sentAt + this.#offset - offset);
      return response;
    };

  /** GitHub stamped the answer at some time between `sentAt` and now, so a slow answer alone corrects nothing. */
  #correct(stamp: number, sentAt: number): void {
    if (Number.isNaN(stamp)) return;
    const now = this.now();
    if (now < stamp || sentAt >= stamp + secondMs + (this.#isSet ? driftMs : 0)) this.#offset += stamp - now;
    this.#isSet = true;
  }
}
