import { html } from "hono/html";
import type { Block, Piece } from "../../text/diff.ts";
import { visible, visibleName } from "../../text/invisible.ts";
import { type FileChange, type FileDiff, maxShownCharacters, type Unshown } from "./diffs.ts";
import type { Html, PageRequest } from "./page-request.ts";
import { badge } from "./parts.ts";

const contextLines = 2;

function piece({ text, change }: Piece): Html {
  if (!change) return html`${visible(text)}`;
  return change === "added" ? html`<ins>${visible(text)}</ins>` : html`<del>${visible(text)}</del>`;
}

function sameLines(lines: string[]): Html {
  return lines.length === 0 ? html`` : html`<div class="same">${visible(lines.join(""))}</div>`;
}

function block({ say }: PageRequest, each: Block, isFirst: boolean, isLast: boolean): Html {
  if ("changed" in each) return html`<div class="changed">${each.changed.map(piece)}</div>`;
  const lines = each.same;
  const [from, to] = [isFirst ? 0 : contextLines, lines.length - (isLast ? 0 : contextLines)];
  if (to - from < 3) return sameLines(lines);
  const summary = say(`${to - from} 行未改动`, `${to - from} unchanged lines`);
  return html`${sameLines(lines.slice(0, from))}<details><summary>${summary}</summary>${sameLines(lines.slice(from, to))}</details>${sameLines(lines.slice(to))}`;
}

function whyUnshown({ say }: PageRequest, cause: Unshown): string {
  return {
    encoding: say("不是文本，或不是 UTF-8 编码。", "It is not text, or not in UTF-8."),
    "lfs-pointer": say("它存放在 Git LFS 里。", "It is kept in Git LFS."),
    link: say("它是一个符号链接。", "It is a symbolic link."),
    submodule: say("它是一个子模块。", "It is a submodule."),
    "too-long": say(`它超过 ${maxShownCharacters} 个字符。`, `It has over ${maxShownCharacters} characters.`),
  }[cause];
}

function content(request: PageRequest, diff: FileDiff): Html {
  const { say } = request;
  if ("cause" in diff) {
    const why = whyUnshown(request, diff.cause);
    return html`<p class="note">${say(`未显示：${why}请到 GitHub 上查看。`, `Not shown. ${why} Look at it on GitHub.`)}</p>`;
  }
  const { blocks, isProse, lineEndsDiffer, isReencoded, isRedacted } = diff;
  const earlier = diff.earlier && whyUnshown(request, diff.earlier);
  const notes = [
    earlier && say(`原来的版本未显示：${earlier}`, `The earlier version is not shown. ${earlier}`),
    isRedacted &&
      say(
        "像密钥的内容显示为 [redacted]。其中的改动在这里看不到，请到 GitHub 上查看。",
        "What looks like a secret is shown as [redacted]. A change within it can't be seen here, so look at it on GitHub.",
      ),
    isReencoded && say("文字没变，但编码变了。", "Its text is the same, but its encoding changed."),
    lineEndsDiffer && say("换行符也变了。", "Its line ends changed too."),
    blocks.length === 0 && say("文件是空的。", "The file is empty."),
  ];
  const drawn = blocks.map((each, index) => block(request, each, index === 0, index === blocks.length - 1));
  return html`${notes.map((note) => note && html`<p class="note">${note}</p>`)}<div class="diff ${isProse ? "prose" : "code"}">${drawn}</div>`;
}

export function changedFile(request: PageRequest, { path, before, after }: FileChange, diff: FileDiff): Html {
  const { say } = request;
  const modeOf = (blob: string | undefined): string => blob?.split(":")[1] ?? "100644";
  return html`<article class="file ${before === undefined && "new"}"><h3><code>${visibleName(path)}</code>
    ${before === undefined && badge(say("新文件", "new"), "good")}${after === undefined && badge(say("已删除", "deleted"), "bad")}
    ${after !== undefined && modeOf(before) !== modeOf(after) && badge(say(`模式 ${modeOf(after)}`, `mode ${modeOf(after)}`), "warn")}</h3>
    ${content(request, diff)}</article>`;
}
