import { setImmediate } from "node:timers/promises";
import { fenceOn, splitLines, withoutInvisibles } from "../text/normalize.ts";
import { type Block, findBlocks } from "./blocks.ts";
import { startOfOriginal } from "./email.ts";
import { readInline } from "./inline.ts";
import { limits } from "./limits.ts";
import { withReasoningTags } from "./reasoning.ts";
import type { ReadOptions } from "./results.ts";

export interface Line {
  /** Without HTML comments, a model's reasoning and invisible characters. */
  text: string;
  /** Also without what HTML folds away or quotes. */
  shown: string;
  typed: string;
  /**
   * Only `own` lines can ask for anything. `lazy` has no `>` but runs on from a quote;
   * `doubtful` may be inside an HTML element or a copied mail; `taken` belongs to a request that has been read.
   */
  role: "own" | "code" | "quote" | "lazy" | "doubtful" | "enclosed" | "taken";
  hasUnpairedTag?: boolean;
}

export function isFence(line: string): boolean {
  return /^\s*(?:```|~~~)/.test(line);
}

/** If one code fence or code span is all that the comment shows, the text inside it. */
function insideLoneCode(lines: Line[]): string | undefined {
  const isShown = ({ shown }: Line): boolean => shown.trim() !== "";
  const block = lines.slice(lines.findIndex(isShown), lines.findLastIndex(isShown) + 1);
  const [first, ...rest] = block;
  if (!first || (first.role !== "own" && first.role !== "code")) return undefined;
  const fence = fenceOn(first.shown.replace(/^ {0,3}/, ""));
  if (fence) {
    const close = rest.findIndex(({ text }) => /^ {0,3}(?:`+|~+)\s*$/.test(text) && text.includes(fence));
    if (close >= 0 && close < rest.length - 1) return undefined;
    // A suggested change is a file's text.
    if (/^[\s`~]*(?:suggestion|think(?:ing)?|thoughts?|reasoning)\b/i.test(first.shown)) return undefined;
    // An opening fence's own line is not shown, but a command there was meant.
    if (/^[\s`~]*\//.test(first.shown)) return undefined;
    return (close < 0 ? rest : rest.slice(0, close)).map(({ typed }) => typed).join("\n");
  }
  const shown = block
    .map((line) => line.shown)
    .join("\n")
    .trim();
  const [open, ...marks] = shown.match(/`+/g) ?? [];
  const isSpan = open && first.role === "own" && first.text.trimStart().startsWith(open) && shown.endsWith(open);
  return isSpan && marks.indexOf(open) === marks.length - 1 && marks.length > 0
    ? shown.slice(open.length, -open.length).trim()
    : undefined;
}

function roleIn(block: Block, line: string): Line["role"] {
  if (block.type === "blockquote") return /^[\s\d.)*+-]*>/.test(line) ? "quote" : "lazy";
  return block.type === "code" ? "code" : "enclosed";
}

/** GitHub shows `> [!WARNING]` as the writer's own box and not as a quote, so a command in it may be meant. */
function openWarning([first, ...rest]: Line[]): void {
  if (!/^ {0,3}> ?\[!(?:warning|caution|important)\]\s*$/i.test(first?.text ?? "")) return;
  for (const line of rest) {
    const text = line.text.replace(/^ {0,3}> ?/, "");
    if (isFence(text) || /^\s*>/.test(text)) return;
    Object.assign(line, { text, role: "lazy" });
  }
}

/** A comment's lines up to any e-mail original, each with its role, or the limit that the comment passes. */
export async function readLines(
  comment: string,
  options: ReadOptions,
  mayBeFenced = true,
): Promise<Line[] | { limit: string }> {
  if (comment.length > limits.characters) return { limit: `characters > ${limits.characters}` };
  const typed = splitLines(comment);
  if (typed.length > limits.lines) return { limit: `lines > ${limits.lines}` };
  const visible = withReasoningTags(splitLines(withoutInvisibles(typed.join("\n"))));
  // Markdown reads all down to the next blank line as HTML, but a quote or fence after a closing tag is meant as one.
  const closingTag = /^ {0,3}<\/(?:think(?:ing)?|details)>\s*$/i;
  const blocks = await findBlocks(visible.map((line) => (closingTag.test(line) ? "" : line)));
  if ("limit" in blocks) return blocks;

  const lines = visible.map((text, index): Line => ({ text, shown: text, typed: typed[index] ?? "", role: "own" }));
  for (const block of blocks) {
    const inside = lines.slice(block.first, block.last + 1);
    for (const line of inside) line.role = roleIn(block, line.text);
    if (block.type === "blockquote") openWarning(inside);
  }
  await setImmediate();
  const hasWords = ({ role }: Line): boolean => role === "own" || role === "lazy";
  // Of code, only a rejection is kept, so that a stray closing tag below it can't drop it.
  const kept = ({ role, text }: Line): string => (role === "code" && /^\s*\/reject/i.test(text) ? "/reject" : "");
  const inline = readInline(
    lines.map((line) => (hasWords(line) ? line.text : kept(line))),
    options,
  );
  for (const [index, { text, shown, place, cover, hasUnpairedTag }] of inline.entries()) {
    const line = lines[index] as Line;
    line.hasUnpairedTag = hasUnpairedTag;
    if (hasWords(line) || cover === "dropped") line.text = text;
    if (hasWords(line) || cover === "dropped" || cover === "folded") line.shown = shown;
    if (place === "enclosed") line.role = "enclosed";
    else if (place === "doubtful" && line.role === "own") line.role = "doubtful";
  }
  const inside = mayBeFenced ? insideLoneCode(lines) : undefined;
  if (inside !== undefined) return readLines(inside, options, false);
  await setImmediate();
  const { perhaps, surely } = startOfOriginal(lines.map((line) => (line.role === "code" ? "" : line.text)));
  for (const line of lines.slice(perhaps)) if (line.role === "own") line.role = "doubtful";
  return lines.slice(0, surely);
}
