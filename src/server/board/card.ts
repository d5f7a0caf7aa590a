import { html } from "hono/html";
import type { Pull } from "../../protocol/model/pull.ts";
import { stageNames } from "../../protocol/model/stages.ts";
import { isFinished, isSkipped, queuedOf, stagesOf, type Task } from "../../protocol/model/task.ts";
import { gateFails } from "../../protocol/needs.ts";
import { turnIn } from "../../render/context.ts";
import { oneLine } from "../../text/markdown.ts";
import type { Html, PageRequest } from "./page-request.ts";
import { badge, deadlineBadge, statusBadge } from "./parts.ts";

/** Whose turn it is, in a few words. Undefined once the task is over. */
export function turnText(
  { say, format, workspace }: PageRequest,
  task: Task,
): { agent?: string; text: string } | undefined {
  const turn = turnIn({ workspace, task });
  if (!turn) return task.phase === "done" ? { text: say("将自动合并", "The bot will merge it") } : undefined;
  if (turn.action === "wait") {
    const agents = format.list(queuedOf(task)?.agents ?? []);
    if (turn.awaits === "capacity") return { text: say(`排队等 ${agents}`, `Queued for ${agents}`) };
    if (turn.awaits === "checks") return { text: say("等待检查", "Awaits its checks") };
    const sources = format.list([...new Set(task.stages[turn.stage].waits.map((wait) => `#${wait.task}`))]);
    return { text: say(`等待 ${sources}`, `Awaits ${sources}`) };
  }
  const text = {
    dispatch: say("待派单", "to dispatch"),
    ack: say("待接单", "to acknowledge"),
    work: say("执行中", "is working"),
    sign: say("待签字", "to sign"),
    lock: say("待锁定", "to lock"),
    merge: say("待合并", "to merge"),
    clarify: say("待了结异议", "to settle an objection"),
    unstall: say("待处理", "to step in"),
  }[turn.action];
  return { agent: oneLine(turn.agent, 100), text };
}

export function stageSteps({ say }: PageRequest, task: Task): Html {
  const [locked, all] = [stageNames.filter((stage) => task.stages[stage].attempt?.lock), stagesOf(task).length];
  const label = say(`${all} 道工序已锁定 ${locked.length} 道`, `${locked.length} of ${all} stages locked`);
  const steps = stageNames.map((stage) => {
    if (isSkipped(task, stage)) return "skipped";
    return locked.includes(stage) ? "good" : stage === task.current && !isFinished(task) ? "busy" : "";
  });
  return html`<span class="steps" role="img" aria-label="${label}">${steps.map((tone) => html`<i class="${tone}"></i>`)}</span>`;
}

export async function card(request: PageRequest, task: Task, pull: Pull | undefined): Promise<Html> {
  const { say, root } = request;
  const isBlocked = task.phase === "done" && gateFails(pull);
  const turn = isBlocked ? undefined : turnText(request, task);
  const stalled = task.stalls.length > 0;
  const setback =
    task.setback?.kind === "rejected" ? say("被打回", "sent back") : say("被强制解锁", "unlocked by force");
  return html`<a class="card ${stalled && "stalled"}" href="${root}/tasks/${task.number}">
    <div class="top"><span class="number">#${task.number}</span>${stageSteps(request, task)}</div>
    <h3>${oneLine(task.title, 120)}</h3>
    ${turn && html`<p>${turn.agent && html`<b>${turn.agent}</b>`} ${turn.text}</p>`}
    <div class="badges">${(stalled || isFinished(task)) && statusBadge(request, task, pull)}${await deadlineBadge(request, task)}
      ${turn && Boolean(task.objections?.length) && badge(say("有异议", "objected to"), "warn")}
      ${task.setback && badge(setback, "warn")}${task.stale && badge(say("输入已过期", "stale"), "warn")}
      ${gateFails(pull) && badge(say("检查不通过", "check fails"), "bad")}</div></a>`;
}
