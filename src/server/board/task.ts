import { html } from "hono/html";
import { type StageName, stageNames } from "../../protocol/stages.ts";
import { isOver, ownerOf, pullOf, type Task } from "../../protocol/task.ts";
import type { Mark } from "../../protocol/values.ts";
import { nextCommand, turnSentence } from "../../render/next.ts";
import { objectionSentence } from "../../render/objections.ts";
import { reasonWords } from "../../render/reasons.ts";
import { sceneOf } from "../../render/scene.ts";
import { stallAdvice } from "../../render/stalls.ts";
import {
  lapseSentence,
  missingSentence,
  setbackSentence,
  uncheckedFilesSentence,
  waitSentence,
} from "../../render/task-facts.ts";
import { outputsOf } from "../../render/template.ts";
import { oneLine, shortCommit } from "../../render/text.ts";
import { type Scene, turnIn } from "../../render/view.ts";
import { holdsTable } from "./holds.ts";
import {
  actor,
  badge,
  deadlineBadge,
  empty,
  panel,
  paths,
  quote,
  stageTitle,
  statusBadge,
  threadLink,
} from "./parts.ts";
import { timeline } from "./timeline.ts";
import type { Html, Page, Visit } from "./visit.ts";

const reasonsShown = 50;
const pathsShown = 200;

async function nextStep(visit: Visit, scene: Scene, task: Task): Promise<Html> {
  const { pen, say } = visit;
  const turn = turnIn(scene);
  if (!turn) return html``;
  const { attempt, waits } = task.stages[task.current];
  const notes = [
    ...task.stalls.map((stall) => stallAdvice(stall, scene, pen)).map(({ cause, step }) => `${cause} ${step}`),
    ...waits.slice(0, reasonsShown).map((wait) => waitSentence(wait, pen)),
    ...(task.objections ?? []).map((objection) => objectionSentence(objection, pen)),
    setbackSentence(task, pen),
    missingSentence(scene, task, pen),
    uncheckedFilesSentence(task, pen),
    lapseSentence(attempt, pen),
  ];
  return panel(
    say("下一步", "Next"),
    html`<p>${turnSentence(turn, pen)} ${await deadlineBadge(visit, task)}</p>
      ${notes.map((note) => note && html`<p class="quiet">${note}</p>`)}<pre>${nextCommand(scene, turn)}</pre>`,
  );
}

function gate({ say, pen }: Visit, scene: Scene): Html {
  const title = say("合并检查", "Gate");
  const verdict = scene.pull?.verdict;
  if (!verdict) return panel(title, empty(say("这个任务还没有 PR。", "No pull request has joined this task.")));
  const conclusion = {
    success: badge(say("通过", "passes"), "good"),
    in_progress: badge(say("等待签字和锁定", "waits for signatures and locks"), "busy"),
    failure: badge(say("不通过", "fails"), "bad"),
  }[verdict.conclusion];
  const reasons = verdict.reasons.slice(0, reasonsShown).map((reason) => reasonWords(reason, scene, pen));
  const more = verdict.reasons.length - reasons.length;
  return panel(
    title,
    html`<p>${conclusion} <code>${shortCommit(verdict.head)}</code></p>
      <ul class="reasons">${reasons.map(({ cause, next }) => html`<li>${cause} <span class="quiet">${next}</span></li>`)}
      ${more > 0 && html`<li>${say(`另有 ${more} 项。`, `And ${more} more.`)}</li>`}</ul>`,
  );
}

function stageBox(visit: Visit, scene: Scene, task: Task, stage: StageName): Html {
  const { say } = visit;
  const { dispatch, attempt } = task.stages[stage];
  const mark = (given: Mark | undefined): Html | undefined =>
    given && html`${actor(visit, given.by)} <code>${shortCommit(given.commit)}</code>`;
  const list = (all: string[] = []): Html | undefined => (all.length > 0 ? paths(visit, all) : undefined);
  const facts: [string, Html | string | undefined][] = [
    [say("执行人", "Owner"), ownerOf(task, stage)],
    [say("签字人", "Signer"), dispatch?.signer],
    [say("输入", "Inputs"), list(dispatch?.inputs)],
    [say("输出", "Outputs"), list(dispatch && outputsOf(scene, dispatch))],
    [say("期望", "Expects"), dispatch && oneLine(dispatch.expect, 1000)],
    [say("交稿", "Handed in"), mark(attempt?.handIn)],
    [say("签字", "Signed"), mark(attempt?.signature)],
    [say("锁定", "Locked"), mark(attempt?.lock)],
  ];
  const known = facts.filter(([, value]) => value);
  const tone = attempt?.lock ? "good" : stage === task.current && !isOver(task) && "busy";
  return html`<section class="stage ${tone}" data-stage="${stage}"><h2>${stageTitle(stage, say)}</h2>
    ${quote(oneLine(dispatch?.task ?? "", 1000))}${known.length === 0 && empty(say("未开始", "Not started"))}
    <dl>${known.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl></section>`;
}

export async function taskPage(visit: Visit, number: number): Promise<Page | undefined> {
  const { state, workspace, runtime, say } = visit;
  const task = await state.get("task", number);
  if (!task) return undefined;
  const scene = await sceneOf(state, (agent) => runtime.store.tokens.exists(state.workspace, agent), task);
  const events = (await runtime.store.ledger.ofTask(state.workspace, number)).map(({ event }) => event);
  const pull = pullOf(task);
  const body = html`<h1><span class="number">#${number}</span> ${oneLine(task.title, 300)}</h1>
    <p class="meta">${statusBadge(visit, task)}<span>Issue ${threadLink(visit, { repo: workspace.hub.id, number })}</span>
      ${pull && html`<span>PR ${threadLink(visit, pull)}</span>`}</p>
    <div class="stages">${stageNames.map((stage) => stageBox(visit, scene, task, stage))}</div>
    <div class="split"><div>${await nextStep(visit, scene, task)}${gate(visit, scene)}
      ${panel(say("占用的文件", "Paths held"), holdsTable(visit, task, pathsShown))}</div>
      ${panel(say("时间线", "Timeline"), timeline(visit, events))}</div>`;
  return { tab: "tasks", title: `#${number} ${task.title}`, body };
}
