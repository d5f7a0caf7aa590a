import { type StageName, stageNames, stageTable } from "../protocol/model/stages.ts";
import { currentAttempt, isOver, isSkipped, ownerOf, pullOf, type Task } from "../protocol/model/task.ts";
import { signerOf } from "../protocol/model/turn.ts";
import { bullets, clipBytes, comment, fenced, paragraphs, shortCommit, table } from "../text/markdown.ts";
import { requestText } from "./commands.ts";
import { type TaskContext, turnIn } from "./context.ts";
import { asRequest } from "./dispatch-template.ts";
import { type Formatter, markdownFormatter } from "./formatter.ts";
import { mergeSentences } from "./merging.ts";
import { turnSentence, waysOn } from "./next-step.ts";
import { objectionSentence, standstillSentence } from "./objections.ts";
import { faultSentence, reasonList } from "./reasons.ts";
import { unmetCheckLines } from "./required-checks.ts";
import { spentSentence } from "./runs.ts";
import { staleSentence } from "./stale.ts";
import { joiningLine, stallSentences } from "./stalls.ts";
import {
  actorText,
  lapseSentence,
  missingSentence,
  sentBackSentence,
  uncheckedFilesSentence,
  uncheckedSentence,
  waitSentence,
} from "./task-sentences.ts";
import { awaitedChecksSentence, queueSentence } from "./waits.ts";

export interface CardOptions {
  /** Whether the repository requires the check, pinned to the App; undefined if that is not known. */
  enforced: boolean | undefined;
  recordsMovedTo?: string;
  /** The branch that moves too often for the records commit to land. */
  recordsBusyOn?: string;
}

const maxDispatchBytes = 12_000;

function statusOf(task: Task, { say }: Formatter): string {
  if (task.stalls.length > 0) return say("停滞", "Stalled");
  if (!isOver(task) && task.objections?.length) return say(`有异议 ${task.current}`, `Objected to at ${task.current}`);
  return {
    pending: say("待派单", "Pending"),
    open: say(`进行中 ${task.current}`, `In progress at ${task.current}`),
    done: say("已完成", "Done"),
    merged: say("已合并", "Merged"),
    cancelled: say("已取消", "Cancelled"),
  }[task.phase];
}

function stateOf(task: Task, stage: StageName, { say }: Formatter): string {
  const { dispatch, attempt, waits } = task.stages[stage];
  if (isSkipped(task, stage)) return say("– 跳过", "– skipped");
  if (attempt?.signature && attempt.lock) return say("✓ 完成", "✓ complete");
  if (isOver(task)) return say("○ 未完成", "○ not completed");
  if (!attempt) {
    if (waits.length > 0) return say("○ 等待输入", "○ waiting for inputs");
    return dispatch || !stageTable[stage].needsDispatch
      ? say("○ 排队中", "○ queued")
      : say("○ 未派单", "○ not dispatched");
  }
  // The attempt's number and the hand-in's commit make a repeated dispatch or hand-in show.
  const handIn = attempt.handIn && ` ${shortCommit(attempt.handIn.commit)}`;
  const states = [
    attempt.signature && say("已签字", "signed"),
    attempt.voided && say("签字失效", "signature lapsed") + (handIn ?? ""),
    handIn && say("已交稿", "handed in") + handIn,
    !stageTable[stage].needsAck && say("待签字", "to be signed"),
    attempt.acknowledgedAt === undefined ? say("待接单", "dispatched") : say("工作中", "working"),
  ];
  return `▶ ${states.find(Boolean)} · ${say(`第 ${attempt.number} 轮`, `attempt ${attempt.number}`)}`;
}

function progressTable({ task, workspace: { roster } }: TaskContext, format: Formatter): string {
  const { say, text } = format;
  const head = say("工序,执行人,签字人,状态,签字,锁", "Stage,Owner,Signer,State,Signature,Lock").split(",");
  const rows = stageNames.map((stage) => {
    const { attempt, dispatch } = task.stages[stage];
    const { signature, lock } = attempt ?? {};
    return [
      stage,
      text(ownerOf(task, stage) ?? dispatch?.owner ?? ""),
      text((roster ? signerOf(task, stage, roster) : dispatch?.signer) ?? ""),
      stateOf(task, stage, format),
      signature && `${actorText(signature.by, format)} ${shortCommit(signature.commit)}`,
      lock && `${text(lock.by.agent)} ${shortCommit(lock.commit)}`,
    ].map((cell) => cell || "—");
  });
  return table(head, rows);
}

function notes(context: TaskContext, format: Formatter): string {
  const { task, workspace } = context;
  const { say } = format;
  const pull = pullOf(task);
  const line = format.code(joiningLine(task.number, format));
  if (isOver(task))
    return bullets([
      task.merge && staleSentence(context, format),
      spentSentence(task.spent, format),
      pull && `PR ${format.pull(pull)}`,
    ]);
  const { objections = [] } = task;
  const waits = stageNames.flatMap((stage) => task.stages[stage].waits);
  return bullets([
    workspace.fault && faultSentence(workspace.fault, format),
    ...stallSentences(context, format),
    ...objections.slice(0, 10).map((objection) => objectionSentence(objection, format)),
    objections.length > 0 && standstillSentence(format),
    ...mergeSentences(context, format),
    sentBackSentence(task, format),
    lapseSentence(currentAttempt(task), format),
    ...waits.slice(0, 10).map((wait) => waitSentence(wait, format)),
    waits.length > 10 && say(`另有 ${waits.length - 10} 个输入在等。`, `${waits.length - 10} more inputs wait.`),
    queueSentence(context, format),
    awaitedChecksSentence(task, format),
    ...unmetCheckLines(context.pull?.verdict, format),
    missingSentence(context, task, format),
    staleSentence(context, format),
    uncheckedSentence(task, task.current, format),
    uncheckedFilesSentence(task, format),
    spentSentence(task.spent, format),
    pull
      ? `PR ${format.pull(pull)}`
      : say(`还没有 PR。请在其正文里写 ${line}`, `No pull request yet. Put ${line} in its body.`),
  ]);
}

function warnings({ enforced, recordsMovedTo, recordsBusyOn }: CardOptions, { say, code }: Formatter): string {
  const branch = code(recordsMovedTo ?? "");
  const texts = [
    enforced === false &&
      say(
        "这项检查目前拦不住合并。请在分支规则里把 `paidan` 设为必需检查，并把来源限定为本 App。",
        "The check does not stop a merge yet. In the branch's rules, require `paidan` and pin its source to this App.",
      ),
    recordsMovedTo !== undefined &&
      say(
        `分支保护拒绝了记录提交，记录已改写到 ${branch}。把本 App 加入规则的绕过名单即可写回原分支。`,
        `Branch protection refused the records, so they moved to ${branch}. To let them through, add this App to the rule's bypass list.`,
      ),
    recordsBusyOn !== undefined &&
      say(
        `${code(recordsBusyOn)} 上的推送太频繁，记录提交总被抢先。记录都在数据库里，稍后会重试。在名册里设置 ${code("records.branch")}，让记录用单独的分支。`,
        `The records are waiting: ${code(recordsBusyOn)} is pushed to so often that their commit keeps losing the race. Nothing is lost, and it is tried again. Set ${code("records.branch")} in the roster to give them a branch of their own.`,
      ),
  ];
  return paragraphs(...texts.map((warning) => warning && `> [!WARNING]\n> ${warning}`));
}

function dispatches(context: TaskContext, { say, language }: Formatter): string | undefined {
  const forms = stageNames.flatMap((stage) => {
    const { dispatch } = context.task.stages[stage];
    return dispatch ? [clipBytes(requestText(asRequest(context, stage, dispatch), language), maxDispatchBytes)] : [];
  });
  if (forms.length === 0) return undefined;
  const opening = `<details><summary>${say("派单内容", "Dispatches")}</summary>`;
  return paragraphs(opening, fenced(forms.join("\n\n"), "text"), "</details>");
}

/** Holds neither the time nor the pull request's head, so that a push alone costs no write. */
export function renderCard(context: TaskContext, options: CardOptions): string {
  const { task, workspace, pull } = context;
  const format = markdownFormatter(workspace);
  const { say } = format;
  const turn = turnIn(context);
  const reasons = isOver(task) ? [] : (pull?.verdict?.reasons ?? []);
  return comment(
    `### ${statusOf(task, format)} · ${format.task(task.number)} ${format.text(task.title, 120)}`,
    turn && `${say("**下一步**：", "**Next:** ")}${turnSentence(turn, format)}`,
    ...(turn ? waysOn(context, turn, format, "<commit>") : []),
    progressTable(context, format),
    notes(context, format),
    reasons.length > 0 &&
      paragraphs(say("**检查不通过**", "**The check fails**"), reasonList(reasons, context, format)),
    warnings(options, format),
    dispatches(context, format),
  );
}
