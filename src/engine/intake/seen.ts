import type { Seen, TextNote } from "../../github/read/seen.ts";
import type { Incoming } from "../../github/webhooks/inbox-payloads.ts";
import { entriesOf } from "../../protocol/identity/accounts.ts";
import type { RepoRecord } from "../../store/repos.ts";
import type { Store } from "../../store/store.ts";
import { TextNotes } from "../../store/text-notes.ts";
import type { Runtime } from "../runtime.ts";

export function reportSkipped({ log }: Runtime, repository: string): Seen["skipped"] {
  return (reason) => log.warn({ repository, reason }, "Skipped something in a list that is not of GitHub's shape");
}

/** What the store knows of a repository's threads, for one read of them. */
export async function seenIn(runtime: Runtime, repo: RepoRecord): Promise<Seen> {
  const { store } = runtime;
  const workspace = await store.state(repo.workspace).get("workspace", "");
  return {
    ignoreBefore: repo.floor,
    acts: (keys) => store.inbox.known(keys),
    texts: (keys) => new TextNotes<TextNote>(store.db).get(keys),
    // Before the first roster is read, anybody may turn out to be on it.
    isAgent: (account) => !workspace || entriesOf(workspace, account).length > 0,
    notes: [],
    skipped: reportSkipped(runtime, repo.name),
  };
}

/** Stores how far a read has followed each text. */
export async function keepNotes({ db }: Pick<Store, "db">, notes: TextNote[]): Promise<void> {
  const stored = new TextNotes<TextNote>(db);
  const before = await stored.get(notes.map(({ key }) => key));
  await stored.set(notes.map((note) => ({ ...note, foreign: note.foreign || before.get(note.key)?.foreign })));
}

/** Stores what webhooks showed of texts, and marks the edits of a text that somebody else has edited before. */
export async function followTexts({ db }: Pick<Store, "db">, incoming: Incoming[]): Promise<Incoming[]> {
  const stored = new TextNotes<TextNote>(db);
  const notes = await stored.get(incoming.flatMap(({ note }) => note?.key ?? []));
  const marked = incoming.map((item) => {
    if (!item.note) return item;
    const { from, ...note } = item.note;
    const last = notes.get(note.key);
    // After a lost or late webhook the note stays behind, so that catch-up asks for the edits in between.
    const followsOn = from === undefined ? !last : from === (last?.digest ?? "") && note.at >= (last?.at ?? 0);
    const reached = followsOn ? note : (last ?? { key: note.key, digest: "", at: 0 });
    notes.set(note.key, { ...reached, foreign: note.foreign || last?.foreign });
    return item.body.kind === "edit" && last?.foreign ? { ...item, body: { ...item.body, edited: true } } : item;
  });
  await stored.set([...notes.values()]);
  return marked;
}
