import { setImmediate } from "node:timers/promises";
import { withoutInvisibles } from "./normalize.ts";
import { proseOf } from "./prose.ts";
import { inWorker } from "./worker.ts";

/** Totals over a stage's outputs. `forbidden` holds the `forbid` words that were found. */
export interface Measure {
  字: number;
  words: number;
  tokens?: number;
  headings: string[];
  forbidden: string[];
}

const cjk = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー`;
const letter = String.raw`(?![${cjk}])[\p{L}\p{N}]`;
const runs = new RegExp(
  String.raw`([${cjk}]{1,200})|${letter}(?:${letter}|\p{M}|['’_-](?=${letter})|(?<=\d)[.,](?=\d))*`,
  "gu",
);
const batchSize = 8000;

// Made on first use, since the first one loads ICU's data and would hold up the server's start.
let segmenter: Intl.Segmenter | undefined;

function wordsIn(run: string): number {
  segmenter ??= new Intl.Segmenter("zh", { granularity: "word" });
  return [...segmenter.segment(run)].length;
}

/** Loading the tokenizer alone takes most of a second. */
const countTokens = inWorker<string, number>(new URL("./count-tokens.js", import.meta.url), 60);

function comparable(text: string): string {
  const visible = withoutInvisibles(text).replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return visible.normalize("NFKC").toLowerCase().replace(/[‘’]/g, "'").replace(/\s+/g, " ");
}

const wrap =
  /(?<=[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])\r?\n[ \t>]{0,40}(?=[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])/gu;

/** The text without JSON's escapes, and with Chinese and Japanese lines joined. A space keeps a heading apart from the next line. */
function rejoined(text: string): string {
  return text
    .replace(/\\u([\da-f]{4})/gi, (_, unit: string) => String.fromCharCode(Number.parseInt(unit, 16)))
    .replace(/\\[nrt]/g, " ")
    .replace(/^#.*/gm, "$& ")
    .replace(wrap, "");
}

/** An end that is a Latin letter or a digit must be the end of a word too; CJK has no such ends. */
function patternFor(word: string): RegExp {
  const text = comparable(word).trim();
  const start = new RegExp(`^${letter}`, "u").test(text) ? `(?<!${letter})` : "";
  const end = new RegExp(`${letter}$`, "u").test(text) ? `(?!${letter})` : "";
  return new RegExp(start + text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + end, "u");
}

/** The file's prose in batches small enough to handle between two turns of the event loop. */
function* batchesOf(file: string, headings: string[]): Generator<string> {
  let batch = "";
  let count = 0;
  for (const { text, heading } of proseOf(file)) {
    if (heading) headings.push(heading);
    batch += text;
    if (batch.length < batchSize && ++count < 1000) continue;
    yield batch;
    batch = "";
    count = 0;
  }
  yield batch.trimEnd();
}

/** Which `words` occur anywhere in the file, comments and addresses included. */
async function findWords(
  file: string,
  words: Map<string, RegExp>,
  found: Set<string>,
  formsOf = (part: string) => [part],
): Promise<void> {
  const overlap = 1000;
  for (let start = 0; start < file.length && words.size > found.size; start += batchSize * 4) {
    const end = start + batchSize * 4 + overlap;
    for (const form of new Set(formsOf(file.slice(start, end)))) {
      // A cut in mid-word must not look like the end of a word.
      const text = `${start > 0 ? "x" : ""}${comparable(form)}${end < file.length ? "x" : ""}`;
      for (const [word, pattern] of words) if (!found.has(word) && pattern.test(text)) found.add(word);
    }
    await setImmediate();
  }
}

/** Counts and headings over a stage's output files, and the `forbid` words in them. */
export async function measure(texts: string[], options: { tokens: boolean; forbid: string[] }): Promise<Measure> {
  const totals = { 字: 0, words: 0, tokens: 0 };
  const headings: string[] = [];
  const words = new Map(
    options.forbid.filter((word) => comparable(word).trim()).map((word) => [word, patternFor(word)]),
  );
  const found = new Set<string>();
  for (const file of texts) {
    const prose: string[] = [];
    for (const batch of batchesOf(file, headings)) {
      for (const [, run] of withoutInvisibles(batch).normalize("NFC").matchAll(runs)) {
        totals.字 += run ? [...run].length : 1;
        totals.words += run ? wordsIn(run) : 1;
      }
      if (options.tokens) totals.tokens += await countTokens(batch);
      prose.push(batch);
      await setImmediate();
    }
    // Marks can split a word as well as hide one, so both forms are searched.
    await findWords(file, words, found, (part) => [part, rejoined(part)]);
    await findWords(prose.join(""), words, found);
  }
  const forbidden = [...words.keys()].filter((word) => found.has(word));
  return { 字: totals.字, words: totals.words, ...(options.tokens && { tokens: totals.tokens }), headings, forbidden };
}
