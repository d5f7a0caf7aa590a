import { retryAfter } from "../../github/client/errors.ts";
import { failuresToPark } from "../../store/retries.ts";
import type { Runtime } from "../runtime.ts";
import type { LockName } from "./coordination.ts";

interface WorkQueueOptions {
  name: LockName;
  /** For how many ids it may run at a time. */
  width: number;
  work: (id: number) => Promise<void>;
  wait: (failures: number) => number;
}

/** Runs one kind of work, never twice at once for the same id. An id whose work throws waits, ever longer. */
export class WorkQueue {
  readonly #waiting = new Set<number>();
  readonly #running = new Map<number, Promise<void>>();
  // In memory, since the database may be what fails.
  readonly #failing = new Map<number, { attempts: number; at: number; until: number }>();

  constructor(
    private readonly options: WorkQueueOptions,
    private readonly runtime: Pick<Runtime, "store" | "log" | "now">,
    private readonly stopped: AbortSignal,
  ) {}

  wake(id: number): void {
    this.#waiting.add(id);
    this.#fill();
  }

  /** Tries again whatever has waited long enough. */
  retry(): void {
    for (const id of this.#failing.keys()) if (!this.#running.has(id)) this.wake(id);
  }

  #isResting(id: number): boolean {
    const [failure, now] = [this.#failing.get(id), this.runtime.now()];
    return failure !== undefined && failure.at <= now && now < failure.until;
  }

  #fill(): void {
    for (const id of this.#waiting) {
      if (this.stopped.aborted || this.#running.size >= this.options.width) return;
      if (this.#running.has(id)) continue;
      this.#waiting.delete(id);
      if (!this.#isResting(id)) this.#running.set(id, this.#run(id));
    }
  }

  async #run(id: number): Promise<void> {
    const { name, work } = this.options;
    try {
      await work(id);
      // A sweep keeps its own record.
      if (this.#failing.has(id) && name !== "sweep") await this.runtime.store.retries.clear(name, id);
      this.#failing.delete(id);
    } catch (error) {
      if (!this.stopped.aborted) await this.#putOff(id, error);
    }
    this.#running.delete(id);
    this.#fill();
  }

  /** What was due is still in the store, so nothing is lost by waiting. */
  async #putOff(id: number, error: unknown): Promise<void> {
    const { store, log, now } = this.runtime;
    const { name: lane, wait } = this.options;
    const attempts = (this.#failing.get(id)?.attempts ?? 0) + 1;
    const [at, { reason }] = [now(), retryAfter(error, 0, now())];
    const until = at + wait(attempts);
    this.#failing.set(id, { attempts, at, until });
    log.error({ lane, id, reason }, attempts === failuresToPark ? "Parked a lane" : "Work was interrupted");
    await store.retries
      .note(lane, id, { attempts, until, reason }, at)
      .catch((unnoted: Error) => log.debug({ lane, id, reason: unnoted.message }, "Could not note a failure"));
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  async idle(): Promise<void> {
    while (this.busy) await Promise.all(this.#running.values());
  }
}
