import { html } from "hono/html";
import { pullOfTask } from "../../protocol/model/lookups.ts";
import { firstStage } from "../../protocol/model/stages.ts";
import { ownerOf } from "../../protocol/model/task.ts";
import { oneLine } from "../../text/markdown.ts";
import { type Html, type Page, type PageRequest, recentPage } from "./page-request.ts";
import { pager, panel, stageTitle, statusBadge, table, taskLink, time } from "./parts.ts";

export async function taskListPage(request: PageRequest): Promise<Page> {
  const { say, state } = request;
  const { items, more } = await recentPage(request, "task");
  const rows: (Html | string)[][] = [];
  for (const task of items) {
    rows.push([
      taskLink(request, task.number, task.title),
      statusBadge(request, task, task.phase === "done" ? await pullOfTask(state, task) : undefined),
      stageTitle(task.current, say),
      oneLine(ownerOf(task, firstStage) ?? "", 100),
      time(request, task.openedAt),
    ]);
  }
  const head = say("任务,状态,工序,起草人,创建于", "Task,Status,Stage,Drafted by,Opened");
  const none = say(
    "还没有任务。派单或提交一份计划即可开始。",
    "No tasks yet. Dispatch one in an issue, or start a plan.",
  );
  const title = say("全部任务", "All tasks");
  const list = panel(say("最近有变动的在前", "Most recently changed first"), table(head, rows, none));
  return { tab: "tasks", title, body: html`<h1>${title}</h1>${list}${pager(request, more)}` };
}
