import { isRule, readLinePrefix, trimEndOf, unwrap } from "../../text/normalize.ts";
import type { Line } from "../lines.ts";
import type { ReadOptions } from "../results.ts";
import { dispatchesIn, type FoundDispatch, fieldIn, ownLine } from "./dispatches.ts";
import type { DocumentLine } from "./document.ts";
import { isDelimiterRow, readTable } from "./tables.ts";

interface Heading {
  text: string;
  level: number;
  /** The indexes of its first line and of the line after its last. */
  start: number;
  end: number;
}

/** A heading and what stands under it. The first section of a file has no heading. */
export interface Section {
  heading?: string;
  level: number;
  /** The heading's line, counted from 1. */
  line: number;
  dispatches: FoundDispatch[];
  /** Its lines as they were typed, without the heading and the dispatches. */
  prose: string[];
  /** The line of a dispatch that stands in a quote. */
  quotedLine?: number;
}

/** A heading's words, without their Markdown marks. */
export function plainTitle(typed: string): string {
  return unwrap(typed.slice(0, 2000).replace(/\[([^[\]]+)\]\([^()]*\)/g, "$1"))
    .replace(/\*\*|`/g, "")
    .replace(/\\([^\p{L}\p{N}\s])/gu, "$1")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

function headingAt(lines: DocumentLine[], start: number, options: ReadOptions): Heading | undefined {
  const { text, role } = lines[start] as DocumentLine;
  if (role !== "prose" || text.trim() === "") return undefined;
  // Chinese is often typed with no space after the marks, or with full-width ones.
  const marks = /^ {0,3}([#＃]{1,6}(?=\s|\p{sc=Han})|[#＃]{2,6}(?![#＃]))/u.exec(text);
  if (marks) {
    const words = text.slice(marks[0].length).trim();
    const unclosed = trimEndOf(words, "#");
    const title = plainTitle(/\s$/.test(unclosed) ? unclosed : words);
    return title === "" ? undefined : { text: title, level: marks[1]?.length ?? 1, start, end: start + 1 };
  }
  const underline = /^ {0,3}(?:(={2,})|-{2,})\s*$/.exec(lines[start + 1]?.text ?? "");
  const standsAlone = (lines[start - 1]?.text ?? "").trim() === "" && !readLinePrefix(text).bullet && !isRule(text);
  if (!underline || !standsAlone || fieldIn(text, options)) return undefined;
  return { text: plainTitle(text), level: underline[1] ? 1 : 2, start, end: start + 2 };
}

/** Leaves out the headings that belong to a dispatch, as `### 派单` does, and with it any `### 任务` beside it. */
function headingsOf(lines: DocumentLine[], options: ReadOptions): Heading[] {
  let formLevel: number | undefined;
  return lines.flatMap((_, index) => {
    const heading = headingAt(lines, index, options);
    if (!heading) return [];
    const field = fieldIn(`# ${heading.text}`, options);
    if (field?.name === "派单" && field.form === "title") formLevel = heading.level;
    const isPart =
      field?.form === "title" ? heading.level === formLevel : field?.name === "派单" && !/\s/.test(field.value);
    if (!isPart) formLevel = undefined;
    return isPart ? [] : [heading];
  });
}

function readSection(lines: DocumentLine[], texts: string[], from: number, to: number, options: ReadOptions) {
  const dispatches: FoundDispatch[] = [];
  const taken = new Set<number>();
  const take = (start: number, end: number): void => {
    for (let index = start; index < end; index++) taken.add(index);
  };
  for (let index = from; index < to; index++) {
    const { role, block } = lines[index] as DocumentLine;
    if (role !== "fence" && !isDelimiterRow(texts[index + 1])) continue;
    const table = role === "prose" ? readTable(texts, index, options) : undefined;
    let end = table?.end ?? index + 1;
    while (role === "fence" && lines[end]?.block === block) end++;
    const code = lines.slice(index, end).map(({ text, role }) => ownLine(role === "code" ? text : ""));
    const found = table?.found ?? dispatchesIn(code, index + 1, options).filter(({ isFragment }) => !isFragment);
    for (const each of found) dispatches.push(each);
    if (found.length > 0) take(index, end);
    index = end - 1;
  }
  const view = (read: (line: DocumentLine) => Line): Line[] =>
    lines.slice(from, to).map((line, at) => (taken.has(from + at) ? { ...ownLine("…"), role: "taken" } : read(line)));
  const roles = { prose: "own", hidden: "own", code: "code", fence: "code", quote: "quote" } as const;
  const unfenced = view(({ text, role }) => ({ ...ownLine(text), role: roles[role] }));
  const hasFenced = dispatches.length > 0;
  for (const found of dispatchesIn(unfenced, from + 1, options)) {
    if (found.isFragment && hasFenced) continue;
    dispatches.push(found);
    for (const line of found.taken) taken.add(line - 1);
    // The head of a table of two columns goes with its rows.
    if (isDelimiterRow(texts[found.line - 2])) take(found.line - 3, found.line);
    if (/^\s*#/.test(texts[found.line - 2] ?? "")) take(found.line - 2, found.line);
  }
  const quotes = view(({ text, role }) => ownLine(role === "quote" ? text.replace(/^[\s>]+/, "") : ""));
  return {
    dispatches: dispatches.sort((one, other) => one.line - other.line),
    prose: lines
      .slice(from, to)
      .flatMap(({ text, role }, at) => (taken.has(from + at) || role === "hidden" ? [] : [text])),
    quotedLine: dispatchesIn(quotes, from + 1, options).find(({ isFragment }) => !isFragment)?.line,
  };
}

/** Cuts a file at its headings, and finds the dispatches under each, fenced or not. */
export function* sectionsOf(lines: DocumentLine[], options: ReadOptions): Generator<Section> {
  const headings = headingsOf(lines, options);
  const texts = lines.map(({ text, role }) => (role === "prose" ? text : ""));
  yield { level: 0, line: 1, ...readSection(lines, texts, 0, headings[0]?.start ?? lines.length, options) };
  for (const [index, { text, level, start, end }] of headings.entries()) {
    const to = headings[index + 1]?.start ?? lines.length;
    yield { heading: text, level, line: start + 1, ...readSection(lines, texts, end, to, options) };
  }
}
