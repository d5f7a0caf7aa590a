import { createPrivateKey, type KeyObject } from "node:crypto";
import { Blocked } from "../../github/client/errors.ts";
import { readBlob } from "../../github/read/blobs.ts";
import { hashOf, type LedgerEntry, type LedgerHead } from "../../ledger/chain.ts";
import { fingerprintOf, isSignedBy, type Seal, sealOf } from "../../ledger/seal.ts";
import {
  appendEntries,
  entryLine,
  isSegmentPath,
  type Line,
  readLines,
  type Span,
  sealLine,
  segmentPath,
} from "../../ledger/segments.ts";
import { ledgerFolder } from "../../protocol/model/record-files.ts";
import { entriesAfter, type Listings, type PendingCommit, type StoredSegment } from "./pending-commit.ts";

/** Brings the branch's copy of the ledger level with the database. */
export class LedgerCopy {
  readonly #key: KeyObject;
  readonly #fingerprint: string;
  /** By blob: segments written afresh, which GitHub does not have yet. */
  readonly #rebuilt = new Map<string, string>();

  constructor(private readonly pending: PendingCommit<unknown>) {
    this.#key = createPrivateKey(pending.context.github.credentials.privateKey);
    this.#fingerprint = fingerprintOf(this.#key);
  }

  /** Gives the head that the copy will have. */
  async update(): Promise<number> {
    const { pending } = this;
    const newest = pending.listings ? await this.#mend(pending.listings) : pending.next.newest;
    const batch: LedgerEntry[] = [];
    for await (const entry of entriesAfter(pending.context, newest?.last ?? 0)) batch.push(entry);
    const open = newest && batch.length > 0 ? { ...newest, text: await this.#textOf(newest) } : undefined;
    const added = appendEntries(open, batch, (head) => this.#seal(head)).map((span) => this.#put(span));
    const segments = newest && newest.first !== added[0]?.first ? [newest, ...added] : added;
    pending.next.newest = segments.pop();
    if (segments.length > 0) (await pending.archived()).segments.push(...segments);
    return pending.next.newest?.last ?? 0;
  }

  #seal(head: LedgerHead): Seal {
    return sealOf(this.#key, this.pending.context.workspace, head);
  }

  #put({ first, last, text }: Span): StoredSegment {
    return { first, last, blob: this.pending.put(segmentPath(first), Buffer.from(text)) };
  }

  async #textOf({ blob }: Pick<StoredSegment, "blob">): Promise<string> {
    return this.#rebuilt.get(blob) ?? (await readBlob(this.pending.repo, blob)).toString();
  }

  async #linesOf(path: string, blob: string): Promise<Line[]> {
    return [...readLines([{ path, text: await this.#textOf({ blob }) }])];
  }

  #stored(first: number, count: number): Promise<LedgerEntry[]> {
    const { store, workspace } = this.pending.context;
    return store.ledger.after(workspace, first - 1, count);
  }

  /** Settles every segment after somebody else, or a commit whose answer was lost, has changed the folder. */
  async #mend({ here, source }: Listings): Promise<StoredSegment | undefined> {
    const { pending } = this;
    const archived = await pending.archived();
    const written = [...archived.segments, ...(pending.next.newest ? [pending.next.newest] : [])];
    const known = new Map(written.map((segment) => [segmentPath(segment.first), segment]));
    for (const [path, blob] of [...source, ...(source === here ? [] : here)]) {
      if (isSegmentPath(path) && known.get(path)?.blob !== blob) await this.#refuseIfNotOurs(path, blob);
    }
    for (const path of here.keys()) if (isSegmentPath(path)) pending.edits.set(path, { blob: null });
    const segments: StoredSegment[] = [];
    for (let first = 1; ; ) {
      const path = segmentPath(first);
      const [ours, blob] = [known.get(path), source.get(path)];
      const mayHaveGrown = blob !== undefined && blob !== ours?.blob && (!ours || ours === pending.next.newest);
      const segment = (mayHaveGrown ? await this.#adopt(first, blob, ours) : undefined) ?? ours;
      if (!segment) break;
      pending.edits.delete(path);
      segments.push(pending.keep(path, segment.blob) ? segment : await this.#rebuild(segment));
      first = segment.last + 1;
    }
    const newest = segments.pop();
    archived.segments = segments;
    return newest;
  }

  async #rebuild({ first, last }: StoredSegment): Promise<StoredSegment> {
    const entries = await this.#stored(first, last - first + 1);
    const text = [...entries.map(entryLine), ...entries.slice(-1).map((head) => sealLine(this.#seal(head)))].join("");
    const segment = this.#put({ first, last, text });
    this.#rebuilt.set(segment.blob, text);
    return segment;
  }

  /** Takes a segment that the cursor doesn't know as it stands, if it is sound and adds something. */
  async #adopt(first: number, blob: string, ours: StoredSegment | undefined): Promise<StoredSegment | undefined> {
    const lines = await this.#linesOf(segmentPath(first), blob);
    const stored = await this.#stored(first, lines.length);
    let count = 0;
    for (const line of lines) {
      if (line.kind === "unreadable") return undefined;
      if (line.kind === "entry") count += 1;
      const { seq, hash } = line.kind === "entry" ? line.entry : line.seal;
      if (stored[count - 1]?.seq !== seq || stored[count - 1]?.hash !== hash) return undefined;
      if (line.kind === "entry" ? hashOf(line.entry) !== hash : !this.#mayBeOurs(line.seal, !ours)) return undefined;
    }
    const last = first + count - 1;
    const whole = lines.at(-1)?.kind === "seal" && (await this.#textOf({ blob })).endsWith("\n");
    return whole && last > (ours?.last ?? 0) ? { first, last, blob } : undefined;
  }

  /** A seal by an earlier key can't be checked here, since the server has only the present one. */
  #mayBeOurs(seal: Seal, earlierKeys: boolean): boolean {
    if (seal.hub !== this.pending.context.workspace) return false;
    return seal.key === this.#fingerprint ? isSignedBy(seal, this.#key) : earlierKeys;
  }

  async #isStored({ seq, hash }: LedgerHead): Promise<boolean> {
    return (await this.#stored(seq, 1))[0]?.hash === hash;
  }

  /** Damage is put right, but what may be history that the database has lost is never written over. */
  async #refuseIfNotOurs(path: string, blob: string): Promise<void> {
    const { cursor, repo } = this.pending;
    const lines = await this.#linesOf(path, blob);
    // A database that has never written here has no grounds to call anything damage.
    const last = cursor ? undefined : lines.findLast((line) => line.kind !== "seal");
    let foreign = last !== undefined && (last.kind !== "entry" || !(await this.#isStored(last.entry)));
    for (const line of lines) {
      if (foreign || line.kind !== "seal" || !this.#mayBeOurs(line.seal, line.seal.seq > (cursor?.seq ?? 0))) continue;
      foreign = !(await this.#isStored(line.seal));
    }
    if (!foreign) return;
    const { name } = repo.address;
    throw new Blocked(
      `${path} in ${name} holds events that this database does not have, so the records were left as they are. ` +
        `If the database is old or empty, stop the server and run: paidan restore --repo ${name}. ` +
        `If the file is not this hub's history, remove it from ${ledgerFolder}/.`,
    );
  }
}
