import { html } from "hono/html";
import { type Hold, holdFinder, holdsOf } from "../../protocol/holds/holds.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import { terms } from "../../protocol/model/keys.ts";
import { tasksOver } from "../../protocol/model/lookups.ts";
import { cleanPattern, foldPath, overlap, splitRepository } from "../../protocol/model/paths.ts";
import { stageNames } from "../../protocol/model/stages.ts";
import { ownerOf, type Task } from "../../protocol/model/task.ts";
import { repositoryName } from "../../render/dispatch-template.ts";
import { oneLine } from "../../text/markdown.ts";
import { unwrap, withoutFinalPunctuation } from "../../text/normalize.ts";
import { type Html, openTasksPage, type Page, type PageRequest, pageSize } from "./page-request.ts";
import { badge, empty, pager, panel, paths, stageWord, table, taskLink } from "./parts.ts";

type Row = (Html | string)[];

function rowOf(request: PageRequest, task: Task, { stage, kind }: Pick<Hold, "stage" | "kind">, what: Html): Row {
  const { say, workspace } = request;
  const repository = workspace.content.length > 0 && html`<small>${repositoryName(request, task.repo)}</small> `;
  return [
    html`${repository}${what}`,
    html`${kind === "locked" ? badge(say("已锁定", "locked"), "good") : badge(say("已预留", "reserved"), "busy")} <span class="whole">${stageWord(stage, say)}</span>`,
    html`<b>${oneLine(ownerOf(task, stage) ?? say("待定", "not yet picked"), 100)}</b>`,
    taskLink(request, task.number, task.title),
  ];
}

function rowsTable({ say }: PageRequest, rows: Row[], ifNone: string): Html {
  return table(say("路径,状态,执行人,任务", "Paths,Hold,Owner,Task"), rows, ifNone);
}

function rowsOf(request: PageRequest, task: Task, most: number, keeps = (_: string): boolean => true): Row[] {
  const holds = holdsOf(task).filter(({ pattern }) => keeps(pattern));
  return stageNames.flatMap((stage) => {
    const ofStage = holds.filter((hold) => hold.stage === stage);
    const [first] = ofStage;
    if (!first) return [];
    const patterns = ofStage.map(({ pattern }) => pattern);
    const shown = patterns.slice(0, most);
    const spared = first.except.filter((other) => shown.some((pattern) => overlap(pattern, other)));
    const except =
      spared.length > 0 && html` <small>${request.say("不含", "except")}</small> ${paths(request, spared, most)}`;
    return [rowOf(request, task, first, html`${paths(request, patterns, most)}${except}`)];
  });
}

/** With one task, the column that would name it is left out. */
export function holdsTable(request: PageRequest, tasks: Task | Task[], most = 20): Html {
  const width = Array.isArray(tasks) ? undefined : -1;
  const rows = [tasks].flat().flatMap((task) => rowsOf(request, task, most).map((row) => row.slice(0, width)));
  return rowsTable(request, rows, request.say("没有。", "None."));
}

/** The exact file's holder, or else those of the paths that have the words in them: a file's name, or a folder. */
async function lookUp(request: PageRequest, typed: string): Promise<Html> {
  const { say, state, workspace } = request;
  const { repository, path: rest } = splitRepository(unwrap(withoutFinalPunctuation(unwrap(typed))));
  const path = cleanPattern(rest.replaceAll("／", "/").replace(/^\/+|#L\d+(-L?\d+)?$/g, ""))?.replace(/\/$/, "");
  const repos = [workspace.hub, ...workspace.content].filter(({ name }) => !repository || sameName(name, repository));
  if (path === undefined || repos.length === 0) {
    return empty(
      say(
        "请输入本工作区内的路径、文件名或文件夹。",
        "Give the path of a file in this workspace, a file's name, or a folder.",
      ),
    );
  }
  const rows: Row[] = [];
  let isCut = false;
  for (const { id } of repos) {
    const tasks = await tasksOver(state, id, [path]);
    const hold = holdFinder(tasks.flatMap(holdsOf))(path);
    const holder = tasks.find(({ number }) => number === hold?.task);
    if (hold && holder) {
      rows.push(rowOf(request, holder, hold, paths(request, [path])));
      continue;
    }
    const found = await state.findContaining("task", terms.task.claim(id, ""), foldPath(path), pageSize + 1);
    isCut ||= found.length > pageSize;
    const isNear = (pattern: string): boolean => foldPath(pattern).includes(foldPath(path));
    for (const task of found.slice(0, pageSize)) rows.push(...rowsOf(request, task, 20, isNear));
  }
  const cut = say(
    `只列出前 ${pageSize} 个任务，请输入更多字。`,
    `Only the first ${pageSize} tasks are listed. Type more of the path.`,
  );
  const none = say(
    `没有任务占用文件 ${oneLine(path)}。如果它在被整个占用的文件夹里，请输入完整路径。`,
    `No task holds the file ${oneLine(path)}. If it is in a folder that is held whole, give its full path.`,
  );
  return html`${rowsTable(request, rows, none)}${isCut && html`<p class="note">${cut}</p>`}`;
}

export async function holdsPage(request: PageRequest): Promise<Page> {
  const { say, url, runtime, state, page } = request;
  const title = say("文件占用", "Who holds which paths");
  const typed = url.searchParams.get("path")?.trim() ?? "";
  const label = say("路径、文件名或文件夹", "A path, a file's name or a folder");
  const form = html`<h1>${title}</h1><form role="search">
    <input type="search" name="path" value="${typed}" aria-label="${label}" placeholder="${label}" maxlength="500">
    <button>${say("查占用者", "Find its holder")}</button></form>`;
  if (typed) return { tab: "holds", title, form, body: panel(say("查找结果", "Result"), await lookUp(request, typed)) };
  const open = await openTasksPage(request, pageSize);
  const numbers = await runtime.store.ledger.latestTasks(
    state.workspace,
    ["Merged"],
    pageSize + 1,
    (page - 1) * pageSize,
  );
  const merged = await state.getAll("task", numbers.slice(0, pageSize));
  const body = html`${panel(say("未结束的任务", "Open tasks"), holdsTable(request, open.items))}
    ${panel(say("合并后仍锁定", "Still locked after the merge"), html`${holdsTable(request, merged)}${numbers.length > pageSize && html`<p class="quiet">${say("更早合并的任务在下一页。", "Tasks that were merged earlier are on the next page.")}</p>`}`)}
    ${pager(request, open.more || numbers.length > pageSize)}`;
  return { tab: "holds", title, form, body };
}
