import { createHash } from "node:crypto";
import { html } from "hono/html";
import { changedBetween } from "../../github/read/git.ts";
import { matcher } from "../../protocol/model/paths.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import type { Task } from "../../protocol/model/task.ts";
import { oneLine, shortCommit } from "../../text/markdown.ts";
import { changedFile } from "./changed-file.ts";
import type { Diffs, FileChange, FileDiff } from "./diffs.ts";
import type { Html, PageRequest } from "./page-request.ts";
import { empty, pager, panel } from "./parts.ts";

const filesPerPage = 20;

/** The change as it is drawn. `caveat` says what of it is not on the page, and goes beside the button. */
export interface ShownChange {
  drawn: Html;
  caveat?: string;
}

function isShownInFull(diff: FileDiff): boolean {
  return "blocks" in diff && !diff.isRedacted && !diff.earlier;
}

type RepoChange = FileChange & { repo: number };

/** A signature is for one change, so all the pages that lead to it must be of that one. */
function pageOf(request: PageRequest, all: RepoChange[]): PageRequest & { hasMoved: boolean } {
  const change = createHash("sha256").update(JSON.stringify(all)).digest("hex").slice(0, 32);
  const hasMoved = (request.url.searchParams.get("change") ?? change) !== change;
  const url = new URL(request.url);
  url.searchParams.set("change", change);
  return { ...request, url, page: hasMoved ? 1 : request.page, hasMoved };
}

async function files(asked: PageRequest, diffs: Diffs, all: RepoChange[]): Promise<ShownChange> {
  const request = pageOf(asked, all);
  const { say, page, hasMoved } = request;
  if (all.length === 0) return { drawn: empty(say("没有文件改动。", "No file has changed.")) };
  const shown: [FileChange, FileDiff][] = [];
  for (const change of all.slice((page - 1) * filesPerPage, page * filesPerPage))
    shown.push([change, await diffs.of(change.repo, change)]);
  const again = say(
    "你看前几页之后改动又变了，所以从第一页重新开始。",
    "The change is no longer the one that you were reading, so this is the first page again.",
  );
  const part = say(
    `共 ${all.length} 个文件，本页显示其中 ${shown.length} 个。`,
    `This page shows ${shown.length} of ${all.length} files.`,
  );
  const inFull = shown.filter(([, diff]) => isShownInFull(diff)).length;
  const caveat = say(
    `共 ${all.length} 个文件，本页完整显示了 ${inFull} 个。签字也涵盖没有显示的部分。`,
    `Files that this page shows in full: ${inFull} of ${all.length}. A signature also covers what is not shown.`,
  );
  return {
    drawn: html`${hasMoved && html`<p class="alert">${again}</p>`}${shown.length < all.length && html`<p class="note">${part}</p>`}
      ${shown.map(([change, diff]) => changedFile(request, change, diff))}${pager(request, all.length > page * filesPerPage)}`,
    caveat: inFull < all.length ? caveat : undefined,
  };
}

function unread({ say }: PageRequest, why: string): ShownChange {
  const caveat = say(
    "上面没有显示改动，而签字涵盖它的全部。",
    "The change is not shown above, and a signature covers all of it.",
  );
  return { drawn: html`<p class="alert">${why}</p>`, caveat };
}

async function read(request: PageRequest, diffs: Diffs, list: () => Promise<RepoChange[]>): Promise<ShownChange> {
  const { say, runtime } = request;
  try {
    return await files(request, diffs, await list());
  } catch (error) {
    runtime.log.warn(
      { reason: error instanceof Error ? error.message : `${error}` },
      "The board could not read a change",
    );
    return unread(
      request,
      say(
        "暂时无法从 GitHub 读取改动。请稍后刷新，或到 GitHub 上查看。",
        "The change can't be read from GitHub just now. Reload in a moment, or look at it on GitHub.",
      ),
    );
  }
}

export async function changePanel(request: PageRequest, diffs: Diffs, pull: Pull): Promise<ShownChange> {
  const { say } = request;
  const [commit, base] = [shortCommit(pull.head), oneLine(pull.base, 200)];
  const list = async () => (await diffs.changesOf(pull)).map((change) => ({ ...change, repo: pull.repo }));
  const { drawn, caveat } = pull.change.whole
    ? await read(request, diffs, list)
    : unread(request, say("这次改动无法完整读取。", "This change could not be read whole."));
  const title = say(`改动：提交 ${commit}，目标分支 ${base}`, `The change: commit ${commit}, into ${base}`);
  return { drawn: panel(title, drawn), caveat };
}

/** How the inputs of a merged task have changed since it read them. */
export async function changedInputsPanel(request: PageRequest, diffs: Diffs, { stale }: Task): Promise<ShownChange> {
  const list = async () => {
    const found = [];
    for (const { repo, pattern, from, to } of stale?.changes ?? []) {
      const [before, covers] = [await diffs.treeAt(repo, from), matcher([pattern])];
      const changed = changedBetween(before, await diffs.treeAt(repo, to)).filter(([path]) => covers(path));
      found.push(changed.map(([path, blob]) => ({ repo, path, before: before.get(path), after: blob ?? undefined })));
    }
    return found.flat();
  };
  const { drawn, caveat } = await read(request, diffs, list);
  return { drawn: panel(request.say("输入的改动", "How its inputs changed"), drawn), caveat };
}
