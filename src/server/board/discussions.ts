import { html } from "hono/html";
import { askerOf, type Session, type SessionTurn, sessionKey } from "../../protocol/bifrost/session.ts";
import { oneLine } from "../../text/markdown.ts";
import { type Html, type Page, type PageRequest, pageSize, recentPage } from "./page-request.ts";
import { actor, badge, pager, panel, quote, table, threadLink, time } from "./parts.ts";

function statusBadge({ say }: PageRequest, { status }: Session): Html {
  return {
    open: badge(say("讨论中", "open"), "busy"),
    dormant: badge(say("休眠", "dormant")),
    closed: badge(say("已结束", "closed"), "good"),
  }[status];
}

function awaited({ format }: PageRequest, { awaiting }: Session): string {
  return format.list(awaiting.map(({ agent }) => agent));
}

export async function discussionsPage(request: PageRequest): Promise<Page> {
  const { say, root } = request;
  const { items, more } = await recentPage(request, "session");
  const rows = items.map((session) => [
    html`<a href="${root}/discussion?${`${new URLSearchParams({ id: session.id })}`}">${oneLine(session.id)}</a>
      <div class="quiet">${oneLine(session.turns[0]?.message ?? "", 160)}</div>`,
    statusBadge(request, session),
    oneLine(askerOf(session) ?? "", 100),
    awaited(request, session),
    `${session.turns.length}`,
    time(request, session.activeAt),
  ]);
  const head = say("讨论,状态,发起人,等待,发言数,最近活动", "Thread,Status,Asked by,Waits for,Turns,Last active");
  const list = table(head, rows, say("还没有讨论。", "No discussions yet."));
  const title = say("讨论", "Bifrost");
  const body = html`<h1>${title}</h1>${panel(say("最近有变动的在前", "Most recently changed first"), list)}${pager(request, more)}`;
  return { tab: "discussions", title, body };
}

function turnItem(
  request: PageRequest,
  { by, at, speaker, message, to, passTo, lens }: SessionTurn,
  isEdited: boolean,
): Html {
  const edited = request.say("后来在 GitHub 上改过，这里是原文", "edited on GitHub since; this is its first text");
  const targets = request.format.list(passTo ?? to);
  return html`<li class="${lens && "busy"}"><div class="line"><span>${speaker && `${oneLine(speaker, 100)} · `}${actor(request, by)}
    ${targets && `→ ${targets}`} ${lens && badge(lens, "busy")}</span>${time(request, at)}</div>${quote(message)}
    ${isEdited && html`<p class="note">${edited}</p>`}</li>`;
}

function endingPanel(
  request: PageRequest,
  { by, at, conclusion }: Session["endings"][number],
  isReopened: boolean,
): Html {
  const { say } = request;
  const parts =
    conclusion &&
    html`<dl><dt>${say("一致的观点", "Agreements")}</dt><dd>${quote(conclusion.agreements)}</dd>
      <dt>${say("分歧点", "Disagreements")}</dt><dd>${quote(conclusion.disagreements)}</dd>
      <dt>${say("综合判断", "Judgement")}</dt><dd>${quote(conclusion.judgement)}</dd></dl>`;
  const title = isReopened ? say("先前的汇总", "Earlier conclusion") : say("协作汇总", "Conclusion");
  return panel(
    conclusion ? title : say("没有结论就结束了", "Closed with no conclusion"),
    html`${isReopened && html`<p class="note">${say("此后讨论又重开了。", "The discussion was reopened after this.")}</p>`}<div class="line"><span>${actor(request, by)}</span>${time(request, at)}</div>${parts}`,
  );
}

export async function discussionPage(request: PageRequest): Promise<Page | undefined> {
  const { say, state, url, page, workspace } = request;
  const session = await state.get("session", sessionKey(oneLine(url.searchParams.get("id") ?? "")));
  if (!session) return undefined;
  const { id, issue, turns, endings } = session;
  const items = [...turns.entries()]
    .slice((page - 1) * pageSize, page * pageSize)
    .map(([index, turn]) => turnItem(request, turn, session.editedTurns?.includes(index) ?? false));
  const waitsFor = awaited(request, session);
  const body = html`<h1>${oneLine(id)}</h1><p class="meta">${statusBadge(request, session)}
      ${issue !== undefined && html`<span>${say("议题", "Issue")} ${threadLink(request, { repo: workspace.hub.id, number: issue })}</span>`}
      ${waitsFor && html`<span>${say(`等待 ${waitsFor}`, `Waits for ${waitsFor}`)}</span>`}</p>
    ${panel(say("发言", "Turns"), html`<ol class="timeline">${items}</ol>`)}${pager(request, turns.length > page * pageSize)}
    ${endings.map((ending, index) => endingPanel(request, ending, index < endings.length - 1 || session.status !== "closed")).reverse()}`;
  return { tab: "discussions", title: id, body };
}
