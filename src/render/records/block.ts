// A file is handled as Latin-1, one character to a byte, so that every byte outside the block comes back as it was.

export const beginMarker = "<!-- paidan:begin v1 -->";
export const endMarker = "<!-- paidan:end -->";

// The indent is looked at last: a search that starts with fixed text is many times as quick.
const marker = /<!--(?<=^(?:\xEF\xBB\xBF)?( {0,3})<!--) ?paidan:(begin v\d+|end) ?-->[ \t]*$/gm;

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

/** The lines between the markers, each as its bytes. Undefined if the file has no block. */
export function blockOf(file: Buffer): Buffer[] | undefined {
  const text = file.toString("latin1");
  const place = placeOf(text);
  const lines = place && text.slice(place.start, place.inner).split(/\r?\n/);
  return lines?.map((line) => Buffer.from(line, "latin1"));
}

/** Puts `body` between the markers, adding them at the end if need be. `strays` go just below the block. */
export function withBlock(file: Buffer, body: string, strays: Buffer[] = []): Buffer {
  const text = file.toString("latin1");
  const newline = /\r?\n/.exec(text)?.[0] ?? "\n";
  const inner = Buffer.from(`\n\n${body}\n\n`.replaceAll("\n", newline));
  const place = placeOf(text);
  if (!place) {
    const gap = text === "" ? "" : newline.repeat(text.endsWith("\n") ? 1 : 2);
    return Buffer.concat([file, Buffer.from(gap + beginMarker), inner, Buffer.from(endMarker + newline)]);
  }
  const moved = strays.length === 0 ? [] : [Buffer.alloc(0), ...strays].flatMap((line) => [Buffer.from(newline), line]);
  const { start, inner: last, end } = place;
  return Buffer.concat([file.subarray(0, start), inner, file.subarray(last, end), ...moved, file.subarray(end)]);
}
