import { html } from "hono/html";
import type { Language } from "../../protocol/identity/roster.ts";
import { projectOf } from "../../protocol/model/workspace.ts";
import { unreachableSentence } from "../../render/needs.ts";
import { faultSentence } from "../../render/reasons.ts";
import { readUnreachable } from "../../store/stoppages.ts";
import { oneLine, sayIn } from "../../text/markdown.ts";
import { postForm } from "./forms.ts";
import type { Html, Page, PageRequest, Tab } from "./page-request.ts";
import { sameAddress } from "./parts.ts";

function frame(language: Language, title: string, body: Html): Html {
  return html`<!doctype html>
<html lang="${language === "zh" ? "zh-Hans" : "en"}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · paidan</title>
<link rel="icon" href="/board/icon.svg"><link rel="stylesheet" href="/board/style.css">
<script type="module" src="/board/refresh.js"></script></head><body>${body}</body></html>`;
}

/** What keeps the bot from working, which every page must say. */
async function warnings({ runtime: { store }, workspace, root, say, format }: PageRequest): Promise<Html> {
  const parked = Object.values((await store.backlog.load(workspace.hub.id)).parked).reduce(
    (sum, count) => sum + count,
    0,
  );
  const away = (await readUnreachable(store, workspace)).map(({ name }) => name);
  const unreachable = format.sentences(
    unreachableSentence(away, format),
    say("在此之前，这里显示的可能已过时。", "Until then, this board may be out of date."),
  );
  const stuck = say(`有 ${parked} 项工作被搁置，等运维重试。`, `Parked work waits for an operator: ${parked}.`);
  return html`${away.length > 0 && html`<p class="alert">${unreachable}</p>`}
    ${workspace.fault && html`<p class="alert">${faultSentence(workspace.fault, format)}</p>`}
    ${parked > 0 && html`<p class="alert"><a href="${root}/operations">${stuck}</a></p>`}`;
}

function header(request: PageRequest, current: Tab): Html {
  const { workspace, root, say, language } = request;
  const tabs: [Tab, string][] = [
    ["", say("看板", "Board")],
    ["plans", say("计划", "Plans")],
    ["agents", say("成员", "Agents")],
    ["tasks", say("全部任务", "All tasks")],
    ["holds", say("文件占用", "Paths")],
    ["failures", say("失败记录", "Failures")],
    ["discussions", say("讨论", "Bifrost")],
    ["operations", say("运行状况", "Operations")],
  ];
  const links = tabs.map(
    ([tab, name]) => html`<a href="${root}${tab && `/${tab}`}" aria-current="${`${tab === current}`}">${name}</a>`,
  );
  const other = language === "zh" ? "en" : "zh";
  return html`<header><a class="skip" href="#main">${say("跳到正文", "Skip to the content")}</a>
    <div class="brand"><img src="/board/icon.svg" alt="" width="34" height="34">
      <div><strong>${oneLine(projectOf(workspace), 200)}</strong><small>${workspace.hub.name}</small></div></div>
    <nav class="tabs" aria-label="${say("栏目", "Sections")}">${links}</nav>
    <a class="language" lang="${other}" href="${sameAddress(request, "lang", other)}">${say("English", "中文")}</a></header>`;
}

function footer({ signedIn, root, say }: PageRequest): Html {
  if (!signedIn)
    return html`<footer><p>${say("只读。要在这里签字，请运维运行：", "Read-only. To decide here, ask your operator to run:")}
      <code>paidan board --as ${say("<成员>", "<agent>")}</code></p></footer>`;
  const agent = oneLine(signedIn.agent.id, 100);
  return html`<footer><p>${say(`已以 ${agent} 的身份登录`, `Signed in as ${agent}`)}</p>
    ${postForm(signedIn, `${root}/sign-out`, html`<button>${say("退出登录", "Sign out")}</button>`)}</footer>`;
}

export async function layout(request: PageRequest, page: Page): Promise<Html> {
  const { workspace, say, language, url } = request;
  const stale = say(
    "连不上服务器，内容可能已过时。正在重试。",
    "The server does not answer, so this may be out of date. Trying again.",
  );
  const isLive = Boolean(page.top ?? page.body);
  const moved = say("这个任务有了变化。点此重新载入，再做决定。", "This task has moved. Reload it before you decide.");
  return frame(
    language,
    `${oneLine(page.title, 100)} · ${oneLine(projectOf(workspace), 200)}`,
    html`${header(request, page.tab)}
    <main id="main"><p id="stale" role="status" hidden>${stale}</p>
      <p id="moved" role="alert" hidden><a href="${url.pathname}">${moved}</a></p>
      ${page.answer}<div id="top" ${isLive && "data-live"}>${await warnings(request)}${page.top}</div>
      <div id="still" data-shows="${page.formShows}">${page.form}</div>
      <div id="live" ${isLive && "data-live"}>${page.body}</div></main>${footer(request)}`,
  );
}

/** A page outside any workspace's board. */
export function notice(language: Language, title: string, body: Html): Html {
  return frame(language, title, html`<main><section class="panel notice"><h1>${title}</h1>${body}</section></main>`);
}

/** Says nothing of any workspace, not even whether it exists. */
export function lockedOut(language: Language): Html {
  const say = sayIn(language);
  return notice(
    language,
    say("需要看板链接", "This board needs a link"),
    html`<p>${say(
      "请打开运维给你的链接，并允许浏览器保存本站的数据。如果链接已被撤销，或登录已过期，请运维再生成一个：",
      "Open the link that your operator gave you, with cookies allowed. If it was revoked, or your sign-in has ended, ask for a new one:",
    )}</p><pre>paidan board --as ${say("<成员>", "<agent>")}</pre>
    <p class="quiet">${say("不带 --as 得到的是只读链接。", "Without --as, the link is read-only.")}</p>`,
  );
}
