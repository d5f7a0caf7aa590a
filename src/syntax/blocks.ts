import type { Nodes } from "mdast";
import { inWorker } from "../text/worker.ts";
import { limits } from "./limits.ts";

/** Lines, counted from 0 and both included, that Markdown sets apart from the writer's own words. */
export interface Block {
  type: "blockquote" | "code" | "definition";
  first: number;
  last: number;
}

type Parser = [typeof import("unified"), typeof import("remark-parse")];

/** Also runs in a worker thread, so it uses nothing but its arguments. */
function parseBlocks([{ unified }, remarkParse]: Parser, text: string): Block[] {
  // Inline constructs take quadratic time on hostile input, and no block depends on them.
  const inline = "attention autolink characterEscape characterReference codeText hardBreakEscape htmlText";
  const disabled = `${inline} labelStartImage labelStartLink labelEnd`.split(" ");
  const parser = unified()
    .use(remarkParse.default)
    .data("micromarkExtensions", [{ disable: { null: disabled } }]);
  const lines = text.split("\n");
  const blocks: Block[] = [];
  // Long lists are quadratic too, so parse a window at a time, each from the last top-level block of the one before.
  for (let start = 0, size = 200; start < lines.length; ) {
    const root = parser.parse(lines.slice(start, start + size).join("\n"));
    const tops = root.children.flatMap((node): Nodes[] => (node.type === "list" ? node.children : [node]));
    const open = tops.findLast((_, index) => tops[index - 1]?.type !== "definition");
    const settled = start + size >= lines.length ? size : (open?.position?.start.line ?? 1) - 1;
    const pending = tops.filter((node) => (node.position?.start.line ?? 0) <= settled);
    for (let node = pending.pop(); node; node = pending.pop()) {
      if (node.position && (node.type === "blockquote" || node.type === "code" || node.type === "definition")) {
        const [first, last] = [start + node.position.start.line - 1, start + node.position.end.line - 1];
        blocks.push({ type: node.type, first, last });
      } else if ("children" in node) {
        pending.push(...node.children);
      }
    }
    start += settled;
    size = settled > 0 ? 200 : size * 4;
  }
  return blocks.sort((one, other) => one.first - other.first);
}

const parseBlocksOffThread = inWorker(["unified", "remark-parse"], parseBlocks);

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
    return parseBlocks(await Promise.all([import("unified"), import("remark-parse")]), text);
  }
  return parseBlocksOffThread(text).catch(() => ({ limit: "parsing time" }));
}
