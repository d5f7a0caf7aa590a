import type { Database } from "./schema.ts";

const version = 1;

/** Small values that are no part of the ledger: watermarks, cursors and the like. Workspace 0 is the server's. */
export class Notes {
  constructor(private readonly db: Database) {}

  async get<Value>(workspace: number, key: string): Promise<Value | undefined> {
    const note = this.db.selectFrom("notes").select("body").where("workspace", "=", workspace).where("key", "=", key);
    const row = await note.executeTakeFirst();
    return row && JSON.parse(row.body);
  }

  /** Undefined removes the note. */
  async set(workspace: number, key: string, value: unknown): Promise<void> {
    if (value === undefined) {
      await this.db.deleteFrom("notes").where("workspace", "=", workspace).where("key", "=", key).execute();
      return;
    }
    const content = { version, body: JSON.stringify(value) };
    // Writing a note as it stands would still wait for the disk.
    await this.db
      .insertInto("notes")
      .values({ workspace, key, ...content })
      .onConflict((conflict) =>
        conflict.columns(["workspace", "key"]).doUpdateSet(content).where("notes.body", "<>", content.body),
      )
      .execute();
  }
}
