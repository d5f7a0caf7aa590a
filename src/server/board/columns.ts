import { html } from "hono/html";
import { sameName } from "../../protocol/identity/roster.ts";
import { stageNames } from "../../protocol/model/stages.ts";
import { isFinished, queuedOf, type Task } from "../../protocol/model/task.ts";
import { turnIn } from "../../render/context.ts";
import { type OpenTask, readOpenTasks, withPulls } from "../../store/needs.ts";
import { oneLine, type Say } from "../../text/markdown.ts";
import { card } from "./card.ts";
import { needsSection } from "./needs.ts";
import type { Html, Page, PageRequest } from "./page-request.ts";
import { chips, empty, pager, stageTitle } from "./parts.ts";

const cardsPerColumn = 20;
const mergedShown = 5;

interface Filter {
  name: string;
  text: string;
  /** The address that chooses it, if that is not `?show=` and its name. */
  query?: string;
  keeps: (open: OpenTask) => boolean;
}

function columnsIn(say: Say): Filter[] {
  const ofStages = stageNames.map((stage) => ({
    name: stage,
    text: stageTitle(stage, say),
    keeps: ({ task }: OpenTask) => !isFinished(task) && task.current === stage,
  }));
  return [...ofStages, { name: "done", text: say("最近完成", "Recently done"), keeps: ({ task }) => isFinished(task) }];
}

function troublesIn(say: Say): Filter[] {
  return [
    { name: "stalled", text: say("停滞", "Stalled"), keeps: ({ task }) => task.stalls.length > 0 },
    { name: "objected", text: say("有异议", "Objected to"), keeps: ({ task }) => Boolean(task.objections?.length) },
    { name: "failing", text: say("检查不通过", "Check fails"), keeps: ({ failing }) => failing !== undefined },
    { name: "stale", text: say("输入已过期", "Stale"), keeps: ({ task }) => task.stale !== undefined },
    { name: "sent-back", text: say("被打回", "Sent back"), keeps: ({ task }) => task.setback !== undefined },
    { name: "queued", text: say("排队中", "Queued"), keeps: ({ task }) => queuedOf(task) !== undefined },
  ];
}

function isWith({ workspace }: PageRequest, task: Task, agent: string): boolean {
  const turn = turnIn({ workspace, task });
  const agents = turn?.action === "wait" ? (queuedOf(task)?.agents ?? []) : [turn?.agent];
  return agents.some((id) => sameName(id, agent));
}

function filterChips({ say, root }: PageRequest, open: OpenTask[], filters: Filter[], chosen?: Filter): Html {
  const counted = filters.map((filter) => ({
    text: filter.text,
    count: open.filter(filter.keeps).length,
    href: root + (filter.query ?? `?show=${filter.name}`),
    isChosen: filter === chosen,
  }));
  const all = { text: say("全部", "All"), count: open.length, href: root, isChosen: !chosen };
  return chips(say("筛选", "Filters"), [all, ...counted.filter(({ count, isChosen }) => count > 0 || isChosen)]);
}

async function column(request: PageRequest, { name, text }: Filter, open: OpenTask[], merged: Task[]): Promise<Html> {
  const { say, page, root, state } = request;
  const shown = open.slice((page - 1) * cardsPerColumn, page * cardsPerColumn);
  const drawn = await withPulls(state, [...shown, ...merged.map((task) => ({ task }))]);
  const cards = await Promise.all(drawn.map(({ task, pull }) => card(request, task, pull)));
  const leftOut = say(
    `本页显示 ${open.length} 个中的 ${shown.length} 个。`,
    `${shown.length} of ${open.length} on this page.`,
  );
  const older = html`<a href="${root}/tasks">${say("更早的见全部任务", "Older ones are in All tasks")}</a>`;
  return html`<section class="column" data-stage="${name}"><h2>${text}<span class="count">${open.length + merged.length}</span></h2>
    ${cards}${open.length + merged.length === 0 && empty(say("没有任务", "No tasks"))}
    ${shown.length < open.length && html`<p class="rest">${leftOut}</p>`}
    ${merged.length === mergedShown && html`<p class="rest">${older}</p>`}</section>`;
}

async function recentlyMerged({ runtime, state }: PageRequest): Promise<Task[]> {
  const numbers = await runtime.store.ledger.latestTasks(state.workspace, ["Merged"], mergedShown);
  return state.getAll("task", numbers);
}

export async function homePage(request: PageRequest): Promise<Page> {
  const { say, state, page, url } = request;
  const all = await readOpenTasks(state);
  const [columns, troubles] = [columnsIn(say), troublesIn(say)];
  const filters = [...troubles, ...columns.slice(0, stageNames.length)];
  const agent = oneLine(url.searchParams.get("agent") ?? "", 100);
  const chosen = agent
    ? {
        name: "",
        text: agent,
        query: `?${new URLSearchParams({ agent })}`,
        keeps: ({ task }: OpenTask) => isWith(request, task, agent),
      }
    : filters.find(({ name }) => name === url.searchParams.get("show"));
  // The worst first, so that a full column never hides what is wrong.
  const ranked = (chosen ? all.filter(chosen.keeps) : all).map((open) => {
    const trouble = troubles.slice(0, -1).findIndex(({ keeps }) => keeps(open));
    const isWaiting = !open.task.stages[open.task.current].attempt;
    return { open, rank: trouble >= 0 ? trouble : troubles.length + Number(isWaiting) };
  });
  const open = ranked.sort((a, b) => a.rank - b.rank).map((each) => each.open);
  const isFront = page === 1 && !chosen;
  const merged = isFront ? await recentlyMerged(request) : [];
  const drawn = await Promise.all(
    columns.map((each) => column(request, each, open.filter(each.keeps), each.name === "done" ? merged : [])),
  );
  const more = columns.some(({ keeps }) => open.filter(keeps).length > page * cardsPerColumn);
  const summary = say(`${all.length} 个任务未结束`, `${all.length} open ${all.length === 1 ? "task" : "tasks"}`);
  const title = say("看板", "Board");
  const heading = html`${title} <small>${summary}</small>`;
  const body = html`${isFront ? html`${await needsSection(request)}<h2 class="major">${heading}</h2>` : html`<h1>${heading}</h1>`}
    ${filterChips(request, all, agent && chosen ? [chosen, ...filters] : filters, chosen)}
    <div class="columns">${drawn}</div>${pager(request, more)}`;
  return { tab: "", title, body };
}
