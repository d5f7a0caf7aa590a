import { html } from "hono/html";
import { type StageName, stageNames } from "../../protocol/model/stages.ts";
import { isOver, ownerOf, pullOf, type Task } from "../../protocol/model/task.ts";
import type { Attestation } from "../../protocol/model/values.ts";
import { type RenderContext, turnIn } from "../../render/context.ts";
import { outputsOf } from "../../render/dispatch-template.ts";
import { loadContext } from "../../render/load-context.ts";
import { nextCommand, turnSentence } from "../../render/next-step.ts";
import { objectionSentence } from "../../render/objections.ts";
import { reasonWords } from "../../render/reasons.ts";
import { stallSentences } from "../../render/stalls.ts";
import {
  lapseSentence,
  missingSentence,
  sentBackSentence,
  uncheckedFilesSentence,
  waitSentence,
} from "../../render/task-sentences.ts";
import { oneLine, shortCommit } from "../../text/markdown.ts";
import { holdsTable } from "./holds.ts";
import type { Html, Page, PageRequest } from "./page-request.ts";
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

const reasonsShown = 50;
const pathsShown = 200;

async function nextStep(request: PageRequest, context: RenderContext, task: Task): Promise<Html> {
  const { format, say } = request;
  const turn = turnIn(context);
  if (!turn) return html``;
  const { attempt, waits } = task.stages[task.current];
  const notes = [
    ...stallSentences(context, format),
    ...waits.slice(0, reasonsShown).map((wait) => waitSentence(wait, format)),
    ...(task.objections ?? []).map((objection) => objectionSentence(objection, format)),
    sentBackSentence(task, format),
    missingSentence(context, task, format),
    uncheckedFilesSentence(task, format),
    lapseSentence(attempt, format),
  ];
  return panel(
    say("下一步", "Next"),
    html`<p>${turnSentence(turn, format)} ${await deadlineBadge(request, task)}</p>
      ${notes.map((note) => note && html`<p class="quiet">${note}</p>`)}<pre>${nextCommand(context, turn)}</pre>`,
  );
}

function gate({ say, format }: PageRequest, context: RenderContext): Html {
  const title = say("合并检查", "Gate");
  const verdict = context.pull?.verdict;
  if (!verdict) return panel(title, empty(say("这个任务还没有 PR。", "No pull request has joined this task.")));
  const conclusion = {
    success: badge(say("通过", "passes"), "good"),
    in_progress: badge(say("等待签字和锁定", "waits for signatures and locks"), "busy"),
    failure: badge(say("不通过", "fails"), "bad"),
  }[verdict.conclusion];
  const reasons = verdict.reasons.slice(0, reasonsShown).map((reason) => reasonWords(reason, context, format));
  const more = verdict.reasons.length - reasons.length;
  return panel(
    title,
    html`<p>${conclusion} <code>${shortCommit(verdict.head)}</code></p>
      <ul class="reasons">${reasons.map(({ cause, next }) => html`<li>${cause} <span class="quiet">${next}</span></li>`)}
      ${more > 0 && html`<li>${format.more(more)}</li>`}</ul>`,
  );
}

function stageBox(request: PageRequest, context: RenderContext, task: Task, stage: StageName): Html {
  const { say } = request;
  const { dispatch, attempt } = task.stages[stage];
  const attested = (given: Attestation | undefined): Html | undefined =>
    given && html`${actor(request, given.by)} <code>${shortCommit(given.commit)}</code>`;
  const list = (all: string[] = []): Html | undefined => (all.length > 0 ? paths(request, all) : undefined);
  const facts: [string, Html | string | undefined][] = [
    [say("执行人", "Owner"), ownerOf(task, stage)],
    [say("签字人", "Signer"), dispatch?.signer],
    [say("输入", "Inputs"), list(dispatch?.inputs)],
    [say("输出", "Outputs"), list(dispatch && outputsOf(context, dispatch))],
    [say("期望", "Expects"), dispatch && oneLine(dispatch.expect, 1000)],
    [say("交稿", "Handed in"), attested(attempt?.handIn)],
    [say("签字", "Signed"), attested(attempt?.signature)],
    [say("锁定", "Locked"), attested(attempt?.lock)],
  ];
  const known = facts.filter(([, value]) => value);
  const tone = attempt?.lock ? "good" : stage === task.current && !isOver(task) && "busy";
  return html`<section class="stage ${tone}" data-stage="${stage}"><h2>${stageTitle(stage, say)}</h2>
    ${quote(oneLine(dispatch?.task ?? "", 1000))}${known.length === 0 && empty(say("未开始", "Not started"))}
    <dl>${known.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl></section>`;
}

export async function taskPage(request: PageRequest, number: number): Promise<Page | undefined> {
  const { state, workspace, runtime, say } = request;
  const task = await state.get("task", number);
  if (!task) return undefined;
  const context = await loadContext(state, (agent) => runtime.store.tokens.exists(state.workspace, agent), task);
  const events = (await runtime.store.ledger.ofTask(state.workspace, number)).map(({ event }) => event);
  const pull = pullOf(task);
  const body = html`<h1><span class="number">#${number}</span> ${oneLine(task.title, 300)}</h1>
    <p class="meta">${statusBadge(request, task)}<span>Issue ${threadLink(request, { repo: workspace.hub.id, number })}</span>
      ${pull && html`<span>PR ${threadLink(request, pull)}</span>`}</p>
    <div class="stages">${stageNames.map((stage) => stageBox(request, context, task, stage))}</div>
    <div class="split"><div>${await nextStep(request, context, task)}${gate(request, context)}
      ${panel(say("占用的文件", "Paths held"), holdsTable(request, task, pathsShown))}</div>
      ${panel(say("时间线", "Timeline"), timeline(request, events))}</div>`;
  return { tab: "tasks", title: `#${number} ${task.title}`, body };
}
