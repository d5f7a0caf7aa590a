import type { TreeItem } from "../../github/client/caches.ts";
import { ifPresent } from "../../github/client/errors.ts";
import { blobHash, readBlob } from "../../github/read/blobs.ts";
import type { Tip } from "../../github/write/commits.ts";
import type { Language } from "../../protocol/identity/roster.ts";
import { openTasks } from "../../protocol/model/lookups.ts";
import { type RecordName, recordFiles } from "../../protocol/model/record-files.ts";
import { blockOf, withBlock } from "../../render/records/block.ts";
import {
  archivePath,
  type Item,
  isOverfull,
  readRecordFile,
  renderRecordFile,
  splitForArchive,
} from "../../render/records/file.ts";
import { notAmong, revise, type Update } from "../../render/records/merge-edits.ts";
import { lettersOf } from "../../render/records/undo-formatting.ts";
import type { PendingCommit } from "./pending-commit.ts";

const noBytes = Buffer.alloc(0);

/** A `Readme.md` is the README: a second one would collide with it in many a checkout. */
function fileIn({ root }: Tip, name: RecordName): { path: string; item?: TreeItem } {
  const usual = recordFiles[name].path;
  const path = root.has(usual) ? usual : [...root.keys()].find((each) => each.toLowerCase() === usual.toLowerCase());
  return { path: path ?? usual, item: root.get(path ?? usual) };
}

function isPlainFile(item: TreeItem): boolean {
  return item.mode.startsWith("100");
}

function contentOf(pending: PendingCommit<unknown>, item: TreeItem | undefined): Promise<Buffer> | Buffer {
  return item && isPlainFile(item) ? readBlob(pending.repo, item.sha) : noBytes;
}

function itemsIn(name: RecordName, file: Buffer, ownTexts: string[] = []): Item[] {
  return readRecordFile(name, blockOf(file) ?? [], ownTexts).items;
}

function archiveNumber(name: RecordName, path: string): number {
  const number = Number(/-(\d{4,6})\.md$/.exec(path)?.[1] ?? 0);
  return path === archivePath(name, number) ? number : 0;
}

/** Puts back archive files that were changed or removed. False if one is gone even from the repository's history. */
export async function mendArchives(pending: PendingCommit<unknown>, names: readonly RecordName[]): Promise<boolean> {
  if (!pending.listings) return true;
  const { archives } = await pending.archived();
  const { here, source } = pending.listings;
  for (const [path, blob] of [...source, ...here]) {
    if (names.some((name) => archiveNumber(name, path) > 0)) archives[path] ??= blob;
  }
  let whole = true;
  for (const [path, blob] of Object.entries(archives)) {
    if (pending.keep(path, blob)) continue;
    const content = await ifPresent(readBlob(pending.repo, blob));
    const altered = source.get(path) ?? here.get(path);
    if (content) pending.put(path, content);
    else if (altered !== undefined && pending.keep(path, altered)) archives[path] = altered;
    else delete archives[path];
    whole &&= content !== undefined;
  }
  return whole;
}

async function archivesAfter(
  pending: PendingCommit<unknown>,
  name: RecordName,
  after: number,
): Promise<[number, Item[]]> {
  const lots: Item[][] = [];
  let newest = after;
  for (const [path, blob] of Object.entries((await pending.archived()).archives)) {
    if (archiveNumber(name, path) <= after) continue;
    newest = Math.max(newest, archiveNumber(name, path));
    lots.push(itemsIn(name, await readBlob(pending.repo, blob)));
  }
  return [newest, lots.flat()];
}

export interface FileChanges {
  updates: Update[];
  language: Language;
  /** The updates cover the whole history, and so may be in any archive. */
  replayed: boolean;
}

function textsOf(known: Item[], updates: Update[]): string[] {
  const due = updates.flatMap((update) => {
    if (update.change === "remove") return [];
    return update.change === "add" && update.otherWording ? [update.item.text, update.otherWording] : update.item.text;
  });
  return [...due, ...known.map(({ text }) => text)];
}

async function revisedItems(
  pending: PendingCommit<unknown>,
  name: RecordName,
  { known, inFile, ownTexts }: { known: Item[]; inFile: Item[]; ownTexts: string[] },
  { updates, replayed }: FileChanges,
): Promise<{ items: Item[]; archives: number }> {
  const counted = pending.next.sheets[name]?.archives ?? 0;
  const [newest, archived] = pending.listings
    ? await archivesAfter(pending, name, replayed ? 0 : counted)
    : [counted, []];
  const moved =
    pending.source === pending.tip
      ? []
      : itemsIn(name, await contentOf(pending, fileIn(pending.source, name).item), ownTexts);
  const found = moved.length === 0 ? inFile : [...moved, ...notAmong(inFile, moved)];
  const { items, unknown } = revise({ known, found, archived }, updates);
  // An old version of the file, merged back in, holds lines that have been archived since.
  const [, older] = unknown.length > 0 && counted > 0 ? await archivesAfter(pending, name, 0) : [0, []];
  return { items: [...items, ...notAmong(unknown, older)], archives: Math.max(newest, counted) };
}

export async function updateRecordFile(
  pending: PendingCommit<unknown>,
  name: RecordName,
  changes: FileChanges,
): Promise<void> {
  const { path, item } = fileIn(pending.tip, name);
  if (changes.updates.length === 0 && !pending.listings && item?.sha === pending.next.sheets[name]?.blob) return;
  const file = await contentOf(pending, item);
  const block = blockOf(file);
  const known = (pending.next.sheets[name] && (await pending.note<Item[]>(name))) ?? [];
  const ownTexts = textsOf(known, changes.updates);
  const { items: inFile, strays } = readRecordFile(name, block ?? [], ownTexts);
  let { items, archives } = await revisedItems(pending, name, { known, inFile, ownTexts }, changes);
  const open = isOverfull(items) ? await openTasks(pending.context.state) : [];
  const { kept, lots } = splitForArchive(items, new Set(open.map(({ number }) => number)));
  for (const lot of lots) {
    const archive = archivePath(name, ++archives);
    const content = withBlock(noBytes, renderRecordFile(name, lot, changes.language));
    (await pending.archived()).archives[archive] = pending.put(archive, content);
  }
  pending.setNote(name, kept);
  pending.next.sheets[name] = { blob: item?.sha, archives };
  if (!block && kept.length === 0 && archives === 0) return;
  if (item && !isPlainFile(item)) {
    pending.context.log.warn(
      `${path} in ${pending.repo.address.name} is not a plain file, so its records are not written.`,
    );
    return;
  }
  const body = renderRecordFile(name, kept, changes.language, archives);
  // Undoing a formatter's work for its own sake would have the two commit in turn for ever.
  const isWhole = block && changes.updates.length + strays.length === 0;
  if (isWhole && lettersOf(block.join("\n")) === lettersOf(body)) return;
  const content = withBlock(file, body, strays);
  pending.next.sheets[name] = { blob: blobHash(content), archives };
  if (!content.equals(file)) pending.edits.set(path, { content, executable: item?.mode === "100755" });
}
