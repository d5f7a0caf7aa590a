import type pg from "pg";
import PgBoss from "pg-boss";

const queue = "paidan-wake";
const version = 1;
const batchSize = 1000;

/** Wakes one of the replicas at a set time, through pg-boss. */
export class Alarms<Payload extends object> {
  readonly #boss: PgBoss;

  constructor(
    private readonly pool: pg.Pool,
    failed: (error: Error) => void,
  ) {
    this.#boss = new PgBoss({
      db: { executeSql: (text, values) => pool.query(text, values) },
      schedule: false,
      archiveCompletedAfterSeconds: 60,
      deleteAfterMinutes: 1,
    });
    this.#boss.on("error", failed);
  }

  async start(ring: (payload: Payload) => void): Promise<void> {
    // pg-boss copes with some of the races between replicas that install it together, but not with all.
    const client = await this.pool.connect();
    try {
      await client.query("select pg_advisory_lock(0, 1)");
      await this.#boss.start();
      await this.#boss.createQueue(queue, { name: queue, policy: "short" });
    } finally {
      client.release(true);
    }
    await this.#boss.work<{ call: Payload }>(queue, { batchSize, pollingIntervalSeconds: 0.5 }, async (jobs) => {
      for (const { data } of jobs) ring(data.call);
    });
  }

  /** The same payload for the same time is kept once. */
  async set(payload: Payload, at: number): Promise<void> {
    const options = { startAfter: new Date(at), singletonKey: JSON.stringify([payload, at]), retryLimit: 0 };
    await this.#boss.send(queue, { version, call: payload }, options);
  }

  stop(): Promise<void> {
    return this.#boss.stop({ graceful: false }).catch(() => {});
  }
}
