import { html } from "hono/html";
import type { PlanReceipt } from "../../api/plans.ts";
import { terms } from "../../protocol/model/keys.ts";
import { plannedTerms } from "../../protocol/plans/documents.ts";
import { oneLine } from "../../text/markdown.ts";
import { splitLines } from "../../text/normalize.ts";
import { ApiError } from "../api/errors.ts";
import type { LongPolls } from "../api/long-poll.ts";
import { submitPlan } from "../api/plans.ts";
import { callerOf, hidden, postForm, refusalAlert, textArea } from "./forms.ts";
import { type Html, type Page, type PageRequest, pageSize, type SignedInRequest } from "./page-request.ts";
import { empty, pager, panel } from "./parts.ts";
import { planAddress, planName } from "./plan.ts";
import { planGraph } from "./plan-graph.ts";

/** Counted from the index, so that only one task of each plan on the page is loaded. */
async function planList(request: PageRequest): Promise<Html> {
  const { say, state, page } = request;
  const issues = (await state.keys("task", { equal: [terms.task.open] })).map(Number);
  const unfinished = await state.keys("planned", {
    equal: issues.map(plannedTerms.issue),
    prefix: [plannedTerms.unopened],
  });
  const left = await state.countByTerm("planned", plannedTerms.anyPlan, unfinished);
  const plans = [...(await state.countByTerm("planned", plannedTerms.anyPlan))]
    .map(([term, { count, key }]) => ({ key, count, finished: count - (left.get(term)?.count ?? 0) }))
    .sort((a, b) => Number(a.finished === a.count) - Number(b.finished === b.count));
  const shown = plans.slice((page - 1) * pageSize, page * pageSize);
  const titles = new Map(
    (
      await state.getAll(
        "planned",
        shown.map(({ key }) => key),
      )
    ).map(({ id, plan }) => [id, plan]),
  );
  const items = shown.map(({ key, count, finished }) => {
    const [title, progress] = [
      titles.get(key) ?? "",
      say(`${count} 个任务已结束 ${finished} 个`, `${finished} of ${count} tasks finished`),
    ];
    return html`<li class="need ${finished === count ? "good" : "busy"}">
      <p class="title"><a href="${planAddress(request, title)}">${planName(request, title)}</a></p>
      <progress max="${count}" value="${finished}" aria-label="${progress}"></progress><p class="quiet">${progress}</p></li>`;
  });
  if (plans.length === 0)
    return empty(
      say("还没有计划。主控登录后可以在这里提交。", "No plans yet. The controller can start one here, once signed in."),
    );
  return html`<ol class="needs">${items}</ol>${pager(request, plans.length > page * pageSize)}`;
}

function pasteForm(request: SignedInRequest, text: string): Html {
  const { say, signedIn, root } = request;
  const example = say(
    "# 港口\n\n## 大纲\n派单: auto\n任务: 写三章的大纲\n输出: outline.md",
    "# Harbour\n\n## Outline\ndispatch: auto\ntask: Outline three chapters\noutput: outline.md",
  );
  return postForm(
    signedIn,
    `${root}/plans`,
    html`${hidden("act", "check")}${textArea(say("粘贴计划：每个带派单的标题是一个任务", "Paste a plan: each heading with a dispatch under it is one task"), "text", text, 10, true)}
      <button>${say("试运行", "Dry run")}</button>
      <details><summary>${say("示例", "An example")}</summary><pre>${example}</pre></details>`,
  );
}

function dryRun(request: SignedInRequest, { title, tasks }: PlanReceipt, text: string): Html {
  const { say, format, signedIn, root } = request;
  const rows = tasks.map(({ title: id, waitsFor, step, state }) => {
    const sources = format.list(waitsFor);
    const start = sources ? say(`在 ${sources} 之后`, `After ${sources}`) : say("立即开始", "Starts at once");
    const detail = {
      new: start,
      known: say("此前已下达", "Ordered before"),
      changed: say("改过，但仍按原来的执行", "Changed, but the first order stands"),
    }[state];
    return {
      id,
      waitsFor,
      level: step - 1,
      tone: state === "new" ? ("busy" as const) : ("plain" as const),
      title: oneLine(id, 200),
      detail,
    };
  });
  const fresh = tasks.filter(({ state }) => state === "new").length;
  const summary = say(
    `还没有任何改动。开始后会新开 ${fresh} 个任务。`,
    `Nothing has changed yet. Starting it opens ${fresh} new ${fresh === 1 ? "task" : "tasks"}.`,
  );
  const start = html`${hidden("act", "start")}${hidden("text", text)}<button class="primary">${say("开始执行", "Start the plan")}</button>`;
  return panel(
    say(`试运行：${planName(request, title)}`, `Dry run: ${planName(request, title)}`),
    html`<p>${summary}</p>${planGraph(rows.sort((a, b) => a.level - b.level))}${fresh > 0 && postForm(signedIn, `${root}/plans`, start)}
      <details><summary>${say("修改计划", "Change the plan")}</summary>${pasteForm(request, text)}</details>`,
  );
}

export async function plansPage(request: PageRequest): Promise<Page> {
  const { say, signedIn, url } = request;
  const title = say("计划", "Plans");
  const blank =
    signedIn?.agent.role === "controller" &&
    panel(say("新计划", "A new plan"), pasteForm({ ...request, signedIn }, ""));
  const pending = say(
    "计划已收到，还在处理。通过后会出现在下面。",
    "The plan is stored, and not yet decided. It shows below once it is accepted.",
  );
  const answer = html`${url.searchParams.get("act") === "pending" && html`<p class="note">${pending}</p>`}`;
  const top = html`<h1>${title}</h1>${await planList(request)}`;
  return { tab: "plans", title, answer, top, form: html`<div class="acts">${blank}</div>` };
}

function answerPage({ say }: PageRequest, content: Html): Page {
  const title = say("新计划", "A new plan");
  return { tab: "plans", title, form: html`<h1>${title}</h1><div class="acts">${content}</div>` };
}

/** The address to go on to, or the page to show in place. */
export async function takePlan(
  request: SignedInRequest,
  waiting: LongPolls,
  form: URLSearchParams,
  signal: AbortSignal,
): Promise<string | Page> {
  const { runtime, root } = request;
  const text = splitLines(form.get("text") ?? "").join("\n");
  const submission = { text, dryRun: form.get("act") !== "start", key: `board:${form.get("key")}`, signal };
  try {
    const receipt = await submitPlan(runtime, waiting, callerOf(request), submission);
    if (receipt.status === "checked") return answerPage(request, dryRun(request, receipt, text));
    return receipt.status === "pending" ? `${root}/plans?act=pending` : planAddress(request, receipt.title);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const { message, next, problems } = error.error;
    const refused = problems
      ? { cause: next ?? "", next: problems.map((each) => each.message).join("\n") }
      : { cause: message, next };
    const again = html`${refusalAlert(request, refused)}${pasteForm(request, text)}`;
    return { ...answerPage(request, again), status: 422 };
  }
}
