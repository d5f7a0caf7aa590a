import { html } from "hono/html";
import { pullOfTask } from "../../protocol/model/lookups.ts";
import { firstStage, type StageName, stageNames } from "../../protocol/model/stages.ts";
import { isFinished, ownerOf, type Task } from "../../protocol/model/task.ts";
import type { Turn } from "../../protocol/model/turn.ts";
import { turnIn } from "../../render/context.ts";
import { oneLine, type Say } from "../../text/markdown.ts";
import { type Html, openTasksPage, type Page, type PageRequest, recentPage } from "./page-request.ts";
import { badge, deadlineBadge, empty, pager, panel, stageTitle, statusBadge, table, taskLink, time } from "./parts.ts";

const cardsPerPage = 100;
const mergedShown = 5;

function actionText(action: Turn["action"], say: Say): string {
  return {
    dispatch: say("待派单", "to dispatch"),
    wait: say("等待输入", "awaits inputs"),
    ack: say("待接单", "to acknowledge"),
    work: say("执行中", "is working"),
    sign: say("待签字", "to sign"),
    lock: say("待锁定", "to lock"),
    merge: say("待合并", "to merge"),
    clarify: say("待了结异议", "to settle an objection"),
    unstall: say("待处理", "to step in"),
  }[action];
}

function progress({ say }: PageRequest, task: Task): Html {
  const locked = stageNames.filter((stage) => task.stages[stage].attempt?.lock);
  const label = say(`四道工序已锁定 ${locked.length} 道`, `${locked.length} of 4 stages locked`);
  const steps = stageNames.map((stage) =>
    locked.includes(stage) ? "good" : stage === task.current && !isFinished(task) ? "busy" : "",
  );
  return html`<span class="steps" role="img" aria-label="${label}">${steps.map((tone) => html`<i class="${tone}"></i>`)}</span>`;
}

async function card(request: PageRequest, task: Task): Promise<Html> {
  const { say, root, state, workspace } = request;
  const turn = turnIn({ workspace, task });
  const verdict = turn && (await pullOfTask(state, task))?.verdict;
  const stalled = task.stalls.length > 0;
  const setback = task.setback?.kind === "rejected" ? say("被打回", "sent back") : say("被强制解锁", "forced open");
  return html`<a class="card ${stalled && "stalled"}" href="${root}/tasks/${task.number}">
    <div class="top"><span class="number">#${task.number}</span>${progress(request, task)}</div>
    <h3>${oneLine(task.title, 120)}</h3>
    ${turn && html`<p><b>${oneLine(turn.agent, 100)}</b> ${actionText(turn.action, say)}</p>`}
    <div class="badges">${(stalled || isFinished(task)) && statusBadge(request, task)}${await deadlineBadge(request, task)}
      ${turn && Boolean(task.objections?.length) && badge(say("有异议", "objected to"), "warn")}
      ${task.setback && badge(setback, "warn")}
      ${verdict?.conclusion === "failure" && badge(say("检查不通过", "check fails"), "bad")}</div></a>`;
}

async function column(request: PageRequest, name: string, title: string, tasks: Task[]): Promise<Html> {
  const cards = await Promise.all(tasks.map((task) => card(request, task)));
  return html`<section class="column" data-stage="${name}"><h2>${title}<span class="count">${tasks.length}</span></h2>
    ${cards.length > 0 ? cards : empty(request.say("没有任务", "No tasks"))}</section>`;
}

export async function columnsPage(request: PageRequest): Promise<Page> {
  const { say, state, page } = request;
  const { items, more, total } = await openTasksPage(request, cardsPerPage);
  const recent = page === 1 ? await state.recent("task", 4 * mergedShown) : [];
  const merged = recent.filter(({ phase }) => phase === "merged").slice(0, mergedShown);
  const underWay = items.filter((task) => !isFinished(task)).sort((a, b) => b.stalls.length - a.stalls.length);
  const tasksAt = (stage: StageName): Task[] => underWay.filter(({ current }) => current === stage);
  const columns = await Promise.all([
    ...stageNames.map((stage) => column(request, stage, stageTitle(stage, say), tasksAt(stage))),
    column(request, "done", say("最近完成", "Recently done"), [...items.filter(isFinished), ...merged]),
  ]);
  const title = say("看板", "Board");
  const summary = say(`${total} 个任务未结束`, `${total} open ${total === 1 ? "task" : "tasks"}`);
  const body = html`<h1>${title} <small>${summary}</small></h1><div class="columns">${columns}</div>${pager(request, more)}`;
  return { tab: "", title, body };
}

export async function taskListPage(request: PageRequest): Promise<Page> {
  const { say } = request;
  const { items, more } = await recentPage(request, "task");
  const rows = items.map((task) => [
    taskLink(request, task.number, task.title),
    statusBadge(request, task),
    stageTitle(task.current, say),
    oneLine(ownerOf(task, firstStage) ?? "", 100),
    time(task.openedAt),
  ]);
  const head = say("任务,状态,工序,起草人,创建于", "Task,Status,Stage,Drafted by,Opened");
  const none = say("还没有任务。在 issue 里派单即可开始。", "No tasks yet. Dispatch one in an issue to begin.");
  const title = say("全部任务", "All tasks");
  const list = panel(say("最近有变动的在前", "Most recently changed first"), table(head, rows, none));
  return { tab: "tasks", title, body: html`<h1>${title}</h1>${list}${pager(request, more)}` };
}
