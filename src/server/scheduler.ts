import { drain } from "../engine/decide/drain.ts";
import { discover } from "../engine/intake/discovery.ts";
import type { LaneName, Runtime } from "../engine/runtime.ts";
import type { Coordination, Fence, LockName } from "../engine/schedule/coordination.ts";
import { sweep, sweepWaits } from "../engine/schedule/sweep-schedule.ts";
import { WorkQueue } from "../engine/schedule/work-queue.ts";
import { backOff } from "../github/client/errors.ts";
import { publish } from "../publish/publisher.ts";
import { stepBack, stepBehind } from "../store/clock-step.ts";
import { heartbeatMs } from "../store/clocks.ts";
import { serverNotes } from "../store/keys.ts";

const discoveryRetryMs = 5000;

/** A lost lock or connection is worth a second try at once. A withdrawal may be among what waits, so not for long. */
function laneWait(failures: number): number {
  return failures === 1 ? 0 : backOff({ first: 250, most: 30_000 }, failures);
}

type Work = (runtime: Runtime, id: number, fence: Fence) => Promise<void>;

/** Starts whatever the store says is due. Wake-ups only make that sooner, so a lost one loses nothing. */
export class Scheduler {
  readonly #lanes: Record<LaneName, WorkQueue>;
  readonly #discovery: WorkQueue;
  #discoverAt = 0;
  #beatAt = 0;
  /** This process has its own reason to list the repositories, whatever another has just done. */
  #mustDiscover = true;

  constructor(
    private readonly runtime: Runtime,
    coordination: Coordination,
    stopped: AbortSignal,
  ) {
    const lane = (name: LockName, width: number, work: Work, wait = laneWait): WorkQueue => {
      const alone = (id: number): Promise<void> =>
        coordination.exclusively(name, id, (fence, store) => work(store ? { ...runtime, store } : runtime, id, fence));
      return new WorkQueue({ name, width, work: alone, wait }, runtime, stopped);
    };
    const decide: Work = async (held, id) => {
      // After an outage, a wake-up may come before the tick that puts it on record.
      await this.beat();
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
    this.#discovery = lane(
      "discovery",
      1,
      (held) => this.#discover(held),
      (failures) => backOff(sweepWaits(runtime.sweepMs), failures),
    );
  }

  async #discover(held: Runtime): Promise<void> {
    const { store, now, sweepMs } = held;
    const isAsked = this.#mustDiscover;
    this.#mustDiscover = false;
    this.#discoverAt = now() + Math.min(discoveryRetryMs, sweepMs);
    let last = isAsked ? undefined : await store.notes.get(0, serverNotes.discovered);
    if (last === undefined || now() >= last + sweepMs) {
      await discover(held).catch((error) => {
        this.#mustDiscover = true;
        throw error;
      });
      last = now();
      await store.notes.set(0, serverNotes.discovered, last);
      await store.retries.clear("discovery", 0);
    }
    this.#discoverAt = this.#mustDiscover ? 0 : last + sweepMs;
  }

  /** Puts on record that the server runs, and any leap of the clock since the last time. */
  async beat(): Promise<void> {
    const { store, log, clock, now } = this.runtime;
    if (now() >= this.#beatAt && now() < this.#beatAt + heartbeatMs) return;
    const last = await store.clocks.lastBeat();
    clock.resumeFrom(last);
    const step = stepBehind(last, now());
    if (step !== undefined) {
      log.warn({ seconds: Math.round(step / 1000) }, "The clock went back. Agents' deadlines start again");
      await store.transaction(({ db }) => stepBack(db, now));
    }
    if (now() < this.#beatAt) this.#discoverAt -= this.#beatAt - now();
    const at = now();
    await store.clocks.beat(at);
    await store.retries.prune(at);
    this.#beatAt = at;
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
    await this.beat();
    if (now() >= this.#discoverAt && !this.#discovery.busy) this.#discovery.wake(0);
    for (const lane of this.#all()) lane.retry();
    for (const [lane, ids] of Object.entries(await store.backlog.due(now()))) {
      for (const id of ids) this.wake(lane as LaneName, id);
    }
    return this.#all().some((lane) => lane.busy);
  }

  #all(): WorkQueue[] {
    return [this.#discovery, ...Object.values(this.#lanes)];
  }

  async idle(): Promise<void> {
    while (this.#all().some((lane) => lane.busy)) await Promise.all(this.#all().map((lane) => lane.idle()));
  }
}
