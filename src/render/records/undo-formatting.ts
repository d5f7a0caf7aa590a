// A formatter changes line breaks, padding, escapes and list marks. It leaves a line's letters and digits as they are.

/** What is left of Markdown once all that a formatter may change is taken away. */
export function lettersOf(text: string): string {
  return text.replace(/&(?:amp|lt|gt|quot|#\d+|#x[\da-f]+);|[^\p{L}\p{N}]/giu, "");
}

const fence = /^(`{3,}|~{3,})/;
const failureStart = /^\\?\[\d{4}-\d\d-\d\dT/;
const bullet = /^[-*+] +/;

/** The lines that the bot has written, or is about to write. */
class OwnLines {
  readonly #byLetters = new Map<string, string>();
  readonly #sorted: string[];

  constructor(lines: Set<string>) {
    for (const line of lines) this.#byLetters.set(lettersOf(line), line);
    this.#byLetters.delete("");
    this.#sorted = [...this.#byLetters.keys()].sort();
  }

  #anyStartsWith(letters: string): boolean {
    let [low, high] = [0, this.#sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#sorted[middle] ?? "") < letters) low = middle + 1;
      else high = middle;
    }
    return this.#sorted[low]?.startsWith(letters) ?? false;
  }

  /** The longest of them that the lines from `start` on spell out, and where it ends. */
  at(lines: string[], start: number): { line: string; end: number } | undefined {
    let found: { line: string; end: number } | undefined;
    let letters = "";
    for (let index = start; lines[index] && !fence.test(lines[index] ?? ""); index++) {
      letters += lettersOf(lines[index] ?? "");
      if (letters === "" || !this.#anyStartsWith(letters)) break;
      const line = this.#byLetters.get(letters);
      if (line !== undefined) found = { line, end: index + 1 };
    }
    return found;
  }
}

/** A failure line or a list item in words that the bot does not know, such as those of another language setting. */
function foreignAt(lines: string[], start: number): { line: string; end: number } | undefined {
  const first = lines[start] ?? "";
  const isFailure = failureStart.test(first);
  if (!isFailure && !bullet.test(first)) return undefined;
  const goesOn = (line = ""): boolean =>
    isFailure ? line !== "" && !failureStart.test(line) && !/^(\||#+ )/.test(line) : /^ +[^\s*+-]/.test(line);
  let end = start + 1;
  const isWhole = isFailure && /→ 处置: ./.test(first);
  while (!isWhole && goesOn(lines[end])) end++;
  const line = lines
    .slice(start, end)
    .map((each) => each.trim())
    .join(" ");
  if (isFailure) return { line: line.replace(/^\\?\[(.*?)\\?\] \\?\[(.*?)\\?\] FAIL:/, "[$1] [$2] FAIL:"), end };
  return end > start + 1 ? { line, end } : undefined;
}

/** Gives a block's lines back as the bot wrote them, whatever a formatter has made of them. Other lines keep their bytes. */
export function undoFormatting(block: Buffer[], ownTexts: string[]): Buffer[] {
  const exact = new Set(ownTexts.flatMap((text) => text.split("\n")));
  const lines = block.map((bytes) => bytes.toString().trimEnd());
  const result: Buffer[] = [];
  let own: OwnLines | undefined;
  let afterOwnItem = false;
  for (let index = 0; index < lines.length; ) {
    const text = lines[index] ?? "";
    let found = text === "" || exact.has(text) ? { line: text, end: index + 1 } : undefined;
    if (!found) {
      own ??= new OwnLines(exact);
      found = own.at(lines, index) ?? foreignAt(lines, index);
    }
    const isOwnItem: boolean = found !== undefined && exact.has(found.line) && bullet.test(found.line);
    // A list may have been given blank lines between its items.
    while (isOwnItem && afterOwnItem && result.at(-1)?.length === 0) result.pop();
    if (text !== "") afterOwnItem = isOwnItem;
    result.push(found ? Buffer.from(found.line) : (block[index] ?? Buffer.alloc(0)));
    index = found?.end ?? index + 1;
  }
  return result;
}
