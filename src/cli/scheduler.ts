import type { Coordination, Fence } from "../engine/coordination.ts";
import { discover } from "../engine/discovery.ts";
import { drain } from "../engine/drain.ts";
import { Lane } from "../engine/lane.ts";
import type { LaneName, Runtime } from "../engine/runtime.ts";
import { sweep } from "../engine/sweep.ts";
import { publish } from "../publish/publisher.ts";
import { heartbeatMs } from "../store/clocks.ts";

const discoveryRetryMs = 5000;

/** Starts whatever the store says is due. Wake-ups only make that sooner, so a lost one loses nothing. */
export class Scheduler {
  readonly #lanes: Record<LaneName, Lane>;
  readonly #discovery: Lane;
  #discoverAt = 0;
  #beatAt = 0;

  constructor(
    private readonly runtime: Runtime,
    coordination: Coordination,
    stopped: AbortSignal,
  ) {
    const { log, now, sweepMs } = runtime;
    const lane = (name: LaneName, width: number, work: (id: number, fence: Fence) => Promise<void>): Lane =>
      new Lane(name, width, (id) => coordination.exclusively(name, id, (fence) => work(id, fence)), stopped, log);
    this.#lanes = {
      decide: lane("decide", 32, (id) => drain(runtime, id, stopped)),
      publish: lane("publish", 32, (id, fence) => publish(runtime, id, "publish", fence, stopped)),
      records: lane("records", 8, (id, fence) => publish(runtime, id, "records", fence, stopped)),
      sweep: lane("sweep", 8, (id) => sweep(runtime, id)),
    };
    const findRepositories = async (): Promise<void> => {
      this.#discoverAt = now() + Math.min(discoveryRetryMs, sweepMs);
      await discover(runtime);
      this.#discoverAt = now() + sweepMs;
    };
    this.#discovery = new Lane("discovery", 1, findRepositories, stopped, log);
  }

  wake(lane: LaneName, id: number): void {
    this.#lanes[lane].wake(id);
  }

  rediscover(): void {
    this.#discovery.wake(0);
  }

  /** True if anything is due or under way. */
  async tick(): Promise<boolean> {
    const { store, now } = this.runtime;
    if (now() >= this.#beatAt) {
      await store.clocks.beat(now());
      this.#beatAt = now() + heartbeatMs;
    }
    if (now() >= this.#discoverAt && !this.#discovery.busy) this.rediscover();
    for (const [lane, ids] of Object.entries(await store.backlog.due(now()))) {
      for (const id of ids) this.wake(lane as LaneName, id);
    }
    return this.#all().some((lane) => lane.busy);
  }

  #all(): Lane[] {
    return [this.#discovery, ...Object.values(this.#lanes)];
  }

  async idle(): Promise<void> {
    while (this.#all().some((lane) => lane.busy)) await Promise.all(this.#all().map((lane) => lane.idle()));
  }
}
