import { setImmediate as breathe } from "node:timers/promises";
import { type Block, findBlocks } from "./blocks.ts";
import { startOfOriginal } from "./email.ts";
import { readInline } from "./inline.ts";
import { limits } from "./limits.ts";
import { splitLines, withoutInvisibles } from "./text.ts";

export interface Line {
  /** Without HTML comments and invisible characters. */
  text: string;
  typed: string;
  /**
   * Only `own` lines can ask for anything. `lazy` has no `>` but runs on from a quote;
   * `taken` belongs to a request that has been read.
   */
  role: "own" | "code" | "quote" | "lazy" | "enclosed" | "taken";
}

export function isFence(line: string): boolean {
  return /^\s*(?:```|~~~)/.test(line);
}

/** If the whole comment is one code fence, the text inside it. */
function insideLoneFence(typed: string[], blocks: Block[]): string | undefined {
  const [block] = blocks;
  if (block?.type !== "code" || !/^ {0,3}(?:```|~~~)/.test(withoutInvisibles(typed[block.first] ?? "")))
    return undefined;
  const outside = [...typed.slice(0, block.first), ...typed.slice(block.last + 1)];
  if (withoutInvisibles(outside.join("")).trim() !== "") return undefined;
  const closed = block.last > block.first && isFence(typed[block.last] ?? "");
  return typed.slice(block.first + 1, closed ? block.last : block.last + 1).join("\n");
}

function roleIn(block: Block, line: string): Line["role"] {
  if (block.type === "blockquote") return line.includes(">") ? "quote" : "lazy";
  return block.type === "code" ? "code" : "enclosed";
}

/** A comment's lines up to any e-mail original, each with its role, or the limit that the comment passes. */
export async function readLines(comment: string, mayBeFenced = true): Promise<Line[] | { limit: string }> {
  if (comment.length > limits.characters) return { limit: `characters > ${limits.characters}` };
  const typed = splitLines(comment);
  if (typed.length > limits.lines) return { limit: `lines > ${limits.lines}` };
  const visible = splitLines(withoutInvisibles(typed.join("\n")));
  const blocks = await findBlocks(visible);
  if ("limit" in blocks) return blocks;
  const fenced = mayBeFenced ? insideLoneFence(typed, blocks) : undefined;
  if (fenced !== undefined) return readLines(fenced, false);

  const lines = visible.map((text, index): Line => ({ text, typed: typed[index] ?? "", role: "own" }));
  for (const block of blocks) {
    for (const line of lines.slice(block.first, block.last + 1)) line.role = roleIn(block, line.text);
  }
  await breathe();
  const inline = readInline(lines.map((line) => (line.role === "own" ? line.text : "")));
  for (const [index, line] of lines.entries()) {
    if (line.role !== "own") continue;
    line.text = inline.lines[index] ?? "";
    if (inline.enclosed.has(index)) line.role = "enclosed";
  }
  await breathe();
  return lines.slice(0, startOfOriginal(lines.map((line) => (line.role === "code" ? "" : line.text))));
}
