import { html } from "hono/html";
import { type Agent, agentNamed, agentsOf, folded, isPattern } from "../../protocol/identity/roster.ts";
import { terms } from "../../protocol/model/keys.ts";
import { pauseOf } from "../../protocol/model/runner-events.ts";
import { queuedOf, type Task } from "../../protocol/model/task.ts";
import { judgingEvents, type TrackRecord, trackRecordsOf } from "../../protocol/track-records.ts";
import { turnIn } from "../../render/context.ts";
import { oneLine } from "../../text/markdown.ts";
import { type Html, type Page, type PageRequest, pageSize } from "./page-request.ts";
import { badge, empty, pager, taskLink, time } from "./parts.ts";

/** The records are of the tasks of this many of the latest signatures and rejections, however long the ledger is. */
const verdictsCounted = 1000;
const tasksListed = 3;

interface Load {
  working: Task[];
  deciding: Task[];
  queued: Task[];
}

function loadsOf({ workspace }: PageRequest, tasks: Task[]): Map<string, Load & { agent: string }> {
  const loads = new Map<string, Load & { agent: string }>();
  const add = (agent: string, list: keyof Load, task: Task): void => {
    const load = loads.get(folded(agent)) ?? { agent, working: [], deciding: [], queued: [] };
    loads.set(folded(agent), load);
    load[list].push(task);
  };
  for (const task of tasks) {
    const turn = turnIn({ workspace, task });
    for (const agent of queuedOf(task)?.agents ?? []) add(agent, "queued", task);
    if (turn && turn.action !== "wait")
      add(turn.agent, turn.action === "ack" || turn.action === "work" ? "working" : "deciding", task);
  }
  return loads;
}

function rate(label: string, part: number, whole: number, words: string): Html {
  if (whole === 0) return html``;
  return html`<div class="rate"><div class="line"><span>${label}</span><b>${Math.round((100 * part) / whole)}%</b></div>
    <progress max="${whole}" value="${part}" aria-label="${label}"></progress><small>${words}</small></div>`;
}

function recordRates({ say }: PageRequest, { written, firstPass, signed, overturned, rejected }: TrackRecord): Html {
  const signing = say(
    `签字 ${signed} 次，其中 ${overturned} 次后来被打回；自己打回 ${rejected} 次`,
    `Signed ${signed}, of which ${overturned} were later sent back; rejected ${rejected}`,
  );
  return html`${rate(say("一次通过", "Passed first time"), firstPass, written, say(`${written} 道中的 ${firstPass} 道`, `${firstPass} of ${written} ${written === 1 ? "stage" : "stages"}`))}
    ${rate(say("签字未被推翻", "Signatures that stood"), signed - overturned, signed, signing)}
    ${signed === 0 && rejected > 0 && html`<small>${signing}</small>`}`;
}

function agentCard(
  request: PageRequest,
  agent: Pick<Agent, "id"> & Partial<Agent>,
  load: Load | undefined,
  record: TrackRecord | undefined,
): Html {
  const { say, root, workspace, runtime } = request;
  const { working = [], deciding = [], queued = [] } = load ?? {};
  const pause = pauseOf(workspace, agent.id, runtime.now());
  const roles = { controller: "主控", deputy: "副控", worker: "执行", verifier: "审核" };
  const role = agent.role ? say(roles[agent.role], agent.role) : say("已不在名册里", "no longer on the roster");
  const inHand = agent.capacity === undefined ? `${working.length}` : `${working.length} / ${agent.capacity}`;
  const [theirs, count] = [[...working, ...deciding], working.length + deciding.length + queued.length];
  const listed = theirs.slice(0, tasksListed);
  return html`<section class="panel agent" data-agent="${agent.id}">
    <div class="line"><h2>${oneLine(agent.id, 100)}</h2><small>${agent.name && `${oneLine(agent.name, 100)} · `}${role}</small></div>
    <div class="badges">${pause && badge(say("额度用尽或密钥被拒", "out of quota, or key refused"), "bad")}
      ${working.length > 0 && badge(say(`执行中 ${inHand}`, `working on ${inHand}`), "busy")}
      ${deciding.length > 0 && badge(say(`待它决定 ${deciding.length}`, `${deciding.length} to decide`), "warn")}
      ${queued.length > 0 && badge(say(`排队 ${queued.length}`, `${queued.length} queued`))}
      ${count === 0 && !pause && badge(say("空闲", "idle"))}</div>
    ${pause && html`<p class="quiet">${say("暂停到", "Paused until")} ${time(request, pause.until)}<br>${oneLine(pause.reason, 300)}</p>`}
    ${listed.map((task) => html`<p class="one-line">${taskLink(request, task.number, task.title)}</p>`)}
    ${count > listed.length && html`<p class="one-line"><a href="${root}?${`${new URLSearchParams({ agent: agent.id })}`}">${say(`全部 ${count} 个`, `All ${count}`)}</a></p>`}
    ${record && recordRates(request, record)}</section>`;
}

export async function agentsPage(request: PageRequest): Promise<Page> {
  const { say, state, workspace, page, runtime } = request;
  const { ledger } = runtime.store;
  const { roster } = workspace;
  const loads = loadsOf(
    request,
    (await state.findShared("task", { equal: [terms.task.open] })).toSorted((a, b) => a.number - b.number),
  );
  const judged = await ledger.latestTasks(state.workspace, ["Signed", "Rejected"], verdictsCounted);
  const records = trackRecordsOf(await ledger.ofTasks(state.workspace, judged, [...judgingEvents]));
  // A pattern on the roster stands for the agents that have shown up under it.
  const named = (roster ? agentsOf(roster) : []).map(({ id }) => id).filter((id) => !isPattern(id));
  const seen = [...loads.values(), ...(workspace.pauses ?? []), ...records.values()].map(({ agent }) => agent);
  const ids = [...new Map([...named, ...seen].map((id) => [folded(id), id])).values()];
  const cards = ids
    .slice((page - 1) * pageSize, page * pageSize)
    .map((id) =>
      agentCard(request, { ...(roster && agentNamed(roster, id)), id }, loads.get(folded(id)), records.get(folded(id))),
    );
  const title = say("成员", "Agents");
  const scope = say(
    `各项比率取自最近有签字或打回的 ${judged.length} 个任务。`,
    `The rates are from the latest tasks that were signed or rejected: ${judged.length}.`,
  );
  const body = html`<h1>${title}</h1>${cards.length === 0 && empty(say("还没有名册。", "There is no roster yet."))}
    <div class="agents">${cards}</div>${judged.length > 0 && html`<p class="quiet">${scope}</p>`}${pager(request, ids.length > page * pageSize)}`;
  return { tab: "agents", title, body };
}
