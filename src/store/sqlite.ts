import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import Libsql from "libsql";
import { LRUCache } from "lru-cache";
import type { Database, Tables } from "./schema.ts";

// A query never waits, so without a pause a busy loop would starve the sockets and the driver's finalisers.
const longestRunMs = 2;
const busyMs = { inDriver: 10, inAll: 10_000 };

/** Waits for another process's lock. The driver's own waiting would hold up the whole server, /healthz too. */
async function whenFree<Result>(work: () => Result): Promise<Result> {
  for (const start = performance.now(); ; await sleep(busyMs.inDriver)) {
    try {
      return work();
    } catch (error) {
      if ((error as { code?: string }).code !== "SQLITE_BUSY" || performance.now() - start > busyMs.inAll) throw error;
    }
  }
}

/** Kysely's own driver begins deferred transactions, which fail beside a second process, and prepares every query anew. */
class LibsqlDriver implements Driver, DatabaseConnection {
  readonly #database: Libsql.Database;
  readonly #statements = new LRUCache<string, Libsql.Statement<unknown[]>>({ max: 300 });
  #queue: Promise<void> = Promise.resolve();
  #release: () => void = () => {};
  #pausedAt = performance.now();

  constructor(file: string) {
    this.#database = new Libsql(file);
    this.#database.exec(`pragma busy_timeout = ${busyMs.inAll}; pragma journal_mode = wal; pragma synchronous = full;
      pragma busy_timeout = ${busyMs.inDriver}`);
  }

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    const before = this.#queue;
    let release = this.#release;
    this.#queue = new Promise((resolve) => {
      release = resolve;
    });
    await before;
    this.#release = release;
    if (performance.now() - this.#pausedAt > longestRunMs) {
      await setImmediate();
      this.#pausedAt = performance.now();
    }
    return this;
  }

  async releaseConnection(): Promise<void> {
    this.#release();
  }

  async beginTransaction(): Promise<void> {
    await whenFree(() => this.#database.exec("begin immediate"));
  }

  async commitTransaction(): Promise<void> {
    this.#database.exec("commit");
  }

  async rollbackTransaction(): Promise<void> {
    if (this.#database.inTransaction) this.#database.exec("rollback");
  }

  executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    return whenFree(() => this.#run<Row>(query));
  }

  #run<Row>({ sql, parameters }: CompiledQuery): QueryResult<Row> {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    if (/^(select|with)\b|\breturning\b/.test(sql)) return { rows: statement.all([...parameters]) as Row[] };
    return { rows: [], numAffectedRows: BigInt(statement.run([...parameters]).changes) };
  }

  streamQuery(): never {
    throw new Error("The store does not stream queries.");
  }

  async destroy(): Promise<void> {
    await this.acquireConnection();
    this.#statements.clear();
    this.#database.close();
  }
}

export function openSqlite(file: string): Database {
  return new Kysely<Tables>({
    dialect: {
      createDriver: () => new LibsqlDriver(file),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (db) => new SqliteIntrospector(db),
    },
  });
}
