/** Where each code span or struck-out stretch ends, by where it starts. A span never leaves its paragraph. */
function codeSpans(text: string): Map<number, number> {
  const ends = new Map<number, number>();
  const open = new Map<string, number>();
  for (const match of text.matchAll(/`+|~~+|\n[ \t]*(?=\n|[-*+#] )/g)) {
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

export interface InlineReading {
  /** The lines without their HTML comments. */
  lines: string[];
  /** The lines that begin inside a code span, or an HTML element for code or quotes. */
  enclosed: Set<number>;
}

/** One pass over text whose quoted and fenced lines are already blank. `onCode` rewrites each enclosed stretch. */
export function readInline(lines: string[], onCode: (code: string) => string = (code) => code): InlineReading {
  const text = lines.join("\n");
  const spans = codeSpans(text);
  const opener = /\\[`<\\]|`+|~~+|<!--|<(pre|code|blockquote|script|style|textarea|samp|kbd|del|q)(?=[\s>])/gi;
  const unclosed = new Set<string>();
  const enclosed = new Set<number>();
  const pieces: string[] = [];
  let copied = 0;
  let line = 0;

  function closeOf(tag: string | undefined, from: number): number | undefined {
    const name = tag?.toLowerCase() ?? "";
    if (unclosed.has(name)) return undefined;
    const closer = tag ? new RegExp(`<(/?)${name}(?=[\\s>])>?`, "gi") : /(--)>/g;
    closer.lastIndex = from;
    let depth = 1;
    for (let match = closer.exec(text); match; match = closer.exec(text)) {
      depth += match[1] ? -1 : 1;
      if (depth === 0) return closer.lastIndex;
    }
    unclosed.add(name);
    return undefined;
  }

  for (let match = opener.exec(text); match; match = opener.exec(text)) {
    const start = match.index;
    if (match[0].startsWith("\\")) continue;
    const isHtml = match[0].startsWith("<");
    // Left open in mid-line, a tag is only text; at the start of a line it swallows the rest.
    const startsLine = isHtml && /\n {0,3}$/.test((start < 4 ? "\n" : "") + text.slice(Math.max(0, start - 4), start));
    const end = isHtml ? (closeOf(match[1], start + 2) ?? (startsLine ? text.length : undefined)) : spans.get(start);
    if (end === undefined) continue;
    const before = text.slice(copied, start);
    const inside = text.slice(start, end);
    const breaks = countBreaks(inside);
    line += countBreaks(before);
    if (match[0] === "<!--") {
      pieces.push(before, "\n".repeat(breaks));
      // What follows a comment opened in mid-line still belongs to that line.
      if (breaks > 0 && !startsLine) enclosed.add(line + breaks);
    } else {
      pieces.push(before, onCode(inside));
      for (let next = 1; next <= breaks; next++) enclosed.add(line + next);
    }
    line += breaks;
    copied = end;
    opener.lastIndex = end;
  }
  return { lines: (pieces.join("") + text.slice(copied)).split("\n"), enclosed };
}

function countBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
