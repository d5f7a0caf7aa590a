import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";

function movedFile(folder: string): string {
  return join(folder, "moved-to-postgresql");
}

/** A server on the old copy would repeat what the replicas have written since. */
export function markMoved(folder: string, now: number): void {
  writeFileSync(movedFile(folder), `${JSON.stringify({ version: 1, at: new Date(now) })}\n`);
}

/** What a command changed in the old copy, such as a revoked token, would reach no replica. */
export function refuseIfMoved(folder: string): void {
  if (existsSync(movedFile(folder))) {
    throw new Error(
      `The database in ${folder} was moved to PostgreSQL. Set DATABASE_URL. ` +
        `To undo a move after which no server has run, delete ${movedFile(folder)}.`,
    );
  }
}

/**
 * Keeps other servers out of a SQLite folder, and returns the way to let them in again. The lock is the operating
 * system's, on a file of its own: it ends with the process, however that ends, and other commands never meet it.
 */
export function lockFolder(folder: string): () => void {
  refuseIfMoved(folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lock = new Libsql(join(folder, "server.lock"));
  try {
    lock.exec("pragma busy_timeout = 100; pragma journal_mode = memory; begin exclusive");
  } catch (error) {
    lock.close();
    if ((error as { code?: string }).code !== "SQLITE_BUSY") throw error;
    throw new Error(
      `Another paidan is already running on ${folder}. Stop it first. ` +
        "SQLite takes one server; to run several, use PostgreSQL (DATABASE_URL).",
    );
  }
  return () => {
    lock.exec("rollback");
    lock.close();
  };
}
