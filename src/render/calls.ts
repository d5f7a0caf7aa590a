import type { Notice } from "../protocol/notices.ts";
import { type StageName, stageNames } from "../protocol/stages.ts";
import { pullOf, type Task } from "../protocol/task.ts";
import type { Turn } from "../protocol/turn.ts";
import { commandFor, infersSpeakers, isAsserted, usesCommandLine } from "./commands.ts";
import { needsTokenToSign, turnSentence, waysOn, wrotePull } from "./next.ts";
import { objectionSentence, standstillSentence } from "./objections.ts";
import { markdownPen, type Pen } from "./pen.ts";
import { unmetCheckLines } from "./required-checks.ts";
import { joiningLine, stallAdvice } from "./stalls.ts";
import {
  lapseSentence,
  missingSentence,
  setbackSentence,
  uncheckedFilesSentence,
  uncheckedSentence,
  waitSentence,
} from "./task-facts.ts";
import { outputsOf } from "./template.ts";
import { bullets, comment, fenced, mention, shortCommit } from "./text.ts";
import { agentIn, controllerIn, type Scene } from "./view.ts";

type TaskScene = Scene & { task: Task };
type Blocks = (string | false | undefined)[];

function whyAgain(task: Task, stage: StageName, pen: Pen): string | undefined {
  const attempt = task.stages[stage].attempt;
  if (attempt?.reason === "retry") {
    return pen.say("上一次超时没有回应，这是重新派单。", "The last call went unanswered, so this is a retry.");
  }
  if (attempt?.reason === "backup") {
    const silent = pen.list(attempt.replaced);
    return pen.say(`${silent} 没有回应，由你作为备用接手。`, `You take over as the backup: ${silent} stayed silent.`);
  }
  return undefined;
}

function briefing(scene: TaskScene, stage: StageName, pen: Pen): Blocks {
  const { task, workspace } = scene;
  const { say, text, code, list } = pen;
  const { dispatch, sources } = task.stages[stage];
  if (!dispatch) return [];
  const none = say("无", "none");
  const { ack, silence } = workspace.roster?.timeouts ?? {};
  const signed = sources.map(
    ({ path, task: source, commit }) => `${code(path)} (${pen.task(source)}, ${code(commit)})`,
  );
  const line = code(joiningLine(task.number, pen));
  const pull = pullOf(task);
  return [
    whyAgain(task, stage, pen),
    setbackSentence(task, pen),
    bullets([
      say("任务：", "Task: ") + text(dispatch.task, 2000),
      say("输入：", "Inputs: ") + (list(dispatch.inputs) || none),
      missingSentence(scene, task, pen),
      signed.length > 0 && say("请读已签字的版本：", "Read these as signed: ") + list(signed, (written) => written),
      say("输出：", "Outputs: ") + (list(outputsOf(scene, dispatch)) || none),
      say("期望：", "Expected: ") + (text(dispatch.expect, 2000) || none),
      say("签字人：", "Signer: ") + text(dispatch.signer),
      pull && say(`现有 PR：${pen.pull(pull)}`, `Pull request so far: ${pen.pull(pull)}`),
      say(`PR 正文里要有一行 ${line}`, `The pull request's body needs the line ${line}`),
      ack &&
        say(
          `时限：${ack} 内接单；此后每 ${silence} 至少评论或推送一次，直到交稿`,
          `Time: acknowledge within ${ack}, then comment or push at least every ${silence} until you hand in`,
        ),
    ]),
  ];
}

/** Whether a review or a label, which can't say `as`, would be taken for this agent's. */
function needsNoName(scene: Scene, agent: string, stage: StageName): boolean {
  if (usesCommandLine(scene, agent)) return false;
  return !isAsserted(scene, agent) || (stage !== "D-sign" && infersSpeakers(scene));
}

function signerNotes(scene: TaskScene, { stage, agent }: Turn, pen: Pen): Blocks {
  const { task, workspace } = scene;
  const { say, code, list } = pen;
  const { dispatch, attempt } = task.stages[stage];
  const pull = pullOf(task);
  const final = stage === "D-sign";
  const files = list(attempt?.handIn?.files.map(([path]) => path) ?? dispatch?.outputs ?? []);
  const commit = attempt?.voided ? undefined : attempt?.handIn?.commit;
  const where = [
    pull && pen.pull(pull),
    commit && shortCommit(commit),
    final ? say("全部改动", "the whole change") : files,
  ];
  const checks = final ? (workspace.roster?.requireChecks ?? []) : [];
  const needsToken = needsTokenToSign(scene, agent);
  const token = code(`paidan token create ${agent} --repo ${workspace.hub.name}`);
  const canReview = needsNoName(scene, agent, stage) && !needsToken && !wrotePull(scene, agent);
  const reject = code(commandFor(scene, agent, { kind: "reject", reason: say("<原因>", "<why>") }));
  return [
    lapseSentence(attempt, pen),
    bullets([
      where.some(Boolean) && say("请看：", "Look at: ") + where.filter(Boolean).join(" · "),
      uncheckedSentence(task, stage, pen),
      uncheckedFilesSentence(task, pen),
      missingSentence(scene, task, pen),
      needsToken &&
        say(
          `名册不接受共用账号的签字。还没有令牌的话，请运维者运行 ${token}`,
          `The roster refuses signatures from a shared account. If you have no token, have the operator run ${token}`,
        ),
      checks.length > 0 && say("须先通过的检查：", "Checks that must be green first: ") + list(checks),
      ...(final ? unmetCheckLines(scene.pull?.verdict, pen) : []),
      canReview && say("批准这个 PR 也算签字。", "An approving review signs too."),
      say(`不通过就打回：${reject}`, `To send it back: ${reject}`),
    ]),
  ];
}

function details(scene: TaskScene, turn: Turn, pen: Pen): Blocks {
  const { task } = scene;
  const { say } = pen;
  switch (turn.action) {
    case "ack":
    case "work":
      return briefing(scene, turn.stage, pen);
    case "sign":
      return signerNotes(scene, turn, pen);
    case "lock":
      return [
        needsNoName(scene, turn.agent, turn.stage) && say("加上 `@lock` 标签，或者：", "Apply the label `@lock`, or:"),
      ];
    case "dispatch":
      return [
        setbackSentence(task, pen),
        missingSentence(scene, task, pen),
        say("填好 `<…>` 后发出：", "Fill in each `<…>` and send it:"),
      ];
    case "wait": {
      const waits = stageNames.flatMap((stage) => task.stages[stage].waits);
      return [bullets(waits.slice(0, 10).map((wait) => waitSentence(wait, pen)))];
    }
    case "clarify":
      return [
        bullets((task.objections ?? []).slice(0, 10).map((each) => objectionSentence(each, pen))),
        standstillSentence(pen),
      ];
    case "merge":
    case "unstall":
      return [];
  }
}

function waysOut(scene: TaskScene, pen: Pen): Blocks {
  return scene.task.stalls.flatMap((stall) => {
    const { cause, step, command, afterwards } = stallAdvice(stall, scene, pen);
    return [pen.say(cause + step, `${cause} ${step}`), fenced(command), afterwards && fenced(afterwards)];
  });
}

function commandsFor(scene: Scene, turn: Turn, pen: Pen): Blocks {
  const { task } = scene;
  if (turn.action === "unstall" && task?.stalls.length) return waysOut({ ...scene, task }, pen);
  return waysOn(scene, turn, pen);
}

/** Tells an agent that it is its turn, with all that it needs to act. */
export function renderCall(notice: Extract<Notice, { kind: "call" }>, scene: Scene): string {
  const pen = markdownPen(scene.workspace);
  const { say } = pen;
  const { task } = scene;
  const controller = notice.overdue === "controller" ? controllerIn(scene) : undefined;
  // The controller may sign and lock in anybody's place, so it is given its own command.
  const turn = controller ? { ...notice.turn, agent: controller.id } : notice.turn;
  const late = pen.text(notice.turn.agent);
  const limit = scene.workspace.roster?.timeouts.sign ?? "";
  return comment(
    `${mention(agentIn(scene, turn.agent)?.login)}${say("任务", "Task")} ${pen.task(notice.task)}${say("：", ": ")}${turnSentence(turn, pen)}`,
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
    ...(task ? details({ ...scene, task }, turn, pen) : []),
    ...commandsFor(scene, turn, pen),
  );
}
