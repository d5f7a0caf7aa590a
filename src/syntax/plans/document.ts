import { fenceOn, splitLines, withoutInvisibles } from "../../text/normalize.ts";
import { mayHoldRequest } from "../prefilter.ts";

/** A line of a Markdown file. */
export interface DocumentLine {
  /** Without HTML comments and invisible characters. */
  text: string;
  typed: string;
  /** `hidden`: front matter, a comment or a model's reasoning. `fence` opens or closes a code block. */
  role: "prose" | "code" | "fence" | "quote" | "hidden";
  /** For code: the index of the line that opened its block. */
  block?: number;
}

export interface MarkdownDocument {
  lines: DocumentLine[];
  /** The `title` of its front matter. */
  title?: string;
  /** The index of the line that opens a comment which is never closed. */
  unclosedAt?: number;
}

/** How many lines at the top are front matter. A rule above the first heading is none. */
function frontMatterLength(lines: string[]): number {
  const start = lines.findIndex((line) => line.trim() !== "");
  const mark = lines[start]?.trimEnd();
  if ((mark !== "---" && mark !== "+++") || !/^(?:[^\s#:=]+\s*[:=]|---|\+\+\+)/.test(lines[start + 1] ?? "")) return 0;
  const end = lines.findIndex((line, index) => index > start && [mark, "..."].includes(line.trimEnd()));
  const holdsDispatch = lines.slice(start, end).some((line) => /^\**(?:派[单單]|dispatch)\**[:：]/i.test(line));
  return holdsDispatch ? 0 : end + 1;
}

/** Some chat programs hand a whole document over in one fence, whose inner fences are then no longer. */
function unwrapped(lines: string[]): string[] {
  const answer = lines.findIndex((line) => /^<\/think(?:ing)?>\s*$/.test(line)) + 1;
  const opening = lines.findIndex((line, index) => index >= answer && fenceOn(line.trim()) !== undefined);
  const closing = lines.findLastIndex((line, index) => index > opening && /^(?:`{3,}|~{3,})$/.test(line.trim()));
  if (closing < 0 || !/^(?:`{3,}|~{3,}) ?(?:markdown|md|)$/i.test(lines[opening]?.trim() ?? "")) return lines;
  const isHeading = (line: string): boolean => /^#{1,6} /.test(line);
  const first = lines.slice(opening + 1).find((line) => line.trim() !== "") ?? "";
  const around = [...lines.slice(/^\s*<think/.test(lines[0] ?? "") ? answer : 0, opening), ...lines.slice(closing + 1)];
  if (!(isHeading(first) || first === "---") || around.some(isHeading) || mayHoldRequest(around.join("\n")))
    return lines;
  return lines.map((line, index) => (index <= opening || index >= closing ? "" : line));
}

/** The line without what is hidden in it, and the mark that ends what is still hidden after it. */
function visiblePart(line: string, awaited: string | undefined): { text: string; awaited: string | undefined } {
  let [text, at, end] = ["", 0, awaited];
  const opening = /<!--|^ {0,3}<(think(?:ing)?)>|`[^`]*`/g;
  for (;;) {
    if (end !== undefined) {
      const close = line.indexOf(end, at);
      if (close < 0) return { text, awaited: end };
      [at, end] = [close + end.length, undefined];
    }
    opening.lastIndex = at;
    const match = opening.exec(line);
    if (!match) return { text: text + line.slice(at), awaited: undefined };
    const isCode = match[0].startsWith("`");
    text += line.slice(at, isCode ? opening.lastIndex : match.index);
    at = opening.lastIndex;
    if (!isCode) end = match[1] ? `</${match[1]}>` : "-->";
  }
}

/** Tells a file's prose from its code, quotes and comments, in one pass however large it is. */
export function readDocument(text: string, { mayBeWrapped = true } = {}): MarkdownDocument {
  const all = splitLines(withoutInvisibles(text));
  const typed = mayBeWrapped ? unwrapped(all) : all;
  const matter = frontMatterLength(typed);
  const title = typed.slice(0, matter).flatMap((line) => /^title\s*[:=](.*)/i.exec(line)?.[1] ?? [])[0];
  let fence: { mark: string; at: number } | undefined;
  let hidden: { until: string; at: number } | undefined;
  const lines = typed.map((line, index): DocumentLine => {
    const same = { text: line, typed: line };
    if (index < matter) return { text: "", typed: line, role: "hidden" };
    const trimmed = line.trim();
    if (fence) {
      const { mark, at: block } = fence;
      if (!trimmed.startsWith(mark) || fenceOn(trimmed) !== trimmed) return { ...same, role: "code", block };
      fence = undefined;
      return { ...same, role: "fence", block };
    }
    const mark = hidden ? undefined : fenceOn(trimmed.replace(/^(?:[-*+]|\d{1,3}[.)]) +/, ""));
    if (mark) {
      fence = { mark, at: index };
      return { ...same, role: "fence", block: index };
    }
    const { text, awaited } = visiblePart(line, hidden?.until);
    const isHidden = text.trim() === "" && (hidden !== undefined || trimmed !== "");
    hidden = awaited === undefined ? undefined : { until: awaited, at: hidden?.at ?? index };
    return { text, typed: line, role: isHidden ? "hidden" : /^ {0,3}>/.test(text) ? "quote" : "prose" };
  });
  return { lines, title, unclosedAt: hidden?.at };
}
