import { html } from "hono/html";
import { changedBetween } from "../../github/read/git.ts";
import { matcher } from "../../protocol/model/paths.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import type { Task } from "../../protocol/model/task.ts";
import { oneLine, shortCommit } from "../../text/markdown.ts";
import { changedFile } from "./changed-file.ts";
import type { Diffs, FileChange } from "./diffs.ts";
import type { Html, PageRequest } from "./page-request.ts";
import { empty, pager, panel } from "./parts.ts";

const filesPerPage = 20;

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
    for (const change of shown) drawn.push(changedFile(request, change, await diffs.of(change.repo, change)));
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
