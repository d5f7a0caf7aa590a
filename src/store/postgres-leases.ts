import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type pg from "pg";
import { databaseOn } from "./postgres.ts";
import type { Lock, LockConnection } from "./postgres-connection.ts";
import { Store } from "./store.ts";

// The database's clock, since the replicas' own may differ.
const clock = "(extract(epoch from clock_timestamp()) * 1000)::bigint";

/** The right to do one piece of work alone. */
export interface Lease {
  /** Refuses to write once another replica has taken over. */
  store: Store;
  /** Throws if the lock may be lost. Otherwise nobody takes over for this long, unless the lease is given back. */
  reserve(milliseconds: number): Promise<void>;
  giveBack(): Promise<void>;
}

/**
 * An advisory lock is gone the moment its connection is, while its holder may still be at work. So the holder also
 * puts its name in a row, which each of its transactions checks and pins. Replacing that name waits for those that
 * are under way, and fails all later ones.
 */
export class Leases {
  /** Work that ended while the database was away. Its rows would keep the other replicas waiting for nothing. */
  readonly #ended = new Map<string, bigint>();

  constructor(
    private readonly pool: pg.Pool,
    private readonly session: LockConnection,
  ) {}

  /** Undefined if another replica has it, or had it and may still have a write on its way. */
  async take(key: bigint): Promise<Lease | undefined> {
    const lock = await this.session.tryLock(key);
    if (!lock) return undefined;
    const holder = `${hostname()} ${process.pid} ${randomUUID()}`;
    let lease: Lease | undefined;
    try {
      await this.tidy();
      const { rowCount } = await this.pool.query(
        `insert into leases (key, holder, reserved_until) values ($1, $2, 0)
          on conflict (key) do update set holder = $2 where leases.reserved_until <= ${clock}`,
        [key, holder],
      );
      if (rowCount === 1) lease = this.#lease(key, holder, lock);
      return lease;
    } finally {
      if (!lease) await lock.release();
    }
  }

  #lease(key: bigint, holder: string, lock: Lock): Lease {
    let isLost = false;
    const onOwnRow = async (on: pg.Pool | pg.ClientBase, text: string, ...more: unknown[]): Promise<void> => {
      if (isLost || (await on.query(text, [key, holder, ...more])).rowCount !== 1) {
        throw new Error("This replica has lost its lock, and leaves the work to whichever takes it next.");
      }
    };
    const guard = (client: pg.ClientBase): Promise<void> =>
      onOwnRow(client, "select 1 from leases where key = $1 and holder = $2 for share");
    return {
      store: new Store(databaseOn(this.pool, guard), "postgres"),
      reserve: async (milliseconds) => {
        try {
          await lock.confirm();
          const reserve = `update leases set reserved_until = ${clock} + $3 where key = $1 and holder = $2`;
          await onOwnRow(this.pool, reserve, Math.ceil(milliseconds));
        } catch (error) {
          // Or the work would count this as a failure of the write, and in the end park it.
          isLost = true;
          throw error;
        }
      },
      giveBack: async () => {
        await this.#remove(key, holder).catch(() => this.#ended.set(holder, key));
        await lock.release();
      },
    };
  }

  async #remove(key: bigint, holder: string): Promise<void> {
    await this.pool.query("delete from leases where key = $1 and holder = $2", [key, holder]);
    this.#ended.delete(holder);
  }

  async tidy(): Promise<void> {
    for (const [holder, key] of this.#ended) await this.#remove(key, holder);
  }
}
