import type { Logger } from "pino";

/** Runs one kind of work, never twice at once for the same id, and for only so many ids at a time. */
export class Lane {
  readonly #waiting = new Set<number>();
  readonly #running = new Map<number, Promise<void>>();

  constructor(
    private readonly name: string,
    private readonly width: number,
    private readonly work: (id: number) => Promise<void>,
    private readonly stopped: AbortSignal,
    private readonly log: Logger,
  ) {}

  wake(id: number): void {
    this.#waiting.add(id);
    this.#fill();
  }

  #fill(): void {
    for (const id of this.#waiting) {
      if (this.stopped.aborted || this.#running.size >= this.width) return;
      if (this.#running.has(id)) continue;
      this.#waiting.delete(id);
      this.#running.set(id, this.#run(id));
    }
  }

  async #run(id: number): Promise<void> {
    try {
      await this.work(id);
    } catch (error) {
      // What was due is still in the store, so the next look at it tries again.
      if (!this.stopped.aborted) this.log.error({ lane: this.name, id, reason: String(error) }, "Work was interrupted");
    }
    this.#running.delete(id);
    this.#fill();
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  async idle(): Promise<void> {
    while (this.busy) await Promise.all(this.#running.values());
  }
}
