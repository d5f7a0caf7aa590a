import { html } from "hono/html";
import { folded } from "../../protocol/identity/roster.ts";
import { type Failure, failureKinds } from "../../protocol/model/values.ts";
import { causeText, failureWords } from "../../render/failures.ts";
import { oneLine, type Say } from "../../text/markdown.ts";
import { type Html, type Page, type PageRequest, recentPage } from "./page-request.ts";
import { pager, panel, table, taskLink, threadLink, time } from "./parts.ts";

const failuresCharted = 500;
const agentsCharted = 15;

function kindName(kind: Failure["kind"], say: Say): string {
  const zh = {
    timeout: "超时",
    content: "内容",
    credential: "凭证",
    "lock-conflict": "锁冲突",
    bypass: "绕过",
    other: "其他",
  };
  return say(zh[kind], kind);
}

/** Why a failure is in this agent's name. */
export function partPlayed({ cause }: Failure, say: Say): string {
  switch (cause.code) {
    case "no-ack":
    case "silence":
    case "no-signature":
      return say("未按时回应", "was late");
    case "rejected":
    case "shortfall":
    case "checks-failed":
      return say("交的稿被退回", "had work sent back");
    case "reported":
      return say("自己报告", "reported it");
    case "force-unlock":
      return say("强制解了锁", "forced the lock open");
    case "overlap":
      return say("派的单", "gave the dispatch");
    case "unpassed-merge":
      return say("做的合并", "merged it");
    case "secret-in-commit":
    case "locked-change":
    case "direct-push":
      return say("做的改动", "made the change");
    default:
      return "";
  }
}

function key(kind: Failure["kind"], text: string): Html {
  return html`<span class="key"><i class="kind-${kind}"></i>${text}</span>`;
}

/** The counts are written out under the bar, so that the chart does not rest on colour. */
function bar({ say }: PageRequest, failures: Failure[], longest: number): Html {
  const parts = failureKinds
    .map((kind) => ({ kind, count: failures.filter((failure) => failure.kind === kind).length }))
    .filter(({ count }) => count > 0);
  const rectangles = parts.map(({ kind, count }, index) => {
    const start = parts.slice(0, index).reduce((sum, part) => sum + part.count, 0);
    return html`<rect class="kind-${kind}" x="${start}" width="${count}" height="1"></rect>`;
  });
  return html`<li><b>${oneLine(failures[0]?.agent ?? "", 100)}</b>
    <div><svg viewBox="0 0 ${longest} 1" preserveAspectRatio="none" aria-hidden="true">${rectangles}</svg>
    ${parts.map(({ kind, count }) => key(kind, `${kindName(kind, say)} ${count}`))}</div>
    <span class="total">${failures.length}</span></li>`;
}

function chart(request: PageRequest, failures: Failure[]): Html {
  const { say } = request;
  const byAgent = new Map<string, Failure[]>();
  for (const failure of failures) {
    if (!byAgent.get(folded(failure.agent))?.push(failure)) byAgent.set(folded(failure.agent), [failure]);
  }
  const groups = [...byAgent.values()].sort((a, b) => b.length - a.length);
  const bars = groups.slice(0, agentsCharted).map((group) => bar(request, group, groups[0]?.length ?? 1));
  const more = groups.length - bars.length;
  return panel(
    say(`最近 ${failures.length} 次失败，按成员和类型`, `The latest ${failures.length}, by agent and kind`),
    html`<ul class="chart">${bars}</ul>
      ${more > 0 && html`<p class="quiet">${say(`另有 ${more} 位未画出。`, `Agents not drawn: ${more}.`)}</p>`}`,
  );
}

export async function failuresPage(request: PageRequest): Promise<Page> {
  const { say, format, state } = request;
  const [charted, { items, more }] = [
    await state.recent("failure", failuresCharted),
    await recentPage(request, "failure"),
  ];
  const rows = items.map((failure) => {
    const { at, agent, kind, task, pull } = failure;
    const [reason, { remedy }] = [causeText(failure.cause, format), failureWords(failure, format)];
    const where = task === undefined ? pull && threadLink(request, pull) : taskLink(request, task);
    return [
      time(request, at),
      html`<b>${oneLine(agent, 100)}</b> <small>${partPlayed(failure, say)}</small>`,
      key(kind, kindName(kind, say)),
      where ?? "",
      reason,
      remedy,
    ];
  });
  const head = say("时间,记在谁名下,类型,任务,经过,处置", "When,Counts against,Kind,Task,What happened,Remedy");
  const title = say("失败记录", "Failures");
  const body = html`<h1>${title}</h1>${charted.length > 0 && chart(request, charted)}
    ${panel(say("最新的在前", "Newest first"), table(head, rows, say("没有失败记录。", "No failures.")))}${pager(request, more)}`;
  return { tab: "failures", title, body };
}
