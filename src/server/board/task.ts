import { html } from "hono/html";
import type { Event } from "../../protocol/model/events.ts";
import { seenOf } from "../../protocol/model/seen.ts";
import { stageNames } from "../../protocol/model/stages.ts";
import { currentAttempt, isOver, pullOf } from "../../protocol/model/task.ts";
import { gateFails, needOfTask } from "../../protocol/needs.ts";
import { type TaskContext, turnIn } from "../../render/context.ts";
import { causeText } from "../../render/failures.ts";
import { mergeSentences } from "../../render/merging.ts";
import { changedInputsSentence, needSentence } from "../../render/needs.ts";
import { nextCommand, turnSentence } from "../../render/next-step.ts";
import { objectionSentence } from "../../render/objections.ts";
import { reasonWords } from "../../render/reasons.ts";
import { stallSentences } from "../../render/stalls.ts";
import { lapseSentence, sentBackSentence, waitSentence } from "../../render/task-sentences.ts";
import { awaitedChecksSentence, queueSentence } from "../../render/waits.ts";
import { oneLine, shortCommit } from "../../text/markdown.ts";
import { actForms, actsOnOffer } from "./act-forms.ts";
import { changedInputsPanel, changePanel } from "./change.ts";
import type { Diffs } from "./diffs.ts";
import { type Refused, refusalAlert } from "./forms.ts";
import { holdsTable } from "./holds.ts";
import { nextNeedLink } from "./needs.ts";
import { contextOf, type Html, type Page, type PageRequest, type SignedInRequest } from "./page-request.ts";
import { badge, deadlineBadge, empty, panel, paths, quote, statusBadge, threadLink } from "./parts.ts";
import { runsPanel, stageBox, verdictsPanel } from "./task-review.ts";
import { timeline } from "./timeline.ts";

const reasonsShown = 50;
const pathsShown = 200;

/** What the runner said when it gave the task up. */
function lastReport({ format }: PageRequest, { task }: TaskContext, events: Event[]): string | undefined {
  if (!task.stalls.includes("gave-up")) return undefined;
  const failures = events.flatMap((event) => (event.type === "FailureRecorded" ? event.failure : []));
  const report = failures.findLast(({ cause }) => cause.code === "reported");
  return report && causeText(report.cause, format);
}

function pauseSentence({ workspace, format, runtime }: PageRequest, { task, pull }: TaskContext): string | undefined {
  const { roster, pauses } = workspace;
  const need = roster && needOfTask(task, pull, { roster, pauses, now: runtime.now() });
  return need?.pause && needSentence(need, workspace, format);
}

async function nextStep(request: PageRequest, context: TaskContext, events: Event[]): Promise<Html> {
  const { format, say, signedIn } = request;
  const { task, pull } = context;
  const warnings = [
    lastReport(request, context, events),
    pauseSentence(request, context),
    changedInputsSentence(task, format),
  ].map((text) => text && html`<p class="note">${text}</p>`);
  if (isOver(task)) return html`${warnings}`;
  const isBlocked = task.phase === "done" && gateFails(pull);
  const turn = isBlocked ? undefined : turnIn(context);
  const waits = task.stages[task.current].waits.filter((wait) => !context.lostTasks?.includes(wait.task));
  const notes = [
    ...stallSentences(context, format),
    ...waits.slice(0, reasonsShown).map((wait) => waitSentence(wait, format)),
    ...(task.objections ?? []).map((objection) => objectionSentence(objection, format)),
    ...mergeSentences(context, format),
    queueSentence(context, format),
    awaitedChecksSentence(task, format),
    sentBackSentence(task, format),
    lapseSentence(currentAttempt(task), format),
  ];
  const command = turn ? nextCommand(context, turn) : "";
  // Somebody who is signed in has buttons for all but what must be done on GitHub.
  const isCommandShown = signedIn ? command.startsWith("gh ") : command !== "";
  return panel(
    say("下一步", "Next"),
    html`${isBlocked && html`<p>${say("已签字，但检查不通过，不能合并。", "It is signed, but its check fails, so it can't be merged.")}</p>`}
      ${turn && html`<p>${turnSentence(turn, format)} ${await deadlineBadge(request, task)}</p>`}
      ${notes.map((note) => note && html`<p class="quiet">${note}</p>`)}${warnings}${isCommandShown && html`<pre>${command}</pre>`}`,
  );
}

function gate(request: PageRequest, context: TaskContext): Html {
  const { say, format } = request;
  const title = say("合并检查", "Gate");
  const { pull } = context;
  const verdict = pull?.verdict;
  if (!verdict) return panel(title, empty(say("这个任务还没有拉取请求。", "No pull request has joined this task.")));
  const conclusion = {
    success: badge(say("通过", "passes"), "good"),
    in_progress: badge(say("等待签字和锁定", "waits for signatures and locks"), "busy"),
    failure: badge(say("不通过", "fails"), "bad"),
  }[verdict.conclusion];
  const reasons = verdict.reasons.slice(0, reasonsShown).map((reason) => reasonWords(reason, context, format));
  const more = verdict.reasons.length - reasons.length;
  const awaited = format.list(verdict.unmetChecks?.map(({ check }) => check) ?? []);
  return panel(
    title,
    html`<p>${conclusion} <code>${shortCommit(verdict.head)}</code></p>
      ${awaited && html`<p class="note">${say(`这些检查通过后才能终签：${awaited}`, `The final signature waits for these checks: ${awaited}`)}</p>`}
      <ul class="reasons">${reasons.map(({ cause, next }) => html`<li>${cause} <span class="quiet">${next}</span></li>`)}
      ${more > 0 && html`<li>${format.more(more)}</li>`}</ul>
      ${
        !request.signedIn &&
        html`<p class="quiet">${say("改动的文件：", "Changed files:")} ${paths(
          request,
          pull.change.files.map(([path]) => path),
        )}</p>`
      }`,
  );
}

/** The change, and below it the forms, so that the way to the button leads through the text. */
async function decision(
  request: SignedInRequest,
  diffs: Diffs,
  context: TaskContext,
  refused?: Refused,
): Promise<Html> {
  const { task, pull } = context;
  const change = pull?.state === "open" && !isOver(task) ? await changePanel(request, diffs, pull) : undefined;
  const shown = task.merge && task.stale ? await changedInputsPanel(request, diffs, task) : change;
  const forms = actForms(request, context, refused?.form);
  const maySign = actsOnOffer(request, context).some((name) => name === "sign" || name === "accept");
  const caveat = maySign && shown?.caveat && html`<p class="note">${shown.caveat}</p>`;
  const acts = panel(request.say("你的决定", "Your decision"), html`${caveat}${forms}`);
  return html`${shown?.drawn}${forms.length > 0 && html`<div class="acts">${acts}</div>`}`;
}

/** Set on the page that an act leads to. */
function actStatus({ url, signedIn }: PageRequest): "accepted" | "pending" | undefined {
  const status = url.searchParams.get("act");
  return signedIn && (status === "accepted" || status === "pending") ? status : undefined;
}

async function answerTo(request: PageRequest, context: TaskContext, refused: Refused | undefined): Promise<Html> {
  const { say, url, signedIn, isRefresh } = request;
  if (refused && signedIn) {
    const isOffered = actsOnOffer({ ...request, signedIn }, context).some((name) => name === refused.form.get("act"));
    const typed = isOffered ? "" : (refused.form.get("reason") ?? refused.form.get("task") ?? "");
    return html`${refusalAlert(request, refused)}${typed && panel(say("你写的内容", "What you wrote"), quote(typed))}`;
  }
  const status = actStatus(request);
  if (!status || isRefresh) return html``;
  const text =
    status === "accepted"
      ? say("已执行。", "Done.")
      : say(
          "已收到，还在处理。请在时间线里确认它是否生效。",
          "It is stored, and not yet decided. The timeline will show whether it took effect.",
        );
  return html`<div class="done"><b>${text}</b>${await nextNeedLink(request, context.task.number)}
    ${!isOver(context.task) && html`<a href="${url.pathname}">${say("继续处理本任务", "Do more on this task")}</a>`}</div>`;
}

export async function taskPage(
  request: PageRequest,
  diffs: Diffs,
  number: number,
  refused?: Refused,
): Promise<Page | undefined> {
  const { state, workspace, runtime, say, signedIn, isRefresh } = request;
  const task = await state.get("task", number);
  if (!task) return undefined;
  const context = await contextOf(request, task);
  const events = (await runtime.store.ledger.ofTask(state.workspace, number)).map(({ event }) => event);
  const [pull, isFailing] = [pullOf(task), gateFails(context.pull)];
  const top = html`<h1><span class="number">#${number}</span> ${oneLine(task.title, 300)}</h1>
    <p class="meta">${statusBadge(request, task, context.pull)}<span>${say("议题", "Issue")} ${threadLink(request, { repo: workspace.hub.id, number })}</span>
      ${pull && html`<span>${say("拉取请求", "Pull request")} ${threadLink(request, pull)}</span>`}</p>
    <div class="split"><div>${await nextStep(request, context, events)}${isFailing && gate(request, context)}</div>${verdictsPanel(request, context, events)}</div>`;
  const body = html`<div class="stages">${stageNames.map((stage) => stageBox(request, context, stage))}</div>
    <div class="split"><div>${!isFailing && gate(request, context)}${runsPanel(request, events)}
      ${panel(say("占用的文件", "Paths held"), holdsTable(request, task, pathsShown))}</div>
      ${panel(say("时间线", "Timeline"), timeline(request, events))}</div>`;
  const answer = await answerTo(request, context, refused);
  const page: Page = { tab: "tasks", title: `#${number} ${task.title}`, status: refused?.status, answer, top, body };
  // What follows an act, such as the merge, is no reason to ask for a reload.
  if (!signedIn || actStatus(request)) return page;
  const signedInRequest = { ...request, signedIn };
  const formShows = JSON.stringify([seenOf(task, context.pull), actsOnOffer(signedInRequest, context)]);
  return { ...page, formShows, form: isRefresh ? undefined : await decision(signedInRequest, diffs, context, refused) };
}
