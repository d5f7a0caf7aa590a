import { Kysely, PostgresDialect, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import { despiteDeadlocks } from "./deadlocks.ts";
import type { Database, Tables } from "./schema.ts";

/** Runs first in every transaction that writes, and throws to forbid it. */
export type Guard = (client: pg.ClientBase) => Promise<void>;

/** After this long without a word from a replica, the database ends its transactions and frees its locks. */
export const silenceMs = 15_000;

export function connectionSettings(url: string): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  return {
    connectionString: url,
    types,
    fallback_application_name: "paidan",
    keepAlive: true,
    // GitHub waits ten seconds for the answer to a webhook.
    connectionTimeoutMillis: 8000,
    query_timeout: 60_000,
  };
}

export function openPool(url: string): pg.Pool {
  const pool = new pg.Pool({
    ...connectionSettings(url),
    max: 8,
    // A pooler refuses this as a parameter of the connection.
    onConnect: (client) => client.query(`set idle_in_transaction_session_timeout = ${silenceMs}`),
  });
  // A connection that breaks also fails the next query, which is where it is handled.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  return pool;
}

/** Every number in the schema is whole, but a duration such as 1.1h is not quite. SQLite would take it. */
function whole(value: unknown): unknown {
  return typeof value === "number" ? Math.ceil(value) : value;
}

async function lend(pool: pg.Pool, guard?: Guard): Promise<PostgresPoolClient> {
  const client = await pool.connect();
  let inTransaction = false;
  let isBroken = false;

  const send = async (text: string, values: unknown[] = []): Promise<pg.QueryResult> => {
    if (isBroken) throw new Error("The connection to the database was lost.");
    try {
      return await client.query(text, values);
    } catch (error) {
      isBroken = !(error instanceof pg.DatabaseError) || /^(08|57P|25P03)/.test(`${error.code}`);
      throw error;
    }
  };
  const sendGuarded = async (text: string, values: unknown[]): Promise<pg.QueryResult> => {
    await send("begin");
    try {
      await guard?.(client);
      const result = await send(text, values);
      await send("commit");
      return result;
    } catch (error) {
      if (!isBroken) await send("rollback");
      throw error;
    }
  };
  const query = async (text: string, parameters: readonly unknown[]): Promise<pg.QueryResult> => {
    const values = parameters.map(whole);
    if (!inTransaction && !/^(begin|start transaction)\b/.test(text)) {
      return despiteDeadlocks(() => (guard && !/^select\b/.test(text) ? sendGuarded : send)(text, values));
    }
    const begins = !inTransaction;
    inTransaction = true;
    const result = await send(text, values);
    if (begins) await guard?.(client);
    inTransaction = text !== "commit" && text !== "rollback";
    return result;
  };
  // Closing a connection that is still in a transaction rolls that back.
  const release = (): void => client.release(isBroken || inTransaction);
  // Kysely's type also asks for cursors, which the store never uses.
  return { query, release } as unknown as PostgresPoolClient;
}

/** Destroying it ends the pool. */
export function databaseOn(pool: pg.Pool, guard?: Guard): Database {
  const dialect = new PostgresDialect({ pool: { connect: () => lend(pool, guard), end: () => pool.end() } });
  return new Kysely<Tables>({ dialect });
}

export function openPostgres(url: string): Database {
  return databaseOn(openPool(url));
}

/** PostgreSQL says what was denied, but not what would allow it. */
export function withAdvice(error: unknown): unknown {
  if (!(error instanceof pg.DatabaseError) || error.code !== "42501") return error;
  return new Error(`${error.message}. Make paidan's user the database's owner.`, { cause: error });
}

/** Refuses a database in which a server would start, and then fail at its first Chinese word. */
export async function checkEncoding(db: Database): Promise<void> {
  const { rows } = await sql<{ encoding: string }>`select current_setting('server_encoding') as encoding`.execute(db);
  const encoding = rows[0]?.encoding;
  // SQL_ASCII keeps whatever bytes it is given.
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return;
  throw new Error(
    `Its encoding is ${encoding}. Make one with: create database <name> owner <user> encoding 'UTF8' locale 'C' template template0`,
  );
}
