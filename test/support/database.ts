import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";

const sharedCluster = process.env.PAIDAN_TEST_DATABASE_URL || undefined;
export const hasPostgres = sharedCluster !== undefined;

/** The databases that this run can test, for `describe.each(engines)`. */
export const engines = hasPostgres ? ["sqlite", "postgres"] : ["sqlite"];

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
 * Call `drop` once whatever uses it has stopped.
 */
export async function testDatabase(engine = "sqlite", cluster = sharedCluster) {
  if (engine === "sqlite") {
    const folder = mkdtempSync(join(tmpdir(), "paidan-test-"));
    const drop = async () => rmSync(folder, { recursive: true, force: true });
    return { env: { PAIDAN_DATA: folder }, location: { folder }, drop };
  }
  if (!cluster) throw new Error("A test on PostgreSQL needs PAIDAN_TEST_DATABASE_URL.");
  const name = `paidan_test_${randomUUID().replaceAll("-", "")}`;
  await query(cluster, `create database ${name}`);
  const url = Object.assign(new URL(cluster), { pathname: `/${name}` }).href;
  const drop = async () => void (await query(cluster, `drop database ${name} with (force)`));
  return { env: { DATABASE_URL: url }, location: { url }, drop };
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
