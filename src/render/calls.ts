import { sameName } from "../protocol/identity/roster.ts";
import type { Notice } from "../protocol/model/notices.ts";
import { isFinal, type StageName, stageNames, stageTable } from "../protocol/model/stages.ts";
import { pullOf, type Task } from "../protocol/model/task.ts";
import type { Turn } from "../protocol/model/turn.ts";
import { bullets, comment, fenced, shortCommit } from "../text/markdown.ts";
import { commandFor, infersSpeakers, isAsserted, usesCommandLine } from "./commands.ts";
import { agentIn, controllerIn, type RenderContext, type TaskContext } from "./context.ts";
import { outputsOf } from "./dispatch-template.ts";
import { type Formatter, markdownFormatter } from "./formatter.ts";
import { mergeSentences } from "./merging.ts";
import { lockAfterSigning, needsTokenToSign, nextCommand, turnSentence, waysOn, wrotePull } from "./next-step.ts";
import { objectionSentence, standstillSentence } from "./objections.ts";
import { unmetCheckLines } from "./required-checks.ts";
import { staleSentence } from "./stale.ts";
import { joiningLine, stallAdvice } from "./stalls.ts";
import {
  lapseSentence,
  missingSentence,
  sentBackSentence,
  uncheckedFilesSentence,
  uncheckedSentence,
  waitSentence,
} from "./task-sentences.ts";
import { wakeWords } from "./wake-words.ts";

type Blocks = (string | false | undefined)[];

function whyAgain(task: Task, stage: StageName, format: Formatter): string | undefined {
  const attempt = task.stages[stage].attempt;
  if (attempt?.reason === "retry") {
    return format.say("上一次超时没有回应，这是重新派单。", "The last call went unanswered, so this is a retry.");
  }
  if (attempt?.reason === "backup") {
    const silent = format.list(attempt.replaced);
    return format.say(
      `${silent} 没有回应，由你作为备用接手。`,
      `You take over as the backup: ${silent} stayed silent.`,
    );
  }
  return undefined;
}

/** The turn stays with whoever signs, so no further call would ask for the lock. */
function lockReminder(context: TaskContext, turn: Turn, { say, code }: Formatter): string | undefined {
  if (context.workspace.roster?.lock.onSign || context.task.stages[turn.stage].attempt?.lock) return undefined;
  const lock = code(lockAfterSigning(context, turn));
  return say(
    `签字后还要锁定，任务才会前进：${lock}`,
    `After signing, lock it too, or the task does not move on: ${lock}`,
  );
}

/** Once the task has a pull request, only a writer may have reason to open another. */
function pullLines({ task }: TaskContext, stage: StageName, format: Formatter): Blocks {
  const { say } = format;
  const line = format.code(joiningLine(task.number, format));
  const pull = pullOf(task);
  if (!pull) return [say(`PR 正文里要有一行 ${line}`, `The pull request's body needs the line ${line}`)];
  return [
    say(`现有 PR：${format.pull(pull)}`, `Pull request so far: ${format.pull(pull)}`),
    stageTable[stage].owner === "writer" &&
      say(`如果另开 PR，正文里要有一行 ${line}`, `If you open another, its body needs the line ${line}`),
  ];
}

function briefing(context: TaskContext, turn: Turn, format: Formatter): Blocks {
  const { stage, agent } = turn;
  const { task, workspace } = context;
  const { say, text, code, list } = format;
  const { dispatch, sources } = task.stages[stage];
  if (!dispatch) return [];
  const none = say("无", "none");
  const { ack, silence } = workspace.roster?.timeouts ?? {};
  const signed = sources.map(
    ({ path, task: source, commit }) => `${code(path)} (${format.task(source)}, ${code(commit)})`,
  );
  const handIn = code(nextCommand(context, { ...turn, action: "work" }));
  return [
    whyAgain(task, stage, format),
    sentBackSentence(task, format),
    bullets([
      say("任务：", "Task: ") + text(dispatch.task, 2000),
      say("输入：", "Inputs: ") + (list(dispatch.inputs) || none),
      missingSentence(context, task, format),
      staleSentence(context, format),
      signed.length > 0 && say("请读已签字的版本：", "Read these as signed: ") + list(signed, (written) => written),
      say("输出：", "Outputs: ") + (list(outputsOf(context, dispatch)) || none),
      say("期望：", "Expected: ") + (text(dispatch.expect, 2000) || none),
      say("签字人：", "Signer: ") + text(dispatch.signer),
      ...pullLines(context, stage, format),
      ack &&
        say(
          `时限：${ack} 内接单；此后每 ${silence} 至少评论或推送一次，直到交稿`,
          `Time: acknowledge within ${ack}, then comment or push at least every ${silence} until you hand in`,
        ),
      turn.action === "ack" && say(`做完后交稿：${handIn}`, `When the work is ready, hand it in: ${handIn}`),
      sameName(agent, dispatch.signer) && lockReminder(context, turn, format),
    ]),
  ];
}

/** Whether a review or a label, which can't say `as`, would be taken for this agent's. */
function needsNoName(context: RenderContext, agent: string, stage: StageName): boolean {
  if (usesCommandLine(context, agent)) return false;
  return !isAsserted(context, agent) || (!isFinal(stage) && infersSpeakers(context));
}

function signerNotes(context: TaskContext, turn: Turn, format: Formatter): Blocks {
  const { stage, agent } = turn;
  const { task, workspace } = context;
  const { say, code, list } = format;
  const { dispatch, attempt } = task.stages[stage];
  const pull = pullOf(task);
  const final = isFinal(stage);
  const files = list(attempt?.handIn?.files.map(([path]) => path) ?? dispatch?.outputs ?? []);
  const commit = attempt?.voided ? undefined : attempt?.handIn?.commit;
  const where = [
    pull && format.pull(pull),
    commit && shortCommit(commit),
    final ? say("全部改动", "the whole change") : files,
  ];
  const checks = final ? (workspace.roster?.requireChecks ?? []) : [];
  const needsToken = needsTokenToSign(context, agent);
  const token = code(`paidan token create ${agent} --repo ${workspace.hub.name}`);
  const canReview = needsNoName(context, agent, stage) && !needsToken && !wrotePull(context, agent);
  const reject = code(commandFor(context, agent, { kind: "reject", reason: format.why }));
  return [
    lapseSentence(attempt, format),
    bullets([
      where.some(Boolean) && say("请看：", "Look at: ") + where.filter(Boolean).join(" · "),
      uncheckedSentence(task, stage, format),
      uncheckedFilesSentence(task, format),
      missingSentence(context, task, format),
      staleSentence(context, format),
      needsToken &&
        say(
          `名册不接受共用账号的签字。还没有令牌的话，请运维者运行 ${token}`,
          `The roster refuses signatures from a shared account. If you have no token, have the operator run ${token}`,
        ),
      checks.length > 0 && say("须先通过的检查：", "Checks that must be green first: ") + list(checks),
      ...(final ? unmetCheckLines(context.pull?.verdict, format) : []),
      canReview && say("批准这个 PR 也算签字。", "An approving review signs too."),
      lockReminder(context, turn, format),
      say(`不通过就打回：${reject}`, `To send it back: ${reject}`),
    ]),
  ];
}

function details(context: TaskContext, turn: Turn, format: Formatter): Blocks {
  const { task } = context;
  const { say } = format;
  switch (turn.action) {
    case "ack":
    case "work":
      return briefing(context, turn, format);
    case "sign":
      return signerNotes(context, turn, format);
    case "lock":
      return [
        needsNoName(context, turn.agent, turn.stage) &&
          say("加上 `@lock` 标签，或者：", "Apply the label `@lock`, or:"),
      ];
    case "dispatch":
      return [
        sentBackSentence(task, format),
        missingSentence(context, task, format),
        say("填好 `<…>` 后发出：", "Fill in each `<…>` and send it:"),
      ];
    case "wait": {
      const waits = stageNames.flatMap((stage) => task.stages[stage].waits);
      return [bullets(waits.slice(0, 10).map((wait) => waitSentence(wait, format)))];
    }
    case "clarify":
      return [
        bullets((task.objections ?? []).slice(0, 10).map((each) => objectionSentence(each, format))),
        standstillSentence(format),
      ];
    case "merge":
      return [bullets(mergeSentences(context, format))];
    case "unstall":
      return [];
  }
}

function nextCommands(context: RenderContext, turn: Turn, format: Formatter): Blocks {
  const stalls = turn.action === "unstall" ? (context.task?.stalls ?? []) : [];
  if (stalls.length === 0) return waysOn(context, turn, format);
  return stalls.flatMap((stall) => {
    const { cause, step, command, afterwards } = stallAdvice(stall, context, format);
    return [format.sentences(cause, step), fenced(command), afterwards && fenced(afterwards)];
  });
}

/** Tells an agent that it is its turn, with all that it needs to act. */
export function renderCall(notice: Extract<Notice, { kind: "call" }>, context: RenderContext): string {
  const format = markdownFormatter(context.workspace);
  const { say } = format;
  const { task } = context;
  const controller = notice.overdue === "controller" ? controllerIn(context) : undefined;
  // The controller may sign and lock in anybody's place, so it is given its own command.
  const turn = controller ? { ...notice.turn, agent: controller.id } : notice.turn;
  const late = format.text(notice.turn.agent);
  const limit = context.workspace.roster?.timeouts.sign ?? "";
  return comment(
    `${wakeWords(agentIn(context, turn.agent))}${say("任务", "Task")} ${format.task(notice.task)}${say("：", ": ")}${turnSentence(turn, format)}`,
    turn.action === "clarify"
      ? task?.objections?.[0]?.overdue &&
          say(
            `已超时：提出异议的一方 ${limit} 内没有答复。`,
            `Overdue: the objection's author has not answered within ${limit}.`,
          )
      : notice.overdue &&
          say(
            `已超时：${late} 没有在 ${limit} 内签字并锁定。`,
            `Overdue: ${late} has not signed and locked within ${limit}.`,
          ),
    ...(task ? details({ ...context, task }, turn, format) : []),
    ...nextCommands(context, turn, format),
  );
}
