import type { Period } from "../protocol/model/facts.ts";
import { serverNotes } from "./keys.ts";
import { Notes } from "./notes.ts";
import type { Database } from "./schema.ts";

// Four days of them, if every hour's quota runs out.
const mostKept = 100;

/** Notes that GitHub takes no calls from an installation for a while, so that nobody is blamed for that time. */
export async function notePause(db: Database, installation: number, pause: Period): Promise<void> {
  const [notes, key] = [new Notes(db), serverNotes.pastPauses(installation)];
  const earlier = (await notes.get(0, key)) ?? [];
  // Calls that were sent side by side meet the same limit.
  if (!earlier.some(({ from, to }) => from <= pause.from && to >= pause.to))
    await notes.set(0, key, [...earlier, pause].slice(-mostKept));
}

/** The pauses of the installation that a hub belongs to. They may overlap. */
export async function pausesOf(db: Database, workspace: number): Promise<Period[]> {
  const hub = await db.selectFrom("repos").select("installation").where("id", "=", workspace).executeTakeFirst();
  return (hub && (await new Notes(db).get(0, serverNotes.pastPauses(hub.installation)))) ?? [];
}
