import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

const sharedCluster = process.env.PAIDAN_TEST_DATABASE_URL || undefined;

/** The database of this tier. A file that says `describe.each(engines)` runs again in the PostgreSQL tier. */
export const engines = [import.meta.env.MODE === "postgres" ? "postgres" : "sqlite"];

/** Runs one statement on a connection of its own. */
export async function query(url, text, values = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/**
 * A fresh, empty database. `env` points paidan at it and `location` is for `openStore`.
 * `contents` gives all that it holds as one text. Call `drop` once whatever uses it has stopped.
 */
export async function testDatabase(engine = "sqlite") {
  if (engine === "sqlite") {
    const folder = mkdtempSync(join(tmpdir(), "paidan-test-"));
    const drop = async () => rmSync(folder, { recursive: true, force: true });
    // Closing any handle on a file would drop this process's lock on it.
    const files = () => readdirSync(folder).filter((name) => name !== "server.lock");
    const contents = async () => `${files().map((name) => readFileSync(join(folder, name), "latin1"))}`;
    return { env: { PAIDAN_DATA: folder }, location: { folder }, contents, drop };
  }
  if (!sharedCluster) throw new Error("A test on PostgreSQL needs npm run test:postgres, or PAIDAN_TEST_DATABASE_URL.");
  const name = `paidan_test_${randomUUID().replaceAll("-", "")}`;
  await query(sharedCluster, `create database ${name}`);
  const url = Object.assign(new URL(sharedCluster), { pathname: `/${name}` }).href;
  const drop = async () => void (await query(sharedCluster, `drop database ${name} with (force)`));
  const contents = async () => (await query(url, "select schema_to_xml('public', true, false, '') as text"))[0].text;
  return { env: { DATABASE_URL: url }, location: { url }, contents, drop };
}

/** A PostgreSQL server for one test alone, which may crash it and start it again. */
export async function ownCluster() {
  const folder = mkdtempSync(join(tmpdir(), "paidan-postgres-"));
  const script = join(import.meta.dirname, "../../scripts/test-postgres");
  const run = async (action) => (await promisify(execFile)(script, [action, folder])).stdout.trim();
  return {
    url: await run("start"),
    crash: () => run("stop"),
    start: () => run("start"),
    async remove() {
      await run("stop");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
