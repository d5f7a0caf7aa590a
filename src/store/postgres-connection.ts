import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { connectionSettings, silenceMs } from "./postgres.ts";

const channel = "paidan";
const pingMs = 2000;
const answerMs = 10_000;
const reconnectMs = 250;

export interface ConnectionListener {
  heard(message: string): void;
  lost(reason: string): void;
  /** Whatever was said meanwhile was missed. */
  regained(): void;
}

/** An advisory lock. It lasts no longer than the connection that took it. */
export interface Lock {
  /** Throws unless the database says that the connection still stands. */
  confirm(): Promise<void>;
  release(): Promise<void>;
}

/** One connection, given up for good at its first error: after that, nobody knows which locks it holds. */
class Connection {
  readonly ended: Promise<string>;
  readonly #client: pg.Client;
  #end: (reason: string) => void = () => {};
  #queue: Promise<unknown> = Promise.resolve();
  #hasEnded = false;

  constructor(url: string, heard: ConnectionListener["heard"]) {
    this.#client = new pg.Client({ ...connectionSettings(url), query_timeout: answerMs });
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
    this.#client.on("error", (error) => void this.end(error.message));
    this.#client.on("notification", ({ payload = "" }) => heard(payload));
  }

  async open(): Promise<this> {
    await this.#client.connect();
    await this.query(
      `set application_name = 'paidan locks'; set idle_session_timeout = ${silenceMs}; listen ${channel}`,
    );
    const ping = setInterval(() => this.query("select 1").catch(() => {}), pingMs);
    void this.ended.then(() => clearInterval(ping));
    return this;
  }

  query(text: string, values: unknown[] = []): Promise<pg.QueryResult> {
    const answer = this.#queue.then(() => {
      if (this.#hasEnded) throw new Error("The connection that holds this replica's locks was lost.");
      return this.#client.query(text, values);
    });
    this.#queue = answer.catch((error: Error) => void this.end(error.message));
    return answer;
  }

  async end(reason: string): Promise<void> {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.#end(reason);
    await this.#client.end();
  }
}

/** The one connection on which a replica holds its locks and hears the others. It connects again when it is lost. */
export class LockConnection {
  readonly #closing = new AbortController();
  #connection?: Connection;
  #keeping?: Promise<void>;

  constructor(
    private readonly url: string,
    private readonly pool: pg.Pool,
    private readonly listener: ConnectionListener,
  ) {}

  async open(): Promise<void> {
    this.#connection = await this.#connect();
    this.#keeping = this.#keep();
  }

  #connect(): Promise<Connection> {
    return new Connection(this.url, (message) => this.listener.heard(message)).open();
  }

  async #keep(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      if (this.#connection) {
        const reason = await this.#connection.ended;
        this.#connection = undefined;
        if (!signal.aborted) this.listener.lost(reason);
        continue;
      }
      this.#connection = await sleep(reconnectMs, undefined, { signal })
        .then(() => this.#connect())
        .catch(() => undefined);
      if (this.#connection && !signal.aborted) this.listener.regained();
    }
    await this.#connection?.end("closed");
  }

  /** Undefined if another replica has it, or this one is cut off. A session can take a lock twice: the caller must not. */
  async tryLock(key: bigint): Promise<Lock | undefined> {
    const connection = this.#connection;
    const answer = await connection?.query("select pg_try_advisory_lock($1::bigint) as taken", [key]);
    if (!connection || !answer?.rows[0].taken) return undefined;
    return {
      confirm: async () => void (await connection.query("select 1")),
      // A failure ends the connection, which frees the lock as well.
      release: async () =>
        void (await connection.query("select pg_advisory_unlock($1::bigint)", [key]).catch(() => {})),
    };
  }

  /** Every replica that is connected hears it, this one too. */
  async say(message: string): Promise<void> {
    await this.pool.query("select pg_notify($1, $2)", [channel, message]);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#connection?.end("closed");
    await this.#keeping;
  }
}
