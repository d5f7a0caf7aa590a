import type { RepoClient } from "../../github/client/client.ts";
import { blobHash } from "../../github/read/blobs.ts";
import { type Edit, listBotFiles, type Push, type Tip } from "../../github/write/commits.ts";
import type { LedgerEntry } from "../../ledger/chain.ts";
import { botFolder, type RecordName } from "../../protocol/model/record-files.ts";
import { workspaceNotes } from "../../store/keys.ts";
import type { PublishContext } from "../context.ts";

export interface StoredSegment {
  first: number;
  last: number;
  blob: string;
}

/** How the bot last left a branch. Its size does not depend on the length of the history. */
export interface Cursor<Carried> {
  repo: number;
  branch: string;
  /** The last event that the files show. */
  seq: number;
  /** The tree of `.paidan/`. While the branch has this one, nothing in there needs a look. */
  folder?: string;
  newest?: StoredSegment;
  sheets: Partial<Record<RecordName, { blob?: string; archives: number }>>;
  /** What entries still to be written need from the events so far. */
  carried?: Carried;
  /** How the bot's last commit moved the branch. */
  pushed?: Push;
  /** Set while protection keeps the records off the branch that they belong on. */
  refused?: { branch: string; at: number };
}

/** The files that never change again. It is read only to add one, or when somebody else has touched `.paidan/`. */
export interface ArchivedFiles {
  segments: StoredSegment[];
  archives: Record<string, string>;
}

export interface Listings {
  /** The bot's files on the branch being written. */
  here: Map<string, string>;
  /** Those on the branch that has held the records so far, which is mostly the same one. */
  source: Map<string, string>;
}

/** One try at a commit: the edits that it needs, and the notes to store once it has landed. */
export class PendingCommit<Carried> {
  readonly edits = new Map<string, Edit>();
  readonly notes = new Map<string, unknown>();
  readonly next: Cursor<Carried>;
  /** Absent while `.paidan/` is as the bot left it. */
  listings?: Listings;
  #archived?: ArchivedFiles;

  constructor(
    readonly context: PublishContext,
    readonly repo: RepoClient,
    /** The projection's name, which the names of its notes start with. */
    readonly kind: "records" | "lessons",
    readonly cursor: Cursor<Carried> | undefined,
    readonly tip: Tip,
    readonly source: Tip,
  ) {
    const fresh = { repo: repo.address.id, seq: 0, sheets: {} };
    this.next = { ...structuredClone(cursor ?? fresh), branch: tip.branch };
  }

  async listIfChanged(): Promise<void> {
    const { repo, cursor, tip, source } = this;
    if (cursor && source === tip && tip.root.get(botFolder)?.sha === cursor.folder) return;
    const here = await listBotFiles(repo, tip);
    this.listings = { here, source: source === tip ? here : await listBotFiles(repo, source) };
  }

  /** Notes without a cursor are left over from another repository or another life of the database. */
  async note<Value>(name: string): Promise<Value | undefined> {
    return (
      this.cursor &&
      this.context.store.notes.get<Value>(this.context.workspace, workspaceNotes.recordSet(this.kind, name))
    );
  }

  setNote(name: string, value: unknown): void {
    this.notes.set(workspaceNotes.recordSet(this.kind, name), value);
  }

  /** Changes to it are stored with the pending commit's other notes. */
  async archived(): Promise<ArchivedFiles> {
    this.#archived ??= (await this.note<ArchivedFiles>("shelf")) ?? { segments: [], archives: {} };
    this.setNote("shelf", this.#archived);
    return this.#archived;
  }

  /** Writes a file under `.paidan/` unless it is there already, and gives its blob. */
  put(path: string, content: Buffer): string {
    const blob = blobHash(content);
    if (this.listings?.here.get(path) === blob) this.edits.delete(path);
    else this.edits.set(path, { content });
    return blob;
  }

  /** Makes sure of a file that either branch has, without sending its content. False if neither has it. */
  keep(path: string, blob: string): boolean {
    if (this.listings?.here.get(path) === blob) return true;
    if (this.listings?.source.get(path) !== blob) return false;
    this.edits.set(path, { blob });
    return true;
  }
}

export async function* entriesAfter({ store, workspace }: PublishContext, seq: number): AsyncGenerator<LedgerEntry> {
  const pageSize = 1000;
  for (let last = seq; ; last += pageSize) {
    const page = await store.ledger.after(workspace, last, pageSize);
    yield* page;
    if (page.length < pageSize) return;
  }
}
