import { html } from "hono/html";
import type { Language } from "../../protocol/identity/roster.ts";
import { projectOf } from "../../protocol/model/workspace.ts";
import { faultSentence } from "../../render/reasons.ts";
import { oneLine, sayIn } from "../../text/markdown.ts";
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

export function layout(request: PageRequest, page: Page, parked: number): Html {
  const { workspace, root, say, format, language } = request;
  const tabs: [Tab, string][] = [
    ["", say("看板", "Board")],
    ["tasks", say("全部任务", "All tasks")],
    ["holds", say("文件占用", "Paths")],
    ["failures", say("失败记录", "Failures")],
    ["discussions", "Bifrost"],
    ["operations", say("运行状况", "Operations")],
  ];
  const links = tabs.map(
    ([tab, name]) => html`<a href="${root}${tab && `/${tab}`}" aria-current="${`${tab === page.tab}`}">${name}</a>`,
  );
  const project = oneLine(projectOf(workspace), 200);
  const other = language === "zh" ? "en" : "zh";
  const stuck = say(`有 ${parked} 项工作被搁置，等运维重试。`, `Parked work waits for an operator: ${parked}.`);
  const stale = say(
    "连不上服务器，内容可能已过时。正在重试。",
    "The server does not answer, so this may be out of date. Trying again.",
  );
  return frame(
    language,
    `${oneLine(page.title, 100)} · ${project}`,
    html`<header><div class="brand"><img src="/board/icon.svg" alt="" width="34" height="34">
        <div><strong>${project}</strong><small>${workspace.hub.name}</small></div></div>
      <nav class="tabs">${links}</nav>
      <a class="language" lang="${other}" href="${sameAddress(request, "lang", other)}">${say("English", "中文")}</a></header>
    <p id="stale" role="status" hidden>${stale}</p>
    <main>${page.form}<div id="live">
      ${workspace.fault && html`<p class="alert">${faultSentence(workspace.fault, format)}</p>`}
      ${parked > 0 && html`<p class="alert"><a href="${root}/operations">${stuck}</a></p>`}
      ${page.body}</div></main>`,
  );
}

/** Says nothing of any workspace, not even whether it exists. */
export function lockedOut(language: Language): Html {
  const say = sayIn(language);
  const title = say("需要看板链接", "This board needs a link");
  return frame(
    language,
    title,
    html`<main><section class="panel notice"><h1>${title}</h1>
      <p>${say(
        "请打开运维给你的链接，并允许本站使用 cookie。如果链接已被撤销，请运维再生成一个：",
        "Open the link that your operator gave you, with cookies allowed. If it was revoked, ask for a new one:",
      )}</p><pre>paidan board --repo owner/hub</pre></section></main>`,
  );
}
