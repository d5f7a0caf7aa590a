const terminalColour = new RegExp(`${String.fromCharCode(27)}\\[[\\d;]{0,30}[mK]`, "g");

/** Drops what nobody can see, and a terminal's colours. Joiners stay inside emoji and the scripts that spell with them. */
export function withoutInvisibles(text: string): string {
  return text
    .replace(terminalColour, "")
    .replace(
      /[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\u2060\ufeff\u00ad]|(?<![\u0600-\u0dff\u2600-\u27bf\udc00-\udfff]|\ufe0f)[\u200c\u200d]/g,
      "",
    );
}

export function splitLines(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

/** Full-width forms as ASCII. The length stays, so a match on the result can be cut from the text as typed. */
export function fold(text: string): string {
  if (!/[\uff01-\uff5e\u3000\u00a0\u202f\u2028\u2029]/.test(text)) return text;
  return text
    .replace(/[\uff01-\uff5e]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
    .replace(/[\u3000\u00a0\u202f\u2028\u2029]/g, " ");
}

/** A loop, because a pattern such as `[.]+$` is quadratic. */
export function trimEndOf(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

export function withoutFinalPunctuation(text: string): string {
  return trimEndOf(text, " \t\u3000\u00a0.,;:!~。，；：！、～…．");
}

/** Removes marks that enclose the whole text. Stars around a slash may be a glob, and underscores a file name. */
export function unwrap(text: string): string {
  let inner = text.trim();
  for (let depth = 0; depth < 3; depth++) {
    const match = /^(?:\*\*([^*/][^*]*)(?<!\/)\*\*|`{1,2}([^`]+)`{1,2}|["“「]([^"“”「」]+)["”」]|'([^']+)')$/.exec(
      inner,
    );
    if (!match) break;
    inner = (match[1] ?? match[2] ?? match[3] ?? match[4] ?? "").trim();
  }
  return inner;
}

/** An agent's id or name without marks, a leading `@` or a remark in brackets. */
export function bareName(text: string): string {
  const name = fold(text)
    .replace(/^\[([^[\]]+)\]\([^()]*\)/, "$1")
    .replace(/\([^()]*\)/g, " ")
    .replace(/[*`"“”「」\\]/g, "");
  return withoutFinalPunctuation(name)
    .trim()
    .replace(/^@/, "")
    .replace(/^_{1,2}([^_].*[^_])_{1,2}$/, "$1");
}

const marksPattern =
  /^[ \t]*(?:(?<bullet>(?:[-*+][ \t]|[•·●▪]|\d{1,3}[.)][ \t]|\d{1,3}[.)、](?=[\p{sc=Han}*@])|-(?=\p{sc=Han}))[ \t]*(?:\[[ xX]\][ \t]+)?)|(?<heading>#{1,6}(?!#)[ \t]*))?/u;

export interface PrefixedLine {
  indent: number;
  bullet: boolean;
  heading: boolean;
  /** The line after its indentation and its list or heading mark. */
  body: string;
}

export function readLinePrefix(line: string): PrefixedLine {
  if (/^(?:$|[a-z/@`\u4e00-\u9fff])/i.test(line))
    return { indent: 0, bullet: false, heading: false, body: line.trim() };
  const folded = fold(line.slice(0, 200));
  const match = marksPattern.exec(folded);
  return {
    indent: (/^[ \t]*/.exec(folded)?.[0] ?? "").replaceAll("\t", "    ").length,
    bullet: match?.groups?.bullet !== undefined,
    heading: match?.groups?.heading !== undefined,
    body: line.slice(match?.[0].length).trim(),
  };
}

/** The run of backticks or tildes with which a line opens or closes a code fence. */
export function fenceOn(line: string): string | undefined {
  return /^(?:`{3,}(?!`)(?=[^`]*$)|~{3,})/.exec(line)?.[0];
}

export function isRule(line: string): boolean {
  return /^[-*_=—─]{3,}$/.test(line.replace(/[ \t]/g, ""));
}

/** Enough of the user's text to recognise it by. */
export function excerpt(text: string): string {
  const characters = [...text.slice(0, 200).replace(/\s+/g, " ").trim()];
  return characters.length > 80 ? `${characters.slice(0, 80).join("")}…` : characters.join("");
}
