import { html } from "hono/html";
import { type Hold, holdFinder, holdsOf } from "../../protocol/holds/holds.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import { tasksOver } from "../../protocol/model/lookups.ts";
import { cleanPattern, overlap, splitRepository } from "../../protocol/model/paths.ts";
import { stageNames } from "../../protocol/model/stages.ts";
import { isOver, ownerOf, type Task } from "../../protocol/model/task.ts";
import { repositoryName } from "../../render/dispatch-template.ts";
import { oneLine } from "../../text/markdown.ts";
import { type Html, openTasksPage, type Page, type PageRequest, pageSize, recentPage } from "./page-request.ts";
import { actor, badge, empty, pager, panel, paths, table, taskLink } from "./parts.ts";

type Row = (Html | string)[];

function rowOf(request: PageRequest, task: Task, { stage, kind }: Pick<Hold, "stage" | "kind">, what: Html): Row {
  const { say, workspace } = request;
  const lock = task.stages[stage].attempt?.lock;
  const repository = workspace.content.length > 0 && html`<small>${repositoryName(request, task.repo)}</small> `;
  return [
    html`${repository}${what}`,
    html`${kind === "locked" ? badge(say("已锁定", "locked"), "good") : badge(say("已预留", "reserved"), "busy")} <span class="whole">${stage}</span>`,
    lock ? actor(request, lock.by) : html`<b>${oneLine(ownerOf(task, stage) ?? "", 100)}</b>`,
    taskLink(request, task.number, task.title),
  ];
}

function rowsTable({ say }: PageRequest, rows: Row[], ifNone: string): Html {
  return table(say("路径,状态,占用者,任务", "Paths,Hold,By,Task"), rows, ifNone);
}

function rowsOf(request: PageRequest, task: Task, most: number): Row[] {
  const holds = holdsOf(task);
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

async function lookUp(request: PageRequest, typed: string): Promise<Html> {
  const { say, state, workspace } = request;
  const { repository, path: rest } = splitRepository(typed);
  const path = cleanPattern(rest)?.replace(/\/$/, "");
  const repos = [workspace.hub, ...workspace.content].filter(({ name }) => !repository || sameName(name, repository));
  if (path === undefined || repos.length === 0) {
    return empty(
      say(
        "请输入本工作区内一个文件的路径，如 docs/a.md。",
        "Give the path of a file in this workspace, such as docs/a.md.",
      ),
    );
  }
  const rows: Row[] = [];
  for (const { id } of repos) {
    const tasks = await tasksOver(state, id, [path]);
    const hold = holdFinder(tasks.flatMap(holdsOf))(path);
    const task = tasks.find(({ number }) => number === hold?.task);
    if (hold && task) rows.push(rowOf(request, task, hold, paths(request, [path])));
  }
  return rowsTable(
    request,
    rows,
    say(`没有任务占用文件 ${oneLine(path)}。`, `No task holds the file ${oneLine(path)}.`),
  );
}

export async function holdsPage(request: PageRequest): Promise<Page> {
  const { say, url } = request;
  const title = say("文件占用", "Who holds which paths");
  const typed = url.searchParams.get("path")?.trim() ?? "";
  const label = say("文件路径", "A file's path");
  const form = html`<h1>${title}</h1><form role="search">
    <input type="search" name="path" value="${typed}" aria-label="${label}" placeholder="${label}" maxlength="500">
    <button>${say("查占用者", "Find its holder")}</button></form>`;
  if (typed) return { tab: "holds", title, form, body: panel(say("查找结果", "Result"), await lookUp(request, typed)) };
  const [open, recent] = [await openTasksPage(request, pageSize), await recentPage(request, "task")];
  const body = html`${panel(say("未结束的任务", "Open tasks"), holdsTable(request, open.items))}
    ${panel(say("合并后仍锁定", "Still locked after the merge"), holdsTable(request, recent.items.filter(isOver)))}
    ${pager(request, open.more || recent.more)}`;
  return { tab: "holds", title, form, body };
}
