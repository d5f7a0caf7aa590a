import { fenceOn } from "./normalize.ts";

/** A piece of a Markdown file as a reader sees it. */
interface Prose {
  text: string;
  heading?: string;
}

const longestPiece = 8000;

/** A very long line in pieces, cut at a space where there is one. */
function* pieces(line: string): Generator<string> {
  let start = 0;
  while (line.length - start > longestPiece) {
    const piece = line.slice(start, start + longestPiece).replace(/[\ud800-\udbff]$/, "");
    const length = piece.lastIndexOf(" ") + 1 || piece.length;
    yield piece.slice(0, length);
    start += length;
  }
  yield line.slice(start);
}

const address = String.raw`\((?:[^()]|\([^()]{0,200}\)){0,2000}\)`;
const image = new RegExp(String.raw`!\[[^[\]]{0,500}\]${address}`, "g");
const link = new RegExp(String.raw`\[([^[\]]{0,500})\](?:${address}|\[[^[\]]{0,100}\])`, "g");
const entities = new Map(Object.entries({ amp: "&", apos: "'", rsquo: "’", shy: "", zwj: "", zwnj: "" }));

function characterOf(entity: string): string {
  const point = entity.startsWith("#") ? Number(`0${entity.slice(1)}`) : 0;
  return point >= 32 && point <= 0x10ffff ? String.fromCodePoint(point) : (entities.get(entity) ?? " ");
}

function withoutInlineMarks(text: string): string {
  return text
    .replace(image, " ")
    .replace(link, "$1")
    .replace(/\[\^[^[\]]{1,50}\]:?/g, "")
    .replace(/<\/?(?:[abisu]|em|strong|span|font|mark|code|small|ins|del)(?:\s[^<>]{0,500})?>/gi, "")
    .replace(/<\/?[a-z][a-z\d]{0,15}(?:\s[^<>]{0,2000})?\/?>|<https?:\/\/[^\s<>]{1,2000}>|\|/gi, " ")
    .replace(/[*`]+|~~|\\(?=[!-/:-@[-`{-~])|(?<![\p{L}\p{N}_])_+|_{1,3}(?![\p{L}\p{N}_])/gu, "")
    .replace(/&(#?\w{2,8});/g, (_, entity: string) => characterOf(entity));
}

/** Where the next match from an offset ends. Offsets must not go back, so that no text is searched twice. */
function endFinder(source: string, pattern: RegExp): (from: number) => number {
  let [start, end] = [-1, -1];
  return (from) => {
    if (from <= start) return end;
    pattern.lastIndex = from;
    const match = pattern.exec(source);
    [start, end] = match ? [match.index, pattern.lastIndex] : [Infinity, Infinity];
    return end;
  };
}

/** Takes comments, styles, scripts and embedded pictures out of each line of `source` in turn. */
function hiddenTextRemover(source: string): (line: string, offset: number) => string {
  const commentEnd = endFinder(source, /-->/g);
  const elementEnd = endFinder(source, /<\/(?:style|script)>/gi);
  const paragraphEnd = endFinder(source, /\n[ \t\r]*\n/g);
  const opener = /`[^`]*`|<!--|<(?:style|script)(?=[\s>]|$)/gi;
  let hiddenTo = 0;
  return (line, offset) => {
    const isHtml = /^[ \t>]*</.test(line);
    let kept = "";
    let from = Math.max(0, hiddenTo - offset);
    opener.lastIndex = from;
    for (let mark = opener.exec(line); mark; mark = opener.exec(line)) {
      if (mark[0].startsWith("`")) continue;
      const at = offset + mark.index;
      const end = (mark[0] === "<!--" ? commentEnd : elementEnd)(at);
      // One that opens in the middle of prose hides nothing unless it closes within that paragraph.
      if (end === Infinity || (!isHtml && end > paragraphEnd(at))) continue;
      kept += line.slice(from, mark.index);
      hiddenTo = end;
      from = end - offset;
      opener.lastIndex = from;
    }
    return (kept + line.slice(from)).replace(/data:[\w/+.;=-]{0,100};base64,[\w+/=]*/g, "");
  };
}

const frontMatter =
  /^\ufeff?(?:(---|\+\+\+)[ \t]*\r?\n(?=[\p{L}\p{N}_-]{1,100}(?::| ?=))[\s\S]{0,10000}?\n\1[ \t]*(?=\r?\n|$))?/u;
const linkDefinition = /^\[[^\]^]{1,100}\]: ?[<\w#./]\S*(?: (?:"[^"]*"|'[^']*'|\([^()]*\)))?$/;
const headingLine = /^#{1,6}(?:[ \t\u3000]|\p{sc=Han})|^<h[1-6][\s>].*<\/h[1-6]>$/u;

/**
 * A Markdown file without its marks, front matter, comments and link addresses, a piece at a time.
 * It goes by lines, because a full parser is too slow for a book.
 */
export function* proseOf(file: string): Generator<Prose> {
  const source = file.replace(frontMatter, "");
  const withoutHidden = hiddenTextRemover(source);
  let fence: string | undefined;
  let above = "";

  for (const match of source.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    const line = fence ? (match[1] ?? "") : withoutHidden(match[1] ?? "", match.index);
    const body = line.replace(/^(?:[ \t]{0,40}(?:>|(?:[-*+]|\d{1,9}[.)])[ \t](?:\[[ xX]\] )?)){0,20}/, "").trim();
    const mark = fenceOn(body);
    const previous = above;
    above = "";
    if (fence ? mark === body && mark.startsWith(fence) : mark) {
      fence = fence ? undefined : mark;
      yield { text: "" };
    } else if (fence) {
      for (const text of pieces(`${line}\n`)) yield { text };
    } else if (/^(?:=+|-+)$/.test(body)) {
      yield { text: "", ...(previous && { heading: previous }) };
    } else if (body.length <= longestPiece && headingLine.test(body)) {
      const heading = withoutInlineMarks(body.replace(/^#+|[ \t]#{1,6}$|\{#[\w-]{1,100}\}$/g, "")).trim();
      yield { text: `${heading}\n`, heading };
    } else if (!linkDefinition.test(body) && !/^[|:-][|: -]*$/.test(body)) {
      if (body.length <= 200 && body === line.trim()) above = withoutInlineMarks(body);
      for (const piece of pieces(`${body}\n`)) yield { text: withoutInlineMarks(piece) };
    } else {
      yield { text: "" };
    }
  }
}
