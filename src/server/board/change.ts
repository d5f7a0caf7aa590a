import { html } from "hono/html";
import { changedBetween } from "../../github/read/git.ts";
import { matcher } from "../../protocol/model/paths.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import type { Task } from "../../protocol/model/task.ts";
import type { Block, Piece } from "../../text/diff.ts";
import { visible, visibleName } from "../../text/invisible.ts";
import { oneLine, shortCommit } from "../../text/markdown.ts";
import { type Diffs, type FileChange, type FileDiff, maxShownCharacters, type Unshown } from "./diffs.ts";
import type { Html, PageRequest } from "./page-request.ts";
import { badge, empty, pager, panel } from "./parts.ts";

const filesPerPage = 20;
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

function file(request: PageRequest, { path, before, after }: FileChange, diff: FileDiff): Html {
  const { say } = request;
  const modeOf = (blob: string | undefined): string => blob?.split(":")[1] ?? "100644";
  return html`<article class="file ${before === undefined && "new"}"><h3><code>${visibleName(path)}</code>
    ${before === undefined && badge(say("新文件", "new"), "good")}${after === undefined && badge(say("已删除", "deleted"), "bad")}
    ${after !== undefined && modeOf(before) !== modeOf(after) && badge(say(`模式 ${modeOf(after)}`, `mode ${modeOf(after)}`), "warn")}</h3>
    ${content(request, diff)}</article>`;
}

async function files(
  request: PageRequest,
  diffs: Diffs,
  list: () => Promise<(FileChange & { repo: number })[]>,
): Promise<Html> {
  const { say, page, runtime } = request;
  try {
    const all = await list();
    const shown = all.slice((page - 1) * filesPerPage, page * filesPerPage);
    const drawn: Html[] = [];
    for (const change of shown) drawn.push(file(request, change, await diffs.of(change.repo, change)));
    const part = say(
      `共 ${all.length} 个文件，本页显示其中 ${shown.length} 个。`,
      `This page shows ${shown.length} of ${all.length} files.`,
    );
    if (all.length === 0) return empty(say("没有文件改动。", "No file has changed."));
    return html`${shown.length < all.length && html`<p class="note">${part}</p>`}${drawn}${pager(request, all.length > page * filesPerPage)}`;
  } catch (error) {
    runtime.log.warn(
      { reason: error instanceof Error ? error.message : `${error}` },
      "The board could not read a change",
    );
    return html`<p class="alert">${say(
      "暂时无法从 GitHub 读取改动。请稍后刷新，或到 GitHub 上查看。",
      "The change can't be read from GitHub just now. Reload in a moment, or look at it on GitHub.",
    )}</p>`;
  }
}

export async function changePanel(request: PageRequest, diffs: Diffs, pull: Pull): Promise<Html> {
  const { say } = request;
  const [commit, base] = [shortCommit(pull.head), oneLine(pull.base, 200)];
  const list = async () => (await diffs.changesOf(pull)).map((change) => ({ ...change, repo: pull.repo }));
  // A signature is for one commit, so all the pages that lead to it must be of that one.
  const hasMoved = (request.url.searchParams.get("commit") ?? pull.head) !== pull.head;
  const url = new URL(request.url);
  url.searchParams.set("commit", pull.head);
  const again = say(
    "你看前几页之后有了新的提交，所以从第一页重新开始。",
    "A new commit has come since the pages that you read, so this is the first page again.",
  );
  const drawn = pull.change.whole
    ? html`${hasMoved && html`<p class="alert">${again}</p>`}${await files({ ...request, url, page: hasMoved ? 1 : request.page }, diffs, list)}`
    : html`<p class="alert">${say("这次改动无法完整读取。", "This change could not be read whole.")}</p>`;
  return panel(say(`改动：提交 ${commit}，目标分支 ${base}`, `The change: commit ${commit}, into ${base}`), drawn);
}

/** How the inputs of a merged task have changed since it read them. */
export async function changedInputsPanel(request: PageRequest, diffs: Diffs, { stale }: Task): Promise<Html> {
  const list = async () => {
    const found = [];
    for (const { repo, pattern, from, to } of stale?.changes ?? []) {
      const [before, covers] = [await diffs.treeAt(repo, from), matcher([pattern])];
      const changed = changedBetween(before, await diffs.treeAt(repo, to)).filter(([path]) => covers(path));
      found.push(changed.map(([path, blob]) => ({ repo, path, before: before.get(path), after: blob ?? undefined })));
    }
    return found.flat();
  };
  return panel(request.say("输入的改动", "How its inputs changed"), await files(request, diffs, list));
}
