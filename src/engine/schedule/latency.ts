import { EventEmitter } from "node:events";
import { LRUCache } from "lru-cache";

/** A write in the outbox, or one version of a projection. */
export interface QueuedWrite {
  key: string;
  version?: number;
}

interface Observations {
  decided: [ms: number];
  written: [ms: number, what: string];
}

/** Times the way from an act's arrival to its decision and to each write. Only this process's own are timed. */
export class Latency extends EventEmitter<Observations> {
  readonly #arrivals = new LRUCache<string, number>({ max: 2000 });

  decided(workspace: number, arrivedAt: number, now: number, writes: QueuedWrite[]): void {
    this.emit("decided", now - arrivedAt);
    for (const { key, version } of writes) this.#arrivals.set(`${workspace} ${key} ${version}`, arrivedAt);
  }

  /** A projection that shows several acts at once is timed from the last of them. */
  written(workspace: number, { key, version }: QueuedWrite, what: string, now: number): void {
    const name = `${workspace} ${key} ${version}`;
    const arrivedAt = this.#arrivals.get(name);
    if (arrivedAt === undefined) return;
    this.#arrivals.delete(name);
    this.emit("written", now - arrivedAt, what);
  }
}
