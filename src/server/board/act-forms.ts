import { html } from "hono/html";
import type { CommandName } from "../../protocol/commands/table.ts";
import { vacancyIn } from "../../protocol/identity/eligibility.ts";
import { checkRight } from "../../protocol/identity/rights.ts";
import { agentNamed, agentsOf, isPattern, sameName } from "../../protocol/identity/roster.ts";
import { seenOf } from "../../protocol/model/seen.ts";
import { isFinal, type StageName, stageIndex, stageNames, stageTable } from "../../protocol/model/stages.ts";
import { currentAttempt, isOver, ownerOf, type Task } from "../../protocol/model/task.ts";
import { signerOf } from "../../protocol/model/turn.ts";
import { gateFails, lockConflictsOf } from "../../protocol/needs.ts";
import type { TaskContext } from "../../render/context.ts";
import { knownOf } from "../../render/dispatch-template.ts";
import { shortCommit } from "../../text/markdown.ts";
import { hidden, postForm, select, textArea } from "./forms.ts";
import type { Html, SignedInRequest } from "./page-request.ts";
import { stageTitle } from "./parts.ts";

type ActName = "sign" | "accept" | "withdraw" | "reject" | "dispatch" | "unlock" | "cancel";

/** `typed` is what this form said when it was refused. */
type Fields = (request: SignedInRequest, context: TaskContext, typed: URLSearchParams) => Html;

function stageToDispatch({ signedIn }: SignedInRequest, { task, lostSource }: TaskContext): StageName | undefined {
  const stage = vacancyIn(task, signedIn.roster)?.stage ?? lostSource ?? task.current;
  return stageTable[stage].needsDispatch && !task.stages[stage].attempt?.lock ? stage : undefined;
}

function lockedStages(task: Task): StageName[] {
  return stageNames.filter((stage) => task.stages[stage].attempt?.lock);
}

function isHeldByOthers({ pull }: TaskContext): boolean {
  return lockConflictsOf(pull).some(({ code }) => code === "held-by-task");
}

function isReadyToSign({ signedIn }: SignedInRequest, { task, pull }: TaskContext): boolean {
  const { agent, roster } = signedIn;
  const [stage, attempt] = [task.current, currentAttempt(task)];
  if (task.phase !== "open" || pull?.state !== "open" || gateFails(pull)) return false;
  if (!attempt || task.stages[stage].waits.length > 0) return false;
  const isSigner = sameName(signerOf(task, stage, roster), agent.id);
  if (isFinal(stage)) return isSigner;
  // An owner's /sign would only hand the work in.
  if (sameName(ownerOf(task, stage), agent.id) && !(isSigner && roster.selfSign)) return false;
  return Boolean(attempt.handIn ?? attempt.signature ?? attempt.voided);
}

/** The acts that this agent has the right to, and that can apply now. The rules still judge each when it comes. */
export function actsOnOffer(request: SignedInRequest, context: TaskContext): ActName[] {
  const { agent, roster } = request.signedIn;
  const { task } = context;
  const may = (command: CommandName): boolean =>
    !checkRight(command, { agent: agent.id, strength: "token" }, roster, task);
  if (isOver(task)) return task.phase === "merged" && task.stale && agent.role === "controller" ? ["accept"] : [];
  const attempt = currentAttempt(task);
  const isUnderWay =
    attempt !== undefined && (!stageTable[task.current].needsAck || attempt.acknowledgedAt !== undefined);
  const objects = task.objections?.some(({ by }) => sameName(by.agent, agent.id)) === true;
  const offered: [ActName, boolean][] = [
    ["sign", may("lock") && isReadyToSign(request, context)],
    ["withdraw", may("withdraw") && Boolean(task.objections?.length)],
    ["reject", may("reject") && (isUnderWay || objects)],
    ["dispatch", may("dispatch") && stageToDispatch(request, context) !== undefined],
    ["unlock", may("unlock") && (lockedStages(task).length > 0 || isHeldByOthers(context))],
    ["cancel", may("cancel")],
  ];
  return offered.filter(([, isOffered]) => isOffered).map(([name]) => name);
}

function stageOptions({ say }: SignedInRequest, stages: StageName[]): [string, string][] {
  return stages.map((stage) => [stage, stageTitle(stage, say)]);
}

function reasonField({ say }: SignedInRequest, typed: URLSearchParams, isRequired: boolean): Html {
  const label = isRequired ? say("原因", "Reason") : say("原因（可不填）", "Reason (optional)");
  return textArea(label, "reason", typed.get("reason") ?? "", isRequired ? 4 : 2, isRequired);
}

const signFields: Fields = ({ say }, { task, pull }) => {
  const [stage, commit, base] = [stageTitle(task.current, say), shortCommit(pull?.head ?? ""), pull?.base ?? ""];
  return html`<button class="primary">${say("签字并锁定", "Sign and lock")}</button>
    <p class="quiet">${say(`${stage}，提交 ${commit}，目标分支 ${base}。`, `${stage}, at commit ${commit}, into ${base}.`)}</p>`;
};

const rejectFields: Fields = (request, { task }, typed) => {
  const { say } = request;
  const earlier = stageNames.filter(
    (stage) => stageIndex(stage) <= stageIndex(task.current) && task.stages[stage].dispatch,
  );
  const options = stageOptions(request, earlier);
  return html`${reasonField(request, typed, true)}
    ${select(say("退回到", "Send it back to"), "to", [["", say("按名册的规则", "Where the roster says")], ...options], typed.get("to") ?? "")}
    <button class="danger">${say("确认打回", "Send it back")}</button>`;
};

const dispatchFields: Fields = (request, context, typed) => {
  const { say, signedIn } = request;
  const { task } = context;
  const stage = stageToDispatch(request, context) ?? task.current;
  const known = knownOf(context, stage);
  const ids = [...agentsOf(signedIn.roster).map(({ id }) => id), ...task.agents];
  const agents = [...new Set(ids)].filter((id) => !isPattern(id) && agentNamed(signedIn.roster, id));
  const choose = (label: string, name: "agent" | "signer"): Html => {
    const options = agents.map((id): [string, string] => [id, id]);
    if (name === "agent" && task.flow) options.unshift(["auto", say("自动挑选", "Whoever is free")]);
    return select(label, name, [["", say("请选择", "Choose")], ...options], typed.get(name) ?? known[name], true);
  };
  const write = (label: string, name: "task" | "inputs" | "outputs" | "expect"): Html =>
    textArea(label, name, typed.get(name) ?? [known[name] ?? []].flat().join("\n"), 2, name === "task");
  return html`${hidden("for", stage)}<p class="quiet">${stageTitle(stage, say)}</p>
    <div class="pair">${choose(say("执行人", "Owner"), "agent")}${choose(say("签字人", "Signer"), "signer")}</div>
    ${write(say("任务", "Task"), "task")}${write(say("输入，每行一个", "Inputs, one on each line"), "inputs")}
    ${write(say("输出，每行一个", "Outputs, one on each line"), "outputs")}${write(say("期望", "Expects"), "expect")}
    <button class="primary">${say("确认派单", "Send the dispatch")}</button>`;
};

const unlockFields: Fields = (request, context, typed) => {
  const { say } = request;
  const options = stageOptions(request, lockedStages(context.task).reverse());
  if (isHeldByOthers(context)) options.unshift(["", say("其他任务占用的文件", "The paths that other tasks hold")]);
  return html`${select(say("解锁什么", "What to unlock"), "to", options, typed.get("to") ?? "")}
    <p class="quiet">${say("解锁一道工序，它和之后各道的签字都会作废。", "Unlocking a stage voids its signature and all later ones.")}</p>
    ${reasonField(request, typed, false)}<button class="danger">${say("确认解锁", "Force it open")}</button>`;
};

const cancelFields: Fields = (request, _, typed) => {
  const { say } = request;
  return html`<p class="quiet">${say("取消后文件随即释放，任务不能恢复。", "Cancelling frees the task's files, and can't be undone.")}</p>
    ${reasonField(request, typed, false)}<button class="danger">${say("确认取消任务", "Cancel it for good")}</button>`;
};

/** A form with a summary is folded, so that it takes two taps. */
function formFor({ say }: SignedInRequest, { task }: TaskContext, name: ActName): { summary?: string; fields: Fields } {
  const isAgain = task.stages[task.current].dispatch !== undefined;
  return {
    sign: { fields: signFields },
    accept: { fields: () => html`<button class="primary">${say("照原样接受", "Accept it as it is")}</button>` },
    withdraw: { fields: () => html`<button>${say("撤回异议", "Withdraw the objection")}</button>` },
    reject: { summary: say("打回", "Reject"), fields: rejectFields },
    dispatch: {
      summary: isAgain ? say("重新派单", "Dispatch again") : say("派单", "Dispatch"),
      fields: dispatchFields,
    },
    unlock: { summary: say("强制解锁", "Unlock"), fields: unlockFields },
    cancel: { summary: say("取消任务", "Cancel the task"), fields: cancelFields },
  }[name];
}

export function actForms(request: SignedInRequest, context: TaskContext, refused?: URLSearchParams): Html[] {
  const { task, pull } = context;
  const seen = Object.entries(seenOf(task, pull)).map(([name, value]) => hidden(name, `${value}`));
  return actsOnOffer(request, context).map((name) => {
    const typed = refused?.get("act") === name ? refused : undefined;
    const { summary, fields } = formFor(request, context, name);
    const content = html`${hidden("act", name)}${seen}${fields(request, context, typed ?? new URLSearchParams())}`;
    const form = postForm(request.signedIn, `${request.root}/tasks/${task.number}`, content);
    return summary ? html`<details ${typed && "open"}><summary>${summary}</summary>${form}</details>` : form;
  });
}
