import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { openPool, withAdvice } from "../../store/postgres.ts";
import { Alarms } from "../../store/postgres-alarms.ts";
import { LockConnection } from "../../store/postgres-connection.ts";
import { Leases } from "../../store/postgres-leases.ts";
import type { LaneName, Runtime } from "../runtime.ts";
import type { Coordination, LockName } from "./coordination.ts";

interface ReplicaOptions {
  url: string;
  /** How long a write to GitHub may still land after the replica that sent it was last heard of. */
  takeoverMs: number;
  /** False where the clock is not the real one. */
  alarms: boolean;
}

// Replicas of different releases run side by side, so these numbers never change.
const lockNumbers: Record<LockName, bigint> = { decide: 0n, publish: 1n, records: 2n, sweep: 3n, discovery: 4n };
// Sooner than pg-boss looks for its jobs again.
const soonMs = 1000;

/** For PostgreSQL, which any number of servers may share. */
export async function amongReplicas(
  runtime: Pick<Runtime, "store" | "log" | "now" | "wake">,
  options: ReplicaOptions,
): Promise<Coordination> {
  const { store, log, now } = runtime;
  const self = randomUUID();
  const decisions = new EventEmitter().setMaxListeners(0);
  // Only a wake-up is missed, and the scheduler's next look at what is due makes up for it.
  const missed = (error: Error): void => log.debug({ reason: error.message }, "A wake-up was missed");
  // Apart from the store's own, so that busy lanes never keep a webhook waiting for a connection.
  const pool = openPool(options.url);
  const connection = new LockConnection(options.url, pool, {
    heard(message) {
      const [workspace = "", sender] = message.split(" ");
      if (sender !== self) decisions.emit(workspace);
    },
    lost: (reason) => log.warn({ reason }, "Lost the database. Nothing is written to GitHub until it is back"),
    regained() {
      log.info("The database is back");
      for (const workspace of decisions.eventNames()) decisions.emit(workspace);
      // GitHub does not send again the webhooks that were refused meanwhile.
      Promise.all([leases.tidy(), store.repos.sweepAllAt(now())]).catch(missed);
    },
  });
  const leases = new Leases(pool, connection);
  const alarms = options.alarms ? new Alarms<{ lane: LaneName; id: number }>(pool, missed) : undefined;

  const close = async (): Promise<void> => {
    await alarms?.stop();
    await connection.close();
    await pool.end();
  };
  try {
    await connection.open();
    await alarms?.start(({ lane, id }) => runtime.wake(lane, id));
  } catch (error) {
    await close();
    throw withAdvice(error);
  }

  /** Asked after the lock is freed, so it sees the work of every replica that found the lock taken. */
  const planNext = async (lane: LaneName, id: number): Promise<void> => {
    const at = await store.backlog.nextIn(lane, id);
    if (at === undefined) return;
    if (at <= now()) runtime.wake(lane, id);
    else if (alarms && at - now() < soonMs) setTimeout(() => runtime.wake(lane, id), at - now() + 1).unref();
    else await alarms?.set({ lane, id }, at);
  };

  return {
    async exclusively(name, id, work) {
      const lease = await leases.take(BigInt(id) * 16n + lockNumbers[name]);
      if (!lease) return;
      try {
        await work(() => lease.reserve(options.takeoverMs), lease.store);
      } finally {
        await lease.giveBack();
      }
      if (name !== "discovery") await planNext(name, id).catch(missed);
    },
    announce(workspace) {
      decisions.emit(`${workspace}`);
      connection.say(`${workspace} ${self}`).catch(missed);
    },
    onAnnounce(workspace, listener) {
      decisions.on(`${workspace}`, listener);
      return () => void decisions.off(`${workspace}`, listener);
    },
    close,
  };
}
