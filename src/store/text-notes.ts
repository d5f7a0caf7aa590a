import { chunks } from "./chunks.ts";
import { Notes } from "./notes.ts";
import type { Database } from "./schema.ts";

const prefix = "text:";

/** A note for each text whose edits the bot follows. They hold digests, never the text. */
export class TextNotes<Note extends { key: string }> {
  constructor(private readonly db: Database) {}

  async get(keys: string[]): Promise<Map<string, Note>> {
    const found = new Map<string, Note>();
    for (const some of chunks(keys.map((key) => prefix + key))) {
      const notes = this.db.selectFrom("notes").select("body").where("workspace", "=", 0).where("key", "in", some);
      for (const { body } of await notes.execute()) {
        const note: Note = JSON.parse(body);
        found.set(note.key, note);
      }
    }
    return found;
  }

  /** In one order, so that two transactions can't wait for each other. Of two notes on one text, the later stands. */
  async set(notes: Note[]): Promise<void> {
    const byKey = new Map(notes.map((note) => [prefix + note.key, note]));
    const sorted = [...byKey].toSorted(([a], [b]) => a.localeCompare(b));
    await new Notes(this.db).setAll(0, sorted);
  }
}
