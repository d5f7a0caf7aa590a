import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Kysely, sql } from "kysely";
import { lockFolder, markMoved } from "../../store/folder-lock.ts";
import { openStore, type Store } from "../../store/store.ts";

type AnyTables = Kysely<Record<string, Record<string, unknown>>>;

/** How many rows each table had. */
export type Moved = Record<string, number>;

const rowsPerStatement = 500;

/** Asked of the database, so that a table added later can't be forgotten. */
async function tablesOf(source: AnyTables): Promise<string[]> {
  const { rows } = await sql<{ name: string }>`select name from sqlite_master
    where type = 'table' and name not like 'sqlite_%' and name <> 'schema_version' order by name`.execute(source);
  return rows.map(({ name }) => name);
}

async function claimEmpty(target: AnyTables, tables: string[]): Promise<void> {
  await sql`lock table ${sql.join(tables.map((table) => sql.table(table)))} in exclusive mode`.execute(target);
  for (const table of tables) {
    if (!(await target.selectFrom(table).selectAll().limit(1).executeTakeFirst())) continue;
    throw new Error(
      `The database in DATABASE_URL is not empty (table ${table}), so nothing was moved. ` +
        "Create a new one, and start no server on it until the move is done.",
    );
  }
}

async function copyTable(source: AnyTables, target: AnyTables, table: string): Promise<number> {
  const ordered = source.selectFrom(table).selectAll().select("rowid as position").orderBy("rowid");
  let copied = 0;
  for (let after = Number.MIN_SAFE_INTEGER; ; ) {
    const page = await ordered.where("rowid", ">", after).limit(rowsPerStatement).execute();
    if (page.length === 0) return copied;
    const rows = page.map(({ position: _, ...row }) => row);
    await target.insertInto(table).values(rows).execute();
    copied += page.length;
    after = Number(page.at(-1)?.position);
  }
}

/** The ids of deleted rows live on in the keys of writes, so the highest id that is left would not do. */
async function copySequences(source: AnyTables, target: AnyTables): Promise<void> {
  for (const { name, seq } of await source.selectFrom("sqlite_sequence").selectAll().where("seq", ">", 0).execute()) {
    await sql`select setval(pg_get_serial_sequence(${name}, 'id'), ${seq})`.execute(target);
  }
}

function copyAll(from: Store, to: Store): Promise<Moved> {
  // The transaction on SQLite keeps out a command that would add a token meanwhile.
  return from.transaction((reading) =>
    to.transaction(async (writing) => {
      const [source, target] = [reading.db, writing.db] as unknown as [AnyTables, AnyTables];
      const tables = await tablesOf(source);
      await claimEmpty(target, tables);
      const moved: Moved = {};
      for (const table of tables) moved[table] = await copyTable(source, target, table);
      await copySequences(source, target);
      return moved;
    }),
  );
}

/** Copies a whole SQLite installation into an empty PostgreSQL database, or none of it, and retires the folder. */
export async function moveToPostgres(folder: string, url: string): Promise<Moved> {
  if (!existsSync(join(folder, "paidan.db"))) {
    throw new Error(`There is no database in ${folder}. Set PAIDAN_DATA to the server's folder.`);
  }
  const unlock = lockFolder(folder);
  let from: Store | undefined;
  let to: Store | undefined;
  try {
    from = await openStore({ folder });
    to = await openStore({ url }).catch((error: Error) => {
      throw new Error(`The database in DATABASE_URL can't be opened: ${error.message}`, { cause: error });
    });
    const moved = await copyAll(from, to);
    markMoved(folder, Date.now());
    return moved;
  } finally {
    await Promise.all([from?.close(), to?.close()]);
    unlock();
  }
}
