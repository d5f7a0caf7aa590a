import type { Coordination, Fence, LockName } from "../engine/coordination.ts";
import { discover } from "../engine/discovery.ts";
import { drain } from "../engine/drain.ts";
import { Lane } from "../engine/lane.ts";
import type { LaneName, Runtime } from "../engine/runtime.ts";
import { sweep } from "../engine/sweep.ts";
import { publish } from "../publish/publisher.ts";
import { heartbeatMs } from "../store/clocks.ts";

const discoveryRetryMs = 5000;

type Work = (runtime: Runtime, id: number, fence: Fence) => Promise<void>;

/** Starts whatever the store says is due. Wake-ups only make that sooner, so a lost one loses nothing. */
export class Scheduler {
  readonly #lanes: Record<LaneName, Lane>;
  readonly #discovery: Lane;
  #discoverAt = 0;
  #beatAt = 0;
  /** This process has its own reason to list the repositories, whatever another has just done. */
  #mustDiscover = true;

  constructor(
    private readonly runtime: Runtime,
    coordination: Coordination,
    stopped: AbortSignal,
  ) {
    const { log } = runtime;
    const lane = (name: LockName, width: number, work: Work): Lane => {
      const alone = (id: number): Promise<void> =>
        coordination.exclusively(name, id, (fence, store) => work(store ? { ...runtime, store } : runtime, id, fence));
      return new Lane(name, width, alone, stopped, log);
    };
    const decide: Work = async (held, id) => {
      // After an outage, a wake-up may come before the tick that puts it on record.
      await this.#beat();
      await drain(held, id, stopped);
    };
    const show =
      (name: "publish" | "records"): Work =>
      (held, id, fence) =>
        publish({ ...held, unfenced: runtime.store }, id, name, fence, stopped);
    this.#lanes = {
      decide: lane("decide", 32, decide),
      publish: lane("publish", 32, show("publish")),
      records: lane("records", 8, show("records")),
      sweep: lane("sweep", 8, (held, id) => sweep(held, id)),
    };
    this.#discovery = lane("discovery", 1, (held) => this.#discover(held));
  }

  async #discover(held: Runtime): Promise<void> {
    const { store, now, sweepMs } = held;
    const isAsked = this.#mustDiscover;
    this.#mustDiscover = false;
    this.#discoverAt = now() + Math.min(discoveryRetryMs, sweepMs);
    let last = isAsked ? undefined : await store.notes.get<number>(0, "discovered");
    if (last === undefined || now() >= last + sweepMs) {
      await discover(held).catch((error) => {
        this.#mustDiscover = true;
        throw error;
      });
      last = now();
      await store.notes.set(0, "discovered", last);
    }
    this.#discoverAt = this.#mustDiscover ? 0 : last + sweepMs;
  }

  async #beat(): Promise<void> {
    const { store, now } = this.runtime;
    if (now() < this.#beatAt) return;
    await store.clocks.beat(now());
    this.#beatAt = now() + heartbeatMs;
  }

  wake(lane: LaneName, id: number): void {
    this.#lanes[lane].wake(id);
  }

  rediscover(): void {
    // If another replica is at it, the ticks ask again until this one has had its turn.
    this.#mustDiscover = true;
    this.#discoverAt = 0;
    this.#discovery.wake(0);
  }

  /** True if anything is due or under way. */
  async tick(): Promise<boolean> {
    const { store, now } = this.runtime;
    await this.#beat();
    if (now() >= this.#discoverAt && !this.#discovery.busy) this.#discovery.wake(0);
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
