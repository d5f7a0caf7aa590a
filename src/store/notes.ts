import { sql } from "kysely";
import { chunks } from "./chunks.ts";
import type { NoteKey } from "./keys.ts";
import type { Database } from "./schema.ts";

const version = 1;

/** Small values that are no part of the ledger: watermarks, cursors and the like. Workspace 0 is the server's. */
export class Notes {
  constructor(private readonly db: Database) {}

  async get<Value>(workspace: number, key: NoteKey<Value>): Promise<Value | undefined> {
    const note = this.db.selectFrom("notes").select("body").where("workspace", "=", workspace).where("key", "=", key);
    const row = await note.executeTakeFirst();
    return row && JSON.parse(row.body);
  }

  /** Undefined removes the note. */
  async set<Value>(workspace: number, key: NoteKey<Value>, value: NoInfer<Value> | undefined): Promise<void> {
    if (value === undefined) {
      await this.db.deleteFrom("notes").where("workspace", "=", workspace).where("key", "=", key).execute();
      return;
    }
    await this.setAll(workspace, [[key, value]]);
  }

  /** Writes in the order given. No key may come twice. */
  async setAll(workspace: number, notes: [key: string, value: unknown][]): Promise<void> {
    // A note can be as large as a record file, so it is sent once. Writing one as it stands would still wait for the disk.
    const body = sql<string>`excluded.body`;
    for (const some of chunks(notes, 50)) {
      await this.db
        .insertInto("notes")
        .values(some.map(([key, value]) => ({ workspace, key, version, body: JSON.stringify(value) })))
        .onConflict((conflict) =>
          conflict.columns(["workspace", "key"]).doUpdateSet({ version, body }).where("notes.body", "<>", body),
        )
        .execute();
    }
  }
}
