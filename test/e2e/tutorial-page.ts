import { readFileSync } from "node:fs";
import { join } from "node:path";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { root } from "../cli/run.ts";

/** A code block that the reader runs (sh), saves (yaml) or posts (markdown), and the text blocks that follow it. */
interface Step {
  language: string;
  input: string;
  shown: string[];
}

export function readTutorial(name: string) {
  const page = readFileSync(join(root, "docs/getting-started", name), "utf8");
  const sections: Step[][] = [];
  for (const node of unified().use(remarkParse).parse(page).children) {
    if (node.type === "heading" && node.depth === 2) sections.push([]);
    if (node.type !== "code") continue;
    const steps = sections[sections.length - 1];
    if (node.lang === "text") steps[steps.length - 1].shown.push(node.value);
    else steps.push({ language: node.lang ?? "", input: node.value, shown: [] });
  }
  const [install, demo, inSandbox, onRepository, ...rest] = sections;
  return { install, demo, inSandbox, onRepository, neverRun: rest.flat(), all: sections.flat() };
}

export type Tutorial = ReturnType<typeof readTutorial>;

/** The page writes … for whatever it leaves out. */
export function patternOf(shown: string): RegExp {
  const pieces = shown.split("…").map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(pieces.join(".*?"), "s");
}
