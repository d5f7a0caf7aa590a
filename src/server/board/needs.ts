import { html } from "hono/html";
import { rosterPath } from "../../protocol/identity/roster.ts";
import { isFinal, stageNames } from "../../protocol/model/stages.ts";
import type { Need, NeedKind } from "../../protocol/needs.ts";
import { needName, needSentence } from "../../render/needs.ts";
import { readNeeds, withPulls } from "../../store/needs.ts";
import { oneLine } from "../../text/markdown.ts";
import { type Html, type Page, type PageRequest, pageSize } from "./page-request.ts";
import { badge, chips, fromNow, pager, type Tone, taskLink, threadLink } from "./parts.ts";

const shownOnHome = 12;

const tones: Partial<Record<NeedKind, Tone>> = {
  signature: "busy",
  merge: "good",
  stall: "bad",
  budget: "bad",
  blocked: "bad",
  roster: "bad",
  unreachable: "bad",
  parked: "bad",
  "lock-conflict": "bad",
};

/** For a final signature, what there is to read says more than whose turn it is. */
function summaryOf({ say, format, workspace }: PageRequest, need: Need): string {
  const { kind, task, pull } = need;
  if (kind !== "signature" || !task || !pull || !isFinal(task.current) || task.stale)
    return needSentence(need, workspace, format);
  const signers = new Set(stageNames.flatMap((stage) => task.stages[stage].attempt?.signature?.by.agent ?? []));
  const [files, names] = [format.list(pull.change.files.map(([path]) => path)), format.list([...signers])];
  return say(`${files}。已签字：${names}。`, `${files}. Signed by ${names}.`);
}

function subjectOf(request: PageRequest, { task, pull, repo, parked }: Need): Html | string {
  if (task) return taskLink(request, task.number, task.title);
  if (pull) return threadLink(request, pull);
  return parked ? html`<a href="${request.root}/operations">${repo?.name}</a>` : (repo?.name ?? rosterPath);
}

function item(request: PageRequest, need: Need): Html {
  const { kind, since } = need;
  const tone = tones[kind] ?? "warn";
  return html`<li class="need ${tone}" data-need="${kind}">
    <div class="line">${badge(needName(kind, request.say), tone)}<small>${fromNow(request, Math.min(since, request.runtime.now() - 1000))}</small></div>
    <p class="title">${subjectOf(request, need)}</p>
    <p class="quiet">${oneLine(summaryOf(request, need), 300)}</p></li>`;
}

async function list(request: PageRequest, needs: Need[]): Promise<Html> {
  if (needs.length === 0)
    return html`<p class="calm">${request.say("没有等你决定的事。", "Nothing waits for a decision.")}</p>`;
  const shown = await withPulls(request.state, needs);
  return html`<ol class="needs">${shown.map((need) => item(request, need))}</ol>`;
}

function heading({ say }: PageRequest, needs: Need[]): Html {
  // What stops the bot itself goes ahead of older matters.
  const order = needs[0]?.repo || needs[0]?.kind === "roster" ? "" : say("，最早的在前", ", the oldest first");
  return html`<h1>${say("等你处理", "Needs you")}
    ${needs.length > 0 && html`<small>${say(`${needs.length} 项`, `${needs.length} waiting`)}${order}</small>`}</h1>`;
}

/** The list is the controller's, so any other agent is shown the way to its own. */
function ownTurnsLink({ say, root, signedIn }: PageRequest): Html {
  if (!signedIn || signedIn.agent.role === "controller") return html``;
  const address = `${root}?${new URLSearchParams({ agent: signedIn.agent.id })}`;
  return html`<p class="quiet">${say("下面这些等主控决定。", "These wait for the controller.")}
    <a href="${address}">${say("查看轮到你的任务", "See the tasks whose turn is yours")}</a></p>`;
}

function kindChips(request: PageRequest, needs: Need[], chosen?: string): Html {
  const { say, root } = request;
  const kinds = [...new Set(needs.map(({ kind }) => kind))].map((kind) => ({
    text: needName(kind, say),
    count: needs.filter((need) => need.kind === kind).length,
    href: `${root}/needs?kind=${kind}`,
    isChosen: kind === chosen,
  }));
  const all = { text: say("全部", "All"), count: needs.length, href: `${root}/needs`, isChosen: chosen === "" };
  return chips(say("按类别", "By kind"), [all, ...kinds]);
}

export async function needsSection(request: PageRequest): Promise<Html> {
  const { say, root, runtime, state } = request;
  const needs = await readNeeds(runtime.store, state, runtime.now());
  const more = needs.length - shownOnHome;
  return html`<section id="needs">${heading(request, needs)}${ownTurnsLink(request)}${more > 0 && kindChips(request, needs)}
    ${await list(request, needs.slice(0, shownOnHome))}
    ${more > 0 && html`<p><a class="more" href="${root}/needs">${say(`还有 ${more} 项`, `${more} more`)}</a></p>`}</section>`;
}

export async function needsPage(request: PageRequest): Promise<Page> {
  const { say, runtime, state, url, page } = request;
  const [all, kind] = [await readNeeds(runtime.store, state, runtime.now()), url.searchParams.get("kind") ?? ""];
  const needs = all.filter((need) => kind === "" || need.kind === kind);
  const body = html`${heading(request, all)}${kindChips(request, all, kind)}
    ${await list(request, needs.slice((page - 1) * pageSize, page * pageSize))}${pager(request, needs.length > page * pageSize)}`;
  return { tab: "", title: say("等你处理", "Needs you"), body };
}

/** Where to go once one thing is decided. */
export async function nextNeedLink(request: PageRequest, decided: number): Promise<Html> {
  const { say, root, runtime, state } = request;
  const others = (await readNeeds(runtime.store, state, runtime.now())).flatMap(({ task }) =>
    task && task.number !== decided ? task : [],
  );
  const [next] = others;
  if (!next) return html`<a class="button" href="${root}">${say("回到看板", "Back to the board")}</a>`;
  const title = `#${next.number} ${oneLine(next.title, 60)}`;
  return html`<a class="button primary" href="${root}/tasks/${next.number}">${say(`下一项：${title}`, `Next: ${title}`)}</a>
    <small>${say(`还有 ${others.length} 项`, `${others.length} to go`)}</small>`;
}
