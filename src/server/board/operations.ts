import { html } from "hono/html";
import { writesPerHour } from "../../github/write/budget.ts";
import { oneLine } from "../../text/markdown.ts";
import { budgetOf } from "./budget.ts";
import { type Html, type Page, type PageRequest, pageSize } from "./page-request.ts";
import { empty, pager, panel, table, time } from "./parts.ts";

async function budgetMeter(request: PageRequest, installation: number): Promise<Html> {
  const { runtime, say } = request;
  const { hour, pausedUntil } = await budgetOf(runtime, installation);
  const { budget } = runtime.github;
  const pause =
    pausedUntil !== undefined &&
    html`<p class="alert">${say("GitHub 要求暂停，直到", "GitHub asked for a pause until")} ${time(request, pausedUntil)}</p>`;
  if (!budget.pacing)
    return html`${pause}${empty(say("PAIDAN_PACING=off：不限写入。", "PAIDAN_PACING is off, so writes are not limited."))}`;
  const spent = (await budget.pressure(installation)) === 1;
  const label = say(`安装 ${installation} 最近一小时的写入`, `writes in the last hour by installation ${installation}`);
  return html`${pause}<p class="figure"><b>${hour}</b> / ${writesPerHour} <span>${label}</span></p>
    <progress class="${spent && "warn"}" max="${writesPerHour}" value="${hour}" aria-label="${label}"></progress>
    <p class="quiet">${say(
      "额度紧张时，状态卡、标签和记录先延后；检查优先。",
      "When it runs low, cards, labels and records wait, and checks go first.",
    )}</p>`;
}

export async function operationsPage(request: PageRequest): Promise<Page> {
  const { say, runtime, state, workspace, page } = request;
  const { repos, backlog } = runtime.store;
  const meters = await Promise.all((await repos.installations(state.workspace)).map((id) => budgetMeter(request, id)));
  const load = await backlog.load(state.workspace);
  const parked = await backlog.parked({
    workspace: state.workspace,
    limit: pageSize + 1,
    offset: (page - 1) * pageSize,
  });
  const sources = {
    inbox: say("收到的操作", "act"),
    outbox: say("消息", "message"),
    view: say("检查、状态卡或记录", "check, card or record"),
    timer: say("定时器", "timer"),
    sweep: say("补读", "catch-up"),
    lane: say("整条队列", "a whole queue"),
  };
  const rows = parked
    .slice(0, pageSize)
    .map(({ source, key, error }) => [sources[source], html`<code>${oneLine(key, 200)}</code>`, oneLine(error)]);
  const queues = html`<p class="figure"><b>${load.acts}</b> <span>${say("项操作等待处理", "acts wait for a decision")}</span></p>
    <p class="figure"><b>${load.writes}</b> <span>${say("项写入等待发往 GitHub", "writes wait to go to GitHub")}</span></p>`;
  const remedy = html`<p class="quiet">${say("排除原因后，请运维执行：", "Once the cause is mended, an operator runs:")}</p>
    <pre>paidan parked --retry --repo ${workspace.hub.name}</pre>`;
  const list = table(say("类型,名称,原因", "Kind,Name,Cause"), rows, say("没有搁置的工作。", "Nothing is parked."));
  const noMeter = empty(
    say("机器人无法访问任何仓库，因此没有写入。", "The bot reaches no repository, so it writes nothing."),
  );
  const title = say("运行状况", "Operations");
  const body = html`<h1>${title}</h1>
    <div class="split even">${panel(say("写入额度", "Write budget"), meters.length > 0 ? meters : noMeter)}${panel(say("队列", "Queues"), queues)}</div>
    ${panel(say("搁置的工作", "Parked work"), html`${list}${rows.length > 0 && remedy}`)}${pager(request, parked.length > pageSize)}`;
  return { tab: "operations", title, body };
}
