import { blobHash, readBlob, type Tip, type TreeItem } from "../../github/commits.ts";
import { ifPresent } from "../../github/trouble.ts";
import type { Language } from "../../protocol/roster.ts";
import { blockOf, withBlock } from "../../render/records/block.ts";
import { notAmong, revise, type Update } from "../../render/records/revise.ts";
import {
  archivePath,
  type Item,
  isOverfull,
  readSheet,
  renderSheet,
  type SheetName,
  splitForArchive,
} from "../../render/records/sheet.ts";
import { lettersOf } from "../../render/records/unwrap.ts";
import type { Plan } from "./plan.ts";

const noBytes = Buffer.alloc(0);

/** A `Readme.md` is the README: a second one would collide with it in many a checkout. */
function fileIn({ root }: Tip, name: SheetName): { path: string; item?: TreeItem } {
  const usual = `${name}.md`;
  const path = root.has(usual) ? usual : [...root.keys()].find((each) => each.toLowerCase() === usual.toLowerCase());
  return { path: path ?? usual, item: root.get(path ?? usual) };
}

function isPlainFile(item: TreeItem): boolean {
  return item.mode.startsWith("100");
}

function contentOf(plan: Plan<unknown>, item: TreeItem | undefined): Promise<Buffer> | Buffer {
  return item && isPlainFile(item) ? readBlob(plan.repo, item.sha) : noBytes;
}

function itemsIn(name: SheetName, file: Buffer, ownTexts: string[] = []): Item[] {
  return readSheet(name, blockOf(file) ?? [], ownTexts).items;
}

function archiveNumber(name: SheetName, path: string): number {
  const number = Number(/-(\d{4,6})\.md$/.exec(path)?.[1] ?? 0);
  return path === archivePath(name, number) ? number : 0;
}

/** Puts back archive files that were changed or removed. False if one is gone even from the repository's history. */
export async function mendArchives(plan: Plan<unknown>, names: readonly SheetName[]): Promise<boolean> {
  if (!plan.listings) return true;
  const { archives } = await plan.shelf();
  const { here, source } = plan.listings;
  for (const [path, blob] of [...source, ...here]) {
    if (names.some((name) => archiveNumber(name, path) > 0)) archives[path] ??= blob;
  }
  let whole = true;
  for (const [path, blob] of Object.entries(archives)) {
    if (plan.keep(path, blob)) continue;
    const content = await ifPresent(readBlob(plan.repo, blob));
    const altered = source.get(path) ?? here.get(path);
    if (content) plan.put(path, content);
    else if (altered !== undefined && plan.keep(path, altered)) archives[path] = altered;
    else delete archives[path];
    whole &&= content !== undefined;
  }
  return whole;
}

async function archivesAfter(plan: Plan<unknown>, name: SheetName, after: number): Promise<[number, Item[]]> {
  const lots: Item[][] = [];
  let newest = after;
  for (const [path, blob] of Object.entries((await plan.shelf()).archives)) {
    if (archiveNumber(name, path) <= after) continue;
    newest = Math.max(newest, archiveNumber(name, path));
    lots.push(itemsIn(name, await readBlob(plan.repo, blob)));
  }
  return [newest, lots.flat()];
}

export interface SheetChanges {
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
  plan: Plan<unknown>,
  name: SheetName,
  { known, inFile, ownTexts }: { known: Item[]; inFile: Item[]; ownTexts: string[] },
  { updates, replayed }: SheetChanges,
): Promise<{ items: Item[]; archives: number }> {
  const counted = plan.next.sheets[name]?.archives ?? 0;
  const [newest, archived] = plan.listings ? await archivesAfter(plan, name, replayed ? 0 : counted) : [counted, []];
  const moved =
    plan.source === plan.tip ? [] : itemsIn(name, await contentOf(plan, fileIn(plan.source, name).item), ownTexts);
  const found = moved.length === 0 ? inFile : [...moved, ...notAmong(inFile, moved)];
  const { items, unknown } = revise({ known, found, archived }, updates);
  // An old version of the file, merged back in, holds lines that have been archived since.
  const [, older] = unknown.length > 0 && counted > 0 ? await archivesAfter(plan, name, 0) : [0, []];
  return { items: [...items, ...notAmong(unknown, older)], archives: Math.max(newest, counted) };
}

export async function planSheet(plan: Plan<unknown>, name: SheetName, changes: SheetChanges): Promise<void> {
  const { path, item } = fileIn(plan.tip, name);
  if (changes.updates.length === 0 && !plan.listings && item?.sha === plan.next.sheets[name]?.blob) return;
  const file = await contentOf(plan, item);
  const block = blockOf(file);
  const known = (plan.next.sheets[name] && (await plan.note<Item[]>(name))) ?? [];
  const ownTexts = textsOf(known, changes.updates);
  const { items: inFile, strays } = readSheet(name, block ?? [], ownTexts);
  let { items, archives } = await revisedItems(plan, name, { known, inFile, ownTexts }, changes);
  const open = isOverfull(items) ? await plan.context.state.find("task", { equal: ["open"] }) : [];
  const { kept, lots } = splitForArchive(items, new Set(open.map(({ number }) => number)));
  for (const lot of lots) {
    const archive = archivePath(name, ++archives);
    const content = withBlock(noBytes, renderSheet(name, lot, changes.language));
    (await plan.shelf()).archives[archive] = plan.put(archive, content);
  }
  plan.setNote(name, kept);
  plan.next.sheets[name] = { blob: item?.sha, archives };
  if (!block && kept.length === 0 && archives === 0) return;
  if (item && !isPlainFile(item)) {
    plan.context.log.warn(`${path} in ${plan.repo.address.name} is not a plain file, so its records are not written.`);
    return;
  }
  const body = renderSheet(name, kept, changes.language, archives);
  // Undoing a formatter's work for its own sake would have the two commit in turn for ever.
  const isWhole = block && changes.updates.length + strays.length === 0;
  if (isWhole && lettersOf(block.join("\n")) === lettersOf(body)) return;
  const content = withBlock(file, body, strays);
  plan.next.sheets[name] = { blob: blobHash(content), archives };
  if (!content.equals(file)) plan.edits.set(path, { content, executable: item?.mode === "100755" });
}
