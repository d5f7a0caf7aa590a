import { type Cover, covers, findElements, isSetApart, type Stretch, startsLine, type Tag } from "./elements.ts";
import type { ReadOptions } from "./results.ts";

interface InlineLine {
  /** Without HTML comments and a model's reasoning. */
  text: string;
  /** Also without what is folded away, and with `…` for what is quoted or struck out. */
  shown: string;
  /** `enclosed`: it begins inside a span or an element. `doubtful`: it may, since the tags don't pair up. */
  place: "open" | "doubtful" | "enclosed";
  /** What covers the line's start. */
  cover: Cover;
  hasUnpairedTag: boolean;
}

/** Where each code span or struck-out stretch ends, by where it starts. A span never leaves its paragraph. */
function codeSpans(text: string): Map<number, number> {
  const ends = new Map<number, number>();
  const open = new Map<string, number>();
  for (const match of text.matchAll(/`+|~~+|\n[ \t]*(?=\n|[-*+#] |<\/?(?:details|blockquote|pre|think(?:ing)?)\b)/gi)) {
    if (match[0].startsWith("\n")) {
      if (open.size > 0) open.clear();
      continue;
    }
    const start = open.get(match[0]);
    if (start !== undefined) ends.set(start, match.index + match[0].length);
    open.set(match[0], match.index);
  }
  return ends;
}

// No part of a tag may hold `<`, so that a search which fails stops at the next one.
const attribute = String.raw`\s+[^\s"'<>/=\x60]+(?:\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>\x60]+))?`;
const marks = [
  String.raw`\\[\x60<\\]|\x60+|~~+|<!--|<!\[CDATA\[|<\?|<!(?=[A-Za-z])`,
  String.raw`<(?<slash>/?)(?<name>[\p{L}_][\p{L}\p{N}_:.-]{0,100})(?=[\s/>])(?<tail>(?:${attribute})*\s*/?>)?`,
  String.raw`(?<caption>!\[[^[\]<]*(?=\][([])|\]\([^\s()]*\s+(?:"[^"]*"|'[^']*')\s*\))`,
].join("|");
const closers: Record<string, string> = { "<!--": "-->", "<![CDATA[": "]]>", "<?": "?>", "<!": ">" };

/** One pass for the tags, and for the stretches that Markdown itself sets apart. */
function scan(text: string): { tags: Tag[]; stretches: Stretch[] } {
  const spans = codeSpans(text);
  const pattern = new RegExp(marks, "gu");
  const tags: Tag[] = [];
  const stretches: Stretch[] = [];
  const unclosed = new Set<string>();
  let struckUntil = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const { 0: mark, index: start } = match;
    const { slash, name, tail, caption } = match.groups ?? {};
    const closer = closers[mark];
    const spanEnd = spans.get(start);
    if (name || caption) {
      const end = pattern.lastIndex;
      if (name && (tail || isSetApart(name))) tags.push({ start, end, name, closes: slash === "/", tail });
      // Attributes, a picture's description and a link's title are not shown.
      if (mark.includes("\n") && (name ? mark.includes("=") : !mark.includes("\n\n"))) {
        stretches.push({ start, end, cover: "quoted" });
      }
    } else if (closer) {
      const at = unclosed.has(closer) ? -1 : text.indexOf(closer, start + 2);
      if (at < 0) unclosed.add(closer);
      // Left open in mid-line it is only text; at the start of a line it swallows the rest.
      if (at < 0 && !startsLine(text, start)) continue;
      pattern.lastIndex = at < 0 ? text.length : at + closer.length;
      stretches.push({ start, end: pattern.lastIndex, cover: mark === "<!--" ? "dropped" : "folded" });
    } else if (spanEnd !== undefined && mark.startsWith("`")) {
      stretches.push({ start, end: spanEnd, cover: "span" });
      pattern.lastIndex = spanEnd;
    } else if (spanEnd !== undefined && start >= struckUntil) {
      stretches.push({ start, end: spanEnd, cover: "quoted" });
      struckUntil = spanEnd;
    }
  }
  return { tags, stretches };
}

/** The cover of each character, as an index of `covers`. However stretches nest, each cover is laid once. */
function coverage(length: number, stretches: Stretch[]): Uint8Array {
  const levels = new Uint8Array(length);
  stretches.sort((one, other) => one.start - other.start);
  for (const [level, cover] of covers.entries()) {
    let reached = 0;
    for (const stretch of stretches) {
      if (stretch.cover !== cover || stretch.end <= reached) continue;
      levels.fill(level, Math.max(stretch.start, reached), stretch.end);
      reached = stretch.end;
    }
  }
  return levels;
}

function shownAs(piece: string, cover: Cover): string {
  if (cover === "plain" || cover === "span") return piece;
  if (cover === "code") return piece.replace(/<[^<>]*>/g, "`");
  return cover === "quoted" ? "…" : "";
}

/** Reads text whose quoted and fenced lines are already blank. `onCode` rewrites the code in `shown`. */
export function readInline(
  lines: string[],
  options: ReadOptions,
  onCode: (code: string) => string = (code) => code,
): InlineLine[] {
  // Each line has a break before it, whose cover says what the line begins in.
  const source = `\n${lines.join("\n")}`;
  const { tags, stretches } = scan(source);
  const elements = findElements(source, tags, options);
  const unpaired = elements.unpaired.sort((one, other) => other - one);
  const levels = coverage(source.length, [...stretches, ...elements.stretches]);
  const inAnswer = coverage(
    source.length,
    elements.answers.map((answer) => ({ ...answer, cover: "folded" })),
  );
  const coverAt = (offset: number): Cover => covers[levels[offset] ?? 0] ?? "plain";
  let offset = 0;
  let followsWords = false;
  return lines.map((line): InlineLine => {
    const cover = coverAt(offset);
    const start = offset + 1;
    offset = start + line.length;
    let [text, shown] = ["", ""];
    /** What covers the first words that are neither a comment nor reasoning. */
    let first: Cover | undefined;
    for (let from = start, to = start; from < offset; from = to) {
      while (to < offset && levels[to] === levels[from]) to++;
      const [piece, over] = [source.slice(from, to), coverAt(from)];
      if (over === "dropped") continue;
      if (piece.trim() !== "") first ??= over;
      text += piece;
      shown += over === "span" || over === "code" ? onCode(shownAs(piece, over)) : shownAs(piece, over);
    }
    const isBlank = shown.trim() === "";
    const beginsHidden = cover === "folded" || cover === "dropped";
    // What follows a comment opened in mid-line still belongs to that line, though a rejection may be meant.
    const runsOn = beginsHidden && followsWords;
    followsWords = runsOn || !isBlank;
    const isEnclosed = beginsHidden
      ? isBlank || first === "quoted" || (runsOn && !/^\s*[/／]reject/i.test(shown))
      : cover !== "plain";
    const isUnpaired = start <= elements.doubtfulUntil || start > elements.doubtfulFrom;
    const isAnswer = Boolean(inAnswer[start]);
    const isDoubtful = isUnpaired || isAnswer || runsOn || (first === "folded" && !isBlank);
    const hasUnpairedTag = (unpaired.at(-1) ?? offset) < offset;
    while ((unpaired.at(-1) ?? offset) < offset) unpaired.pop();
    return { text, shown, cover, hasUnpairedTag, place: isEnclosed ? "enclosed" : isDoubtful ? "doubtful" : "open" };
  });
}
