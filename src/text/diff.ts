import { setImmediate as nextTurn } from "node:timers/promises";
import { diffArrays } from "diff";

export interface Piece {
  text: string;
  change?: "added" | "removed";
}

/** Whole lines, with their line ends. */
export type Block = { same: string[] } | { changed: Piece[] };

/** The cost of comparing grows with the square of this. Past it, the old text and the new are each shown whole. */
const maxEdits = 1000;
/** The cost of finding words grows with the square of a text's length. */
const segmentedAtOnce = /.{1,500}(?:\s|$)|.{1,500}/gsu;

const words = new Intl.Segmenter("zh", { granularity: "word" });

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function wordsOf(text: string): string[] {
  const parts = text.match(segmentedAtOnce) ?? [];
  return parts.flatMap((part) => Array.from(words.segment(part), ({ segment }) => segment));
}

function replaced(before: string, after: string): Piece[] {
  const pieces: Piece[] = [
    { text: before, change: "removed" },
    { text: after, change: "added" },
  ];
  return pieces.filter(({ text }) => text !== "");
}

function byWord(before: string, after: string): Piece[] {
  const changes = before && after && diffArrays(wordsOf(before), wordsOf(after), { maxEditLength: maxEdits });
  if (!changes) return replaced(before, after);
  const pieces = changes.map(({ value, added, removed }): Piece => {
    return { text: value.join(""), change: added ? "added" : removed ? "removed" : undefined };
  });
  // What two unrelated texts share is only spaces and small words, which would chop both to bits.
  const kept = pieces.reduce((sum, { text, change }) => sum + (change ? 0 : text.trim().length), 0);
  return kept * 4 < Math.min(before.trim().length, after.trim().length) ? replaced(before, after) : pieces;
}

async function changedLines(before: string[], after: string[], isProse: boolean): Promise<Piece[]> {
  if (!isProse) return replaced(before.join(""), after.join(""));
  const pairs =
    before.length === after.length
      ? before.map((line, index) => [line, after[index]])
      : [[before.join(""), after.join("")]];
  const pieces: Piece[][] = [];
  for (const [old = "", now = ""] of pairs) {
    pieces.push(byWord(old, now));
    // The gate runs on this thread too.
    await nextTurn();
  }
  return pieces.flat();
}

/** Line by line and then, for prose, word by word. Without the added pieces it is `before`; without the removed, `after`. */
export async function diffTexts(before: string, after: string, isProse: boolean): Promise<Block[]> {
  const changes = before && after && diffArrays(linesOf(before), linesOf(after), { maxEditLength: maxEdits });
  if (!changes) return before || after ? [{ changed: replaced(before, after) }] : [];
  const blocks: Block[] = [];
  let [old, now]: [string[], string[]] = [[], []];
  for (const [index, { value, added, removed }] of changes.entries()) {
    if (removed) old = value;
    else if (added) now = value;
    else blocks.push({ same: value });
    const next = changes[index + 1];
    if ((added || removed) && !next?.added && !next?.removed) {
      blocks.push({ changed: await changedLines(old, now, isProse) });
      [old, now] = [[], []];
    }
  }
  return blocks;
}
