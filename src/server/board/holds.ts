import { html } from "hono/html";
import { type Hold, holdFinder, holdsOf } from "../../protocol/holds.ts";
import { tasksOver } from "../../protocol/lookups.ts";
import { cleanPattern, overlap, splitRepository } from "../../protocol/paths.ts";
import { sameName } from "../../protocol/roster.ts";
import { stageNames } from "../../protocol/stages.ts";
import { isOver, ownerOf, type Task } from "../../protocol/task.ts";
import { repositoryName } from "../../render/template.ts";
import { oneLine } from "../../render/text.ts";
import { actor, badge, empty, pager, panel, paths, table, taskLink } from "./parts.ts";
import { type Html, openTasksPage, type Page, pageSize, recentPage, type Visit } from "./visit.ts";

type Row = (Html | string)[];

function rowOf(visit: Visit, task: Task, { stage, kind }: Pick<Hold, "stage" | "kind">, what: Html): Row {
  const { say, workspace } = visit;
  const lock = task.stages[stage].attempt?.lock;
  const repository = workspace.content.length > 0 && html`<small>${repositoryName(visit, task.repo)}</small> `;
  return [
    html`${repository}${what}`,
    html`${kind === "locked" ? badge(say("已锁定", "locked"), "good") : badge(say("已预留", "reserved"), "busy")} <span class="whole">${stage}</span>`,
    lock ? actor(visit, lock.by) : html`<b>${oneLine(ownerOf(task, stage) ?? "", 100)}</b>`,
    taskLink(visit, task.number, task.title),
  ];
}

function headOf({ say }: Visit): string[] {
  return say("路径,状态,占用者,任务", "Paths,Hold,By,Task").split(",");
}

function rowsOf(visit: Visit, task: Task, most: number): Row[] {
  const holds = holdsOf(task);
  return stageNames.flatMap((stage) => {
    const ofStage = holds.filter((hold) => hold.stage === stage);
    const [first] = ofStage;
    if (!first) return [];
    const patterns = ofStage.map(({ pattern }) => pattern);
    const shown = patterns.slice(0, most);
    const spared = first.except.filter((other) => shown.some((pattern) => overlap(pattern, other)));
    const except =
      spared.length > 0 && html` <small>${visit.say("不含", "except")}</small> ${paths(visit, spared, most)}`;
    return [rowOf(visit, task, first, html`${paths(visit, patterns, most)}${except}`)];
  });
}

/** With one task, the column that would name it is left out. */
export function holdsTable(visit: Visit, tasks: Task | Task[], most = 20): Html {
  const width = Array.isArray(tasks) ? undefined : -1;
  const rows = [tasks].flat().flatMap((task) => rowsOf(visit, task, most).map((row) => row.slice(0, width)));
  return table(headOf(visit).slice(0, width), rows, visit.say("没有。", "None."));
}

async function lookUp(visit: Visit, typed: string): Promise<Html> {
  const { say, state, workspace } = visit;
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
    if (hold && task) rows.push(rowOf(visit, task, hold, paths(visit, [path])));
  }
  return table(
    headOf(visit),
    rows,
    say(`没有任务占用文件 ${oneLine(path)}。`, `No task holds the file ${oneLine(path)}.`),
  );
}

export async function holdsPage(visit: Visit): Promise<Page> {
  const { say, url } = visit;
  const title = say("文件占用", "Who holds which paths");
  const typed = url.searchParams.get("path")?.trim() ?? "";
  const label = say("文件路径", "A file's path");
  const form = html`<h1>${title}</h1><form role="search">
    <input type="search" name="path" value="${typed}" aria-label="${label}" placeholder="${label}" maxlength="500">
    <button>${say("查占用者", "Find its holder")}</button></form>`;
  if (typed) return { tab: "holds", title, form, body: panel(say("查找结果", "Result"), await lookUp(visit, typed)) };
  const [open, recent] = [await openTasksPage(visit, pageSize), await recentPage(visit, "task")];
  const body = html`${panel(say("未结束的任务", "Open tasks"), holdsTable(visit, open.items))}
    ${panel(say("合并后仍锁定", "Still locked after the merge"), holdsTable(visit, recent.items.filter(isOver)))}
    ${pager(visit, open.more || recent.more)}`;
  return { tab: "holds", title, form, body };
}
