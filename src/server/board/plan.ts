import { html } from "hono/html";
import { currentAttempt, isOver, type Task } from "../../protocol/model/task.ts";
import type { Need } from "../../protocol/needs.ts";
import type { PlannedTask } from "../../protocol/plans/documents.ts";
import { chainLengths } from "../../protocol/plans/graph.ts";
import { tasksOfPlan } from "../../protocol/plans/lookups.ts";
import { needName, needSentence } from "../../render/needs.ts";
import { readNeeds, withPulls } from "../../store/needs.ts";
import { oneLine } from "../../text/markdown.ts";
import { turnText } from "./card.ts";
import type { Html, Page, PageRequest } from "./page-request.ts";
import { badge, panel, stageTitle, type Tone, taskLink } from "./parts.ts";
import { planGraph } from "./plan-graph.ts";

const holdUpsShown = 8;

interface Step {
  planned: PlannedTask;
  /** Absent until its issue is opened. */
  task?: Task;
  need?: Need;
}

export function planName({ say }: PageRequest, title: string): string {
  return oneLine(title, 200) || say("没有标题的计划", "A plan with no title");
}

export function planAddress({ root }: PageRequest, title: string): string {
  return `${root}/plan?${new URLSearchParams({ title })}`;
}

function isFinishedStep({ task }: Step): boolean {
  return task !== undefined && isOver(task);
}

function standing(request: PageRequest, { task, need }: Step): { tone: Tone; text: string } {
  const { say } = request;
  if (need)
    return {
      tone: need.kind === "signature" || need.kind === "merge" ? "warn" : "bad",
      text: needName(need.kind, say),
    };
  if (!task) return { tone: "plain", text: say("还没开议题", "Its issue is yet to be opened") };
  if (task.phase === "merged") return { tone: "good", text: say("已合并", "Merged") };
  if (task.phase === "cancelled") return { tone: "bad", text: say("已取消", "Cancelled") };
  const turn = turnText(request, task);
  const text = [turn?.agent, turn?.text].filter(Boolean).join(" ");
  return currentAttempt(task)
    ? { tone: "busy", text: `${stageTitle(task.current, say)} · ${text}` }
    : { tone: "plain", text };
}

function titleOf(request: PageRequest, { planned, task }: Step): Html | string {
  return task ? taskLink(request, task.number, task.title) : oneLine(planned.heading, 200);
}

/** The unfinished tasks that wait for no other of the plan: those that need a person first, then by how many they block. */
function holdUps(request: PageRequest, steps: Map<string, Step>): Html {
  const { say, workspace, format } = request;
  const open = [...steps.values()].filter((step) => !isFinishedStep(step));
  const waiters = new Map<string, string[]>(open.map(({ planned }) => [planned.id, []]));
  for (const { planned } of open) for (const id of planned.waitsFor) waiters.get(id)?.push(planned.id);
  const behind = ({ planned }: Step): number => {
    const found = new Set(waiters.get(planned.id));
    for (const id of found) for (const next of waiters.get(id) ?? []) found.add(next);
    return found.size;
  };
  const chainAfter = chainLengths((id: string) => waiters.get(id) ?? []);
  const front = open
    .filter(({ planned, need }) => need || !planned.waitsFor.some((id) => waiters.has(id)))
    .sort(
      (a, b) =>
        Number(Boolean(b.need)) - Number(Boolean(a.need)) || chainAfter(b.planned.id) - chainAfter(a.planned.id),
    );
  if (front.length === 0) return html``;
  const items = front.slice(0, holdUpsShown).map((step) => {
    const [{ tone, text }, count] = [standing(request, step), behind(step)];
    const blocked =
      count > 0 && say(`${count} 个任务在等它。`, count === 1 ? "1 task waits for it." : `${count} tasks wait for it.`);
    const why = step.need && oneLine(needSentence(step.need, workspace, format), 300);
    return html`<li><p class="one-line">${titleOf(request, step)}</p>
      <div class="quiet">${step.need ? badge(text, tone) : text + say("。", ".")} ${format.sentences(why, blocked)}</div></li>`;
  });
  const more = format.more(front.length - items.length);
  return panel(
    say("现在卡在哪里", "What holds it up"),
    html`<ol class="verdicts">${items}</ol>${more && html`<p class="rest">${more}</p>`}`,
  );
}

export async function planPage(request: PageRequest): Promise<Page | undefined> {
  const { say, state, url, runtime, format } = request;
  const planned = await tasksOfPlan(state, oneLine(url.searchParams.get("title") ?? "", 500));
  const [first] = planned;
  if (!first) return undefined;
  const issues = new Set(planned.flatMap(({ issue }) => issue ?? []));
  const own = (await readNeeds(runtime.store, state, runtime.now())).filter(
    ({ task }) => task && issues.has(task.number),
  );
  const needs = new Map((await withPulls(state, own)).map((need) => [need.task?.number, need]));
  const tasks = new Map((await state.getAll("task", [...issues])).map((task) => [task.number, task]));
  const steps = new Map(
    planned.map((each): [string, Step] => [
      each.id,
      { planned: each, task: tasks.get(each.issue ?? 0), need: needs.get(each.issue ?? 0) },
    ]),
  );
  const levelOf = chainLengths((id: string) => steps.get(id)?.planned.waitsFor ?? []);
  const nameOf = (id: string): string => {
    const { issue, heading = "" } = steps.get(id)?.planned ?? {};
    return issue === undefined ? heading : `#${issue}`;
  };
  const rows = [...steps].map(([id, step]) => {
    const [{ tone, text }, { waitsFor }] = [standing(request, step), step.planned];
    const sources = format.list(waitsFor.map(nameOf));
    const isSaid = step.task?.stages[step.task.current].waits.length;
    const after = sources && !isSaid ? say(` · 在 ${sources} 之后`, ` · after ${sources}`) : "";
    return { id, waitsFor, level: levelOf(id), tone, title: titleOf(request, step), detail: text + after };
  });
  const count = (phase: Task["phase"]): number => [...tasks.values()].filter((task) => task.phase === phase).length;
  const [merged, cancelled, title] = [count("merged"), count("cancelled"), planName(request, first.plan)];
  const progress = format.sentences(
    say(`${steps.size} 个任务已合并 ${merged} 个。`, `${merged} of ${steps.size} tasks merged.`),
    cancelled > 0 && say(`已取消 ${cancelled} 个。`, `${cancelled} cancelled.`),
  );
  const body = html`<h1>${title}</h1><p>${progress}</p>
    <p><progress class="good" max="${steps.size}" value="${merged}" aria-label="${progress}"></progress></p>
    <div class="split"><div>${holdUps(request, steps)}</div>
      ${panel(say("先后顺序", "The order of work"), planGraph(rows.sort((a, b) => a.level - b.level)))}</div>`;
  return { tab: "plans", title, body };
}
