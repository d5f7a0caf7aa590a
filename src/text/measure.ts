import { setImmediate as breathe } from "node:timers/promises";
import type { Measure } from "../protocol/gate/expectations.ts";
import { withoutInvisibles } from "./normalize.ts";
import { proseOf } from "./prose.ts";
import { inWorker } from "./worker.ts";

const cjk = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}ー`;
const letter = String.raw`(?![${cjk}])[\p{L}\p{N}]`;
const runs = new RegExp(
  String.raw`([${cjk}]{1,200})|${letter}(?:${letter}|\p{M}|['’_-](?=${letter})|(?<=\d)[.,](?=\d))*`,
  "gu",
);
const segmenter = new Intl.Segmenter("zh", { granularity: "word" });
const batchSize = 8000;

/** Runs in a worker thread, since loading the tokenizer alone takes most of a second. */
function countTokens([tokenizer]: [typeof import("gpt-tokenizer")], text: string): number {
  // The cost is quadratic in an unbroken run, so runs longer than any real word or clause are cut.
  const parts = text.replace(/[\p{L}\p{M}]{200}|\s{200}|[^\s\p{L}\p{N}]{200}/gu, "$&\uffff").split("\uffff");
  return parts.reduce((sum, part) => sum + tokenizer.countTokens(part, { disallowedSpecial: new Set() }), 0);
}

const countTokensOffThread = inWorker(["gpt-tokenizer"], countTokens, 60);

function comparable(text: string): string {
  return withoutInvisibles(text).normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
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
async function findWords(file: string, words: Map<string, RegExp>, found: Set<string>): Promise<void> {
  const overlap = 1000;
  for (let start = 0; start < file.length && words.size > found.size; start += batchSize * 4) {
    const end = start + batchSize * 4 + overlap;
    let text = comparable(file.slice(start, end));
    // A cut in mid-word must not look like the end of a word.
    text = `${start > 0 ? "x" : ""}${text}${end < file.length ? "x" : ""}`;
    for (const [word, pattern] of words) if (!found.has(word) && pattern.test(text)) found.add(word);
    await breathe();
  }
}

/** Counts and headings over a stage's output files, and the `forbid` words in them. */
export async function measure(texts: string[], options: { tokens: boolean; forbid: string[] }): Promise<Measure> {
  const totals = { 字: 0, words: 0, tokens: 0 };
  const headings: string[] = [];
  const words = new Map(options.forbid.filter((word) => word.trim()).map((word) => [word, patternFor(word)]));
  const found = new Set<string>();
  for (const file of texts) {
    const prose: string[] = [];
    for (const batch of batchesOf(file, headings)) {
      for (const [, run] of withoutInvisibles(batch).matchAll(runs)) {
        totals.字 += run ? [...run].length : 1;
        totals.words += run ? [...segmenter.segment(run)].length : 1;
      }
      if (options.tokens) totals.tokens += await countTokensOffThread(batch);
      prose.push(batch);
      await breathe();
    }
    // Marks can split a word as well as hide one, so both forms are searched.
    for (const text of [file, prose.join("")]) await findWords(text, words, found);
  }
  const forbidden = [...words.keys()].filter((word) => found.has(word));
  return { 字: totals.字, words: totals.words, ...(options.tokens && { tokens: totals.tokens }), headings, forbidden };
}
