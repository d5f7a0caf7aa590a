import { sql } from "kysely";
import { Clocks, heartbeatMs } from "./clocks.ts";
import { serverNotes, timeNotePrefixes } from "./keys.ts";
import { Notes } from "./notes.ts";
import type { Database } from "./schema.ts";

const timeColumns = {
  inbox: ["due_at", "received_at"],
  outbox: ["due_at", "sent_at"],
  views: ["due_at", "not_before"],
  timers: ["due_at"],
  retries: ["due_at", "since"],
  repos: ["floor", "sweep_at", "swept_at"],
  receivers: ["not_before"],
  notifications: ["due_at", "created_at"],
  presence: ["at"],
  writes: ["at"],
};

/** How far the last heartbeat lies in the future, if that is more than replicas' clocks differ by. */
export function stepBehind(lastBeat: number, now: number): number | undefined {
  return lastBeat - now > 3 * heartbeatMs ? lastBeat - now : undefined;
}

/**
 * For when the clock that wrote the database was ahead of this one. Each time that lies in the future moves back by
 * the difference, so that what had a minute to wait still has a minute. Run it in a transaction.
 */
export async function stepBack(db: Database, now: () => number): Promise<void> {
  // Replicas take turns here, and the second finds nothing left to do.
  await sql`update notes set version = version where workspace = 0 and key = ${serverNotes.heartbeat}`.execute(db);
  const step = stepBehind(await new Clocks(db).lastBeat(), now());
  if (step === undefined) return;
  const at = now();
  for (const [table, columns] of Object.entries(timeColumns)) {
    for (const column of columns.map((name) => sql.ref(name)))
      await sql`update ${sql.table(table)} set ${column} = ${column} - ${step} where ${column} > ${at}`.execute(db);
  }
  const notes = await db
    .selectFrom("notes")
    .select(["workspace", "key", "body"])
    .where((note) => note.or(timeNotePrefixes.map((start) => note("key", "like", `${start}%`))))
    .execute();
  for (const { workspace, key, body } of notes) {
    if (Number(body) > at) await new Notes(db).set(workspace, key, Number(body) - step);
  }
  // How long the server was away can't be known, so every agent's time starts again.
  await db.deleteFrom("outages").execute();
  await db.deleteFrom("notes").where("workspace", "=", 0).where("key", "like", serverNotes.pastPauses("%")).execute();
  await db.insertInto("outages").values({ from_at: 0, to_at: at }).execute();
}
