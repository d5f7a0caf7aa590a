import { html } from "hono/html";
import type { Event, EventOf } from "../../protocol/model/events.ts";
import { type StageName, stageNames } from "../../protocol/model/stages.ts";
import { isOver, isSkipped, ownerOf, type Task } from "../../protocol/model/task.ts";
import type { Attestation } from "../../protocol/model/values.ts";
import type { TaskContext } from "../../render/context.ts";
import { outputsOf } from "../../render/dispatch-template.ts";
import { usageParts } from "../../render/runs.ts";
import { missingSentence, uncheckedFilesSentence, uncheckedSentence } from "../../render/task-sentences.ts";
import { oneLine, shortCommit } from "../../text/markdown.ts";
import type { Html, PageRequest } from "./page-request.ts";
import { actor, badge, empty, panel, paths, quote, stageTitle, table } from "./parts.ts";

// What a signer weighs beside the change itself.

const rejectionsShown = 3;
const runsShown = 50;

function verdictBadge({ say }: PageRequest, task: Task, stage: StageName): Html {
  const { attempt } = task.stages[stage];
  if (isSkipped(task, stage)) return badge(say("流程跳过", "skipped by its flow"));
  if (attempt?.signature) return badge(say("已通过", "passed"), "good");
  if (attempt && !isOver(task)) return badge(say("未签字", "not signed yet"), "busy");
  return badge(say("未签字", "not signed"));
}

/** A task keeps each agent's latest finding, also after the work that it was about has been sent back. */
function findingHeading({ say }: PageRequest, task: Task, stage: StageName, agent: string, events: Event[]): string {
  const report = events
    .filter((event) => event.type === "RunReported")
    .findLast(
      (each) => each.stage === stage && each.by.agent === agent && each.run.kind === "review" && each.run.message,
    );
  const [name, { attempt }] = [oneLine(agent, 100), task.stages[stage]];
  return attempt && report && report.at >= attempt.since
    ? say(`${name} 的意见`, `${name} found`)
    : say(`${name} 在之前一轮的意见`, `${name} found, in an earlier attempt`);
}

function verdict(request: PageRequest, task: Task, stage: StageName, events: Event[]): Html {
  const { say } = request;
  const signature = task.stages[stage].attempt?.signature;
  const rejections = events.filter(
    (event): event is EventOf<"Rejected"> => event.type === "Rejected" && event.stage === stage,
  );
  const findings = (task.findings ?? []).filter(
    (each) => each.stage === stage && !rejections.some(({ reason }) => reason === each.text),
  );
  const earlier = rejections.length - rejectionsShown;
  const said = (who: string, text: string): Html => html`<div class="said"><small>${who}</small>${quote(text)}</div>`;
  return html`<li><div class="line"><span><b>${stageTitle(stage, say)}</b> ${verdictBadge(request, task, stage)}</span>
      ${signature && html`<span>${actor(request, signature.by)}</span>`}</div>
    ${earlier > 0 && html`<p class="quiet">${say(`更早的 ${earlier} 次打回见时间线。`, `Earlier rejections, in the timeline: ${earlier}.`)}</p>`}
    ${rejections.slice(-rejectionsShown).map(({ by, reason }) => said(say(`${oneLine(by.agent, 100)} 曾打回`, `${oneLine(by.agent, 100)} sent it back`), reason))}
    ${findings.map(({ agent, text }) => said(findingHeading(request, task, stage, agent, events), text))}</li>`;
}

export function verdictsPanel(request: PageRequest, context: TaskContext, events: Event[]): Html {
  const { say, format } = request;
  const { task } = context;
  const expectations = new Set(stageNames.map((stage) => uncheckedSentence(task, stage, format)));
  const unchecked = [...expectations, uncheckedFilesSentence(task, format), missingSentence(context, task, format)];
  return panel(
    say("各道工序的结论", "Verdicts"),
    html`<ol class="verdicts">${stageNames.map((stage) => verdict(request, task, stage, events))}</ol>
      ${unchecked.map((sentence) => sentence && html`<p class="note">${sentence}</p>`)}`,
  );
}

export function runsPanel(request: PageRequest, events: Event[]): Html {
  const { say } = request;
  const reports = events.filter((event) => event.type === "RunReported");
  if (reports.length === 0) return html``;
  const troubles = {
    failed: say("失败", "failed"),
    "timed-out": say("超时", "timed out"),
    stopped: say("被中止", "stopped"),
  };
  const rows = reports.slice(-runsShown).map(({ stage, by, run }) => [
    html`<b>${oneLine(by.agent, 100)}</b> <span class="whole">${stageTitle(stage, say)}</span>
      ${run.outcome !== "finished" && badge(troubles[run.outcome], "warn")}`,
    oneLine([run.program, run.model].filter(Boolean).join(" · "), 200),
    usageParts(run, say).join(" · "),
  ]);
  const sum = (name: "seconds" | "tokens" | "usd"): number =>
    reports.reduce((all, { run }) => all + (run[name] ?? 0), 0);
  const total = usageParts({ seconds: sum("seconds"), tokens: sum("tokens"), usd: sum("usd") }, say).join(" · ");
  const cut = reports.length > runsShown && say(`下面是最近 ${runsShown} 次。`, `The latest ${runsShown} are listed.`);
  return panel(
    say("运行记录", "Runs"),
    html`<p class="quiet">${say(`共 ${reports.length} 次，据执行者自报：${total}。`, `${reports.length} in all, as the runners report them: ${total}.`)} ${cut}</p>
      ${table(say("成员,程序,用量", "Agent,Program,Spent"), rows, "")}`,
  );
}

export function stageBox(request: PageRequest, context: TaskContext, stage: StageName): Html {
  const { say } = request;
  const { task } = context;
  const { dispatch, attempt } = task.stages[stage];
  const attested = (given: Attestation | undefined): Html | undefined =>
    given && html`${actor(request, given.by)} <code>${shortCommit(given.commit)}</code>`;
  const list = (all: string[] = []): Html | undefined => (all.length > 0 ? paths(request, all) : undefined);
  const facts: [string, Html | string | undefined][] = [
    [say("执行人", "Owner"), ownerOf(task, stage) ?? dispatch?.candidates?.join(" / ")],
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
  const idle = isSkipped(task, stage)
    ? say("已跳过", "Skipped")
    : attempt
      ? say("等待签字", "Waits for a signature")
      : say("未开始", "Not started");
  return html`<section class="stage ${tone}" data-stage="${stage}"><h2>${stageTitle(stage, say)}</h2>
    ${quote(oneLine(dispatch?.task ?? "", 1000))}${known.length === 0 && empty(idle)}
    ${known.length > 0 && html`<dl>${known.map(([name, value]) => html`<dt>${name}</dt><dd>${value}</dd>`)}</dl>`}</section>`;
}
