import remarkParse from "remark-parse";
import { unified } from "unified";

// Inline constructs take quadratic time on hostile input, and no block depends on them.
const inline = "attention autolink characterEscape characterReference codeText hardBreakEscape htmlText";
const disabled = `${inline} labelStartImage labelStartLink labelEnd`.split(" ");
const parser = unified()
  .use(remarkParse)
  .data("micromarkExtensions", [{ disable: { null: disabled } }]);

/** @param {string} text */
export default function parseBlocks(text) {
  const lines = text.split("\n");
  /** @type {{ type: "blockquote" | "code" | "definition", first: number, last: number }[]} */
  const blocks = [];
  // Long lists are quadratic too, so parse a window at a time, each from the last top-level block of the one before.
  for (let start = 0, size = 200; start < lines.length; ) {
    const root = parser.parse(lines.slice(start, start + size).join("\n"));
    /** @type {import("mdast").Nodes[]} */
    const tops = root.children.flatMap((node) => (node.type === "list" ? node.children : node));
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
