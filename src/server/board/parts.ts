import { html } from "hono/html";
import { deadlineOf } from "../../protocol/lifecycle/timeouts.ts";
import type { Pull } from "../../protocol/model/pull.ts";
import type { StageName } from "../../protocol/model/stages.ts";
import { currentAttempt, queuedOf, type Task } from "../../protocol/model/task.ts";
import type { Actor, Instant, Thread } from "../../protocol/model/values.ts";
import { repoWithId } from "../../protocol/model/workspace.ts";
import { isoTime, oneLine, type Say } from "../../text/markdown.ts";
import type { Html, PageRequest } from "./page-request.ts";

export type Tone = "plain" | "good" | "busy" | "warn" | "bad";

export function badge(text: string, tone: Tone = "plain"): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

export function empty(text: string): Html {
  return html`<p class="empty">${text}</p>`;
}

export function panel(title: string, content: Html | Html[]): Html {
  return html`<section class="panel"><h2>${title}</h2>${content}</section>`;
}

/** `columns` are separated by commas. On a phone each row becomes a block, and each cell shows its own heading. */
export function table(columns: string, rows: (Html | string)[][], ifNone: string): Html {
  if (rows.length === 0) return empty(ifNone);
  const head = columns.split(",").slice(0, rows[0]?.length);
  const cells = (row: (Html | string)[]): Html[] =>
    row.map((cell, column) => html`<td data-label="${head[column]}"><div>${cell}</div></td>`);
  return html`<table><thead><tr>${head.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${cells(row)}</tr>`)}</tbody></table>`;
}

/** This page's own address, with one parameter changed. */
export function sameAddress({ url }: PageRequest, name: string, value: string): string {
  const parameters = new URLSearchParams(url.search);
  parameters.delete("act");
  parameters.set(name, value);
  return `?${parameters}`;
}

export function pager(request: PageRequest, more: boolean): Html {
  const { page, say } = request;
  if (page === 1 && !more) return html``;
  const link = (to: number, rel: string, text: string): Html =>
    html`<a rel="${rel}" href="${sameAddress(request, "page", `${to}`)}">${text}</a>`;
  return html`<nav class="pager" aria-label="${say("翻页", "Pages")}">${page > 1 && link(page - 1, "prev", say("上一页", "Previous"))}
    <span>${say(`第 ${page} 页`, `Page ${page}`)}</span>${more && link(page + 1, "next", say("下一页", "Next"))}</nav>`;
}

/** The page's script turns it into the reader's own time zone. */
export function time({ say }: PageRequest, at: Instant): Html {
  return html`<time datetime="${isoTime(at)}">${isoTime(at).replace("T", " ").replace("Z", say(" 世界时", " UTC"))}</time>`;
}

/** Links that narrow a list, each with how many it would leave. */
export function chips(label: string, all: { text: string; count: number; href: string; isChosen: boolean }[]): Html {
  return html`<nav class="chips" aria-label="${label}">${all.map(
    ({ text, count, href, isChosen }) =>
      html`<a href="${href}" aria-current="${`${isChosen}`}">${text} <b>${count}</b></a>`,
  )}</nav>`;
}

const units = [
  ["day", 24 * 3600_000],
  ["hour", 3600_000],
  ["minute", 60_000],
] as const;
const relative = { zh: new Intl.RelativeTimeFormat("zh"), en: new Intl.RelativeTimeFormat("en") };

export function fromNow({ language, runtime }: PageRequest, at: Instant): string {
  const span = at - runtime.now();
  const [unit, length] = units.find(([, ms]) => Math.abs(span) >= 2 * ms) ?? ["second", 1000];
  return relative[language].format(Math.round(span / length), unit);
}

const soonMs = 5 * 60_000;

export async function deadlineBadge(request: PageRequest, task: Task): Promise<Html> {
  const { state, runtime, say } = request;
  const due = await deadlineOf(state, request.readClock, task);
  if (due === undefined) return html``;
  if (due === "untold") return badge(say("通知发出后开始计时", "clock starts once told"));
  const [left, when] = [due - runtime.now(), fromNow(request, due)];
  const tone = left <= 0 ? "bad" : left <= soonMs ? "warn" : "plain";
  const text = left <= 0 ? say(`${when}已到期`, `was due ${when}`) : say(`${when}到期`, `due ${when}`);
  return html`<span class="badge deadline ${tone}" title="${isoTime(due)}">${text}</span>`;
}

export function stageTitle(stage: StageName, say: Say): string {
  return {
    "A-draft": say("A 起草", "A · Draft"),
    "B-refine": say("B 精修", "B · Refine"),
    "C-audit": say("C 审核", "C · Audit"),
    "D-sign": say("D 终签", "D · Sign"),
  }[stage];
}

/** For use inside a sentence. */
export function stageWord(stage: StageName, say: Say): string {
  return say(stageTitle(stage, say), stage);
}

export function statusBadge({ say }: PageRequest, task: Task, pull: Pull | undefined): Html {
  if (task.phase === "cancelled") return badge(say("已取消", "cancelled"));
  if (task.phase === "merged") return badge(say("已合并", "merged"), "good");
  if (task.stalls.length > 0) return badge(say("停滞", "stalled"), "bad");
  if (task.phase === "done") {
    const mayMerge = pull?.verdict?.conclusion === "success" && !task.mergeObstacles?.length;
    return mayMerge ? badge(say("可以合并", "ready to merge"), "good") : badge(say("受阻", "blocked"), "bad");
  }
  if (queuedOf(task)) return badge(say("排队中", "queued"));
  return currentAttempt(task) ? badge(say("进行中", "in progress"), "busy") : badge(say("等待中", "waiting"));
}

function strengthBadge({ say }: PageRequest, { strength }: Actor): Html {
  const meaning = {
    account: say("来自它独用的 GitHub 账号", "From a GitHub login that is its alone"),
    token: say("来自它自己的令牌或看板登录", "From its own API token, or its sign-in to the board"),
    asserted: say(
      "来自共用账号：防误操作，不防冒名",
      "From a shared login: guards against mistakes, not impersonation",
    ),
  }[strength];
  const name = say({ account: "独用账号", token: "令牌", asserted: "共用账号" }[strength], strength);
  return html`<span class="badge ${strength === "asserted" ? "warn" : "good"}" title="${meaning}">${name}</span>`;
}

export function actor(request: PageRequest, by: Actor): Html {
  const role = by.maintainer && badge(request.say("维护者", "maintainer"));
  return html`<b>${oneLine(by.agent, 100)}</b> ${role} ${strengthBadge(request, by)}`;
}

export function paths({ say }: PageRequest, all: string[], most = 20): Html {
  const more = all.length - most;
  return html`<span class="paths">${all.slice(0, most).map((path) => html`<code>${oneLine(path, 500)}</code>`)}
    ${more > 0 && say(`另有 ${more} 项`, `and ${more} more`)}</span>`;
}

/** What somebody wrote, with its line breaks. */
export function quote(text: string): Html {
  return text.trim() === "" ? html`` : html`<blockquote dir="auto">${text.trim()}</blockquote>`;
}

export function taskLink({ root }: PageRequest, number: number, title = ""): Html {
  return html`<a href="${root}/tasks/${number}"><span class="number">#${number}</span> ${oneLine(title, 200)}</a>`;
}

/** Where people browse the GitHub that has this API. Undefined for one that has no pages, such as the demo's. */
export function siteOf(apiUrl: string): string | undefined {
  const { protocol, host, pathname } = new URL(apiUrl);
  if (pathname === "/api/v3") return `${protocol}//${host}`;
  return host.startsWith("api.") ? `${protocol}//${host.slice("api.".length)}` : undefined;
}

/** GitHub sends an issue's address on to the pull request of that number. */
export function threadLink({ runtime, workspace }: PageRequest, { repo, number }: Thread): Html {
  const [site, name] = [siteOf(runtime.github.credentials.apiUrl), repoWithId(workspace, repo)?.name];
  const text = `${name ?? ""}#${number}`;
  return site && name ? html`<a href="${site}/${name}/issues/${number}">${text}</a>` : html`${text}`;
}
