export const beginMarker = "<!-- paidan:begin v1 -->";
export const endMarker = "<!-- paidan:end -->";

// The indent is looked at last: a search that starts with fixed text is many times as quick.
const marker = /<!--(?<=^(?:\xEF\xBB\xBF|\uFEFF)?( {0,3})<!--) ?paidan:(begin v\d+|end) ?-->[ \t]*$/gm;

/** From just after the first marker to just after the second, and where the second starts. */
interface Place {
  start: number;
  inner: number;
  end: number;
}

function isExample(text: string, before: number, after: number): boolean {
  const opens = /(^|\n)(```|~~~)[^\n]*\n$/.test(text.slice(Math.max(0, before - 80), before));
  return opens && /^\r?\n(```|~~~)/.test(text.slice(after, after + 5));
}

/** The first pair of markers with no other between them. Around a marker that lost its partner, the text is the user's. */
function placeOf(text: string): Place | undefined {
  let begin: { from: number; to: number } | undefined;
  for (const match of text.matchAll(marker)) {
    const [whole, indent = "", kind] = match;
    const [from, to] = [match.index - indent.length, match.index + whole.length];
    if (begin && kind === "end" && !isExample(text, begin.from, to)) return { start: begin.to, inner: from, end: to };
    begin = kind === "begin v1" ? { from, to } : undefined;
  }
  return undefined;
}

/** A file as text that turns back into the very same bytes, so that all outside the block stays as it was. */
interface Coding {
  read(file: Buffer): string;
  write(text: string): Buffer;
  /** How a line of that text becomes UTF-8, and back. */
  lines: "latin1" | "utf8";
}

const byteByByte: Coding = {
  read: (file) => file.toString("latin1"),
  write: (text) => Buffer.from(text, "latin1"),
  lines: "latin1",
};

const byOrderMark: Record<string, Coding> = {
  fffe: { read: (file) => file.toString("utf16le"), write: (text) => Buffer.from(text, "utf16le"), lines: "utf8" },
  feff: {
    read: (file) => Buffer.from(file).swap16().toString("utf16le"),
    write: (text) => Buffer.from(text, "utf16le").swap16(),
    lines: "utf8",
  },
};

function codingOf(file: Buffer): Coding {
  const utf16 = file.length % 2 === 0 ? byOrderMark[file.toString("hex", 0, 2)] : undefined;
  // Earlier versions added their block in UTF-8 to any file, and that one is kept up.
  return utf16 && !file.includes(beginMarker) ? utf16 : byteByByte;
}

/** The lines between the markers, each as its bytes, those of UTF-16 as UTF-8. Undefined if the file has no block. */
export function blockOf(file: Buffer): Buffer[] | undefined {
  const coding = codingOf(file);
  const text = coding.read(file);
  const place = placeOf(text);
  const lines = place && text.slice(place.start, place.inner).split(/\r?\n/);
  return lines?.map((line) => Buffer.from(line, coding.lines));
}

/** Puts `body` between the markers, adding them at the end if need be. `strays` go just below the block. */
export function withBlock(file: Buffer, body: string, strays: Buffer[] = []): Buffer {
  const coding = codingOf(file);
  const text = coding.read(file);
  const newline = /\r?\n/.exec(text)?.[0] ?? "\n";
  const inner = Buffer.from(`\n\n${body}\n\n`.replaceAll("\n", newline)).toString(coding.lines);
  const place = placeOf(text);
  if (!place) {
    const gap = text === "" ? "" : newline.repeat(text.endsWith("\n") ? 1 : 2);
    return coding.write(text + gap + beginMarker + inner + endMarker + newline);
  }
  const moved =
    strays.length === 0 ? "" : newline + strays.map((line) => newline + line.toString(coding.lines)).join("");
  const { start, inner: last, end } = place;
  return coding.write(text.slice(0, start) + inner + text.slice(last, end) + moved + text.slice(end));
}
