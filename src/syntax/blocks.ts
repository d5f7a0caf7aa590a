import { inWorker } from "../text/worker.ts";
import { limits } from "./limits.ts";
import type parseBlocks from "./parse-blocks.js";

/** Lines, counted from 0 and both included, that Markdown sets apart from the writer's own words. */
export type Block = ReturnType<typeof parseBlocks>[number];

const parseInWorker = inWorker<string, Block[]>(new URL("./parse-blocks.js", import.meta.url));

/** An upper bound on how deep a line's quotes and lists go. */
function nestingOf(line: string): number {
  const marker = /[ \t]*(?:>|(?:[-*+]|\d{1,9}[.)])(?=[ \t]|$))/y;
  let markers = 0;
  while (markers <= limits.nesting && marker.test(line)) markers++;
  return markers === 0 ? 0 : markers + Math.floor((line.length - line.trimStart().length) / 2);
}

/** The quotes, code and link definitions among `lines`, or the limit that they pass. */
export async function findBlocks(lines: string[]): Promise<Block[] | { limit: string }> {
  const text = lines.join("\n");
  const nesting = lines.reduce((deepest, line) => Math.max(deepest, nestingOf(line)), 0);
  if (nesting > limits.nesting) return { limit: `nesting > ${limits.nesting}` };
  if (!/>|```|~~~|\]:| {4}|\t/.test(text)) return [];
  if (text.length <= 2000 && lines.length <= 40 && nesting <= 3) {
    return (await import("./parse-blocks.js")).default(text);
  }
  return parseInWorker(text).catch(() => ({ limit: "parsing time" }));
}
