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

function withoutInlineMarks(text: string): string {
  return text
    .replace(/!\[[^[\]]{0,500}\]\([^()]{0,2000}\)/g, " ")
    .replace(/\[([^[\]]{0,500})\](?:\([^()]{0,2000}\)|\[[^[\]]{0,100}\])/g, "$1")
    .replace(/\[\^[^[\]]{1,50}\]:?/g, "")
    .replace(/<\/?[a-z][a-z\d]{0,15}(?:\s[^<>]{0,500})?\/?>|&#?\w{2,8};|\|/gi, " ")
    .replace(/[*`]+|~~|\\(?=[!-/:-@[-`{-~])|(?<![\p{L}\p{N}_])_+|_{1,3}(?![\p{L}\p{N}_])/gu, "");
}

/**
 * A Markdown file without its marks, front matter, comments and link addresses, a piece at a time.
 * It goes by lines, because a full parser is too slow for a book.
 */
export function* proseOf(file: string): Generator<Prose> {
  const source = file.replace(/^\ufeff?(?:---\r?\n(?=[\w-]+:)[\s\S]{0,10000}?\n---(?=\r?\n|$))?/, "");
  const lastClose = source.lastIndexOf("-->");
  let fence: string | undefined;
  let inComment = false;
  let above = "";

  function withoutComments(line: string, offset: number): string {
    let kept = "";
    for (let at = 0; ; inComment = !inComment) {
      const mark = line.indexOf(inComment ? "-->" : "<!--", at);
      if (mark < 0 || (!inComment && offset + mark > lastClose)) return inComment ? kept : kept + line.slice(at);
      if (!inComment) kept += line.slice(at, mark);
      at = mark + 3;
    }
  }

  for (const match of source.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    const line = fence ? (match[1] ?? "") : withoutComments(match[1] ?? "", match.index);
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
    } else if (/^#{1,6}(?:[ \t\u3000]|\p{sc=Han})/u.test(body) && body.length <= longestPiece) {
      const heading = withoutInlineMarks(body.replace(/^#+|[ \t]#{1,6}$/g, "")).trim();
      yield { text: `${heading}\n`, heading };
    } else if (!/^\[[^\]^]{1,100}\]: ?[<\w#./]\S*(?: "[^"]*")?$|^[|:-][|: -]*$/.test(body)) {
      if (body.length <= 200 && body === line.trim()) above = withoutInlineMarks(body);
      for (const piece of pieces(`${body}\n`)) yield { text: withoutInlineMarks(piece) };
    } else {
      yield { text: "" };
    }
  }
}
