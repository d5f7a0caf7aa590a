import type { StageName } from "../../protocol/stages.ts";
import { signerOf } from "../../protocol/turn.ts";
import { commandFor } from "../commands.ts";
import { shortfallsText } from "../failures.ts";
import { reasonWords } from "../reasons.ts";
import { unmetCheckWords } from "../required-checks.ts";
import { joiningLine } from "../stalls.ts";
import { waitSentence } from "../task-facts.ts";
import { shortCommit } from "../text.ts";
import { controllerIn, type Scene, turnIn } from "../view.ts";
import { presentTurn, type Wordings } from "./wording.ts";

function signAt(scene: Scene, stage: StageName, commit: string): string {
  const { task, workspace } = scene;
  const signer = task && workspace.roster && signerOf(task, stage, workspace.roster);
  return commandFor(scene, signer, { kind: "sign", stage, commit });
}

export const taskWordings: Wordings<
  | "no-task"
  | "task-over"
  | "not-started"
  | "wrong-stage"
  | "stale-act"
  | "not-acknowledged"
  | "reason-required"
  | "cannot-reject-forward"
  | "nothing-locked"
  | "no-objection"
> = {
  "no-task": (_, pen) => {
    const line = pen.code(joiningLine(undefined, pen));
    return {
      cause: pen.say("这里没有任务。", "There is no task here."),
      step: pen.say(
        `到任务的 issue 里发命令，或在 PR 正文里加一行 ${line}。新任务由主控派单。`,
        `Post on the task's issue, or add the line ${line} to the pull request's body. A new task starts with the controller's dispatch.`,
      ),
    };
  },
  "task-over": ({ phase }, { say }) => ({
    cause: say(`任务已${phase === "merged" ? "合并" : "取消"}。`, `The task was ${phase}.`),
    step: say("后续工作请主控到新 issue 里派单。", "For more work, ask the controller to dispatch on a new issue."),
  }),
  "not-started": ({ stage }, pen, scene) => {
    const wait = scene.task?.stages[stage].waits[0];
    return {
      cause: pen.say(`${stage} 还没开始。`, `${stage} has not started.`) + (wait ? ` ${waitSentence(wait, pen)}` : ""),
      ...presentTurn(scene, pen),
    };
  },
  "wrong-stage": ({ named, current }, pen, scene) => ({
    cause: pen.say(`当前工序是 ${current}，不是 ${named}。`, `The task is at ${current}, not ${named}.`),
    ...presentTurn(scene, pen),
  }),
  "stale-act": ({ stage }, pen, scene) => ({
    cause: pen.say(
      `这个操作早于 ${stage} 本轮开始，不算数。`,
      `This came before the present attempt at ${stage} began.`,
    ),
    ...presentTurn(scene, pen),
  }),
  "not-acknowledged": ({ stage, owner }, { say, code }, scene) => ({
    cause: say(`${stage} 还没有接单。`, `${stage} has not been acknowledged.`),
    step: say(`等 ${code(owner)} 发出下面的命令后再试。`, `Try again once ${code(owner)} has sent this.`),
    command: commandFor(scene, owner, { kind: "ack" }),
  }),
  "reason-required": (_, { say }) => ({
    cause: say("打回必须写明原因。", "A rejection needs a reason."),
    command: say("/reject <原因>", "/reject <reason>"),
  }),
  "cannot-reject-forward": ({ to, current }, { say }) => ({
    cause: say(`当前工序是 ${current}，不能打回到后面的 ${to}。`, `Work at ${current} can't be sent forward to ${to}.`),
    command: `/reject to=${current.charAt(0)} ${say("<原因>", "<reason>")}`,
  }),
  "no-objection": (_, pen, scene) => ({
    cause: pen.say("没有可撤回的异议。", "There is no objection to withdraw."),
    ...presentTurn(scene, pen),
  }),
  "nothing-locked": (_, pen, scene) => ({
    cause: pen.say("这里没有可解的锁。", "There is no such lock to open here."),
    ...presentTurn(scene, pen),
  }),
};

export const signingWordings: Wordings<
  | "no-pull-request"
  | "output-missing"
  | "gate-broken"
  | "expectation-unmet"
  | "unreadable-output"
  | "too-large"
  | "content-changed"
  | "name-commit"
  | "unknown-commit"
  | "name-stage"
  | "draft-pull-request"
  | "checks-not-green"
  | "block-mismatch"
  | "not-signed"
> = {
  "no-pull-request": (_, pen, { task }) => ({
    cause: pen.say("任务没有打开着的 PR。", "The task has no open pull request."),
    step: pen.say("开一个 PR，正文里写上这一行，再重发命令。", "Open one with this line in its body, then try again."),
    command: joiningLine(task?.number, pen),
  }),
  "output-missing": ({ outputs }, { say, list }) => ({
    cause: say(`PR 里缺少输出：${list(outputs)}。`, `The pull request lacks these outputs: ${list(outputs)}.`),
    step: say("请执行人推送这些文件，再 /sign。", "The owner must push them; then /sign again."),
  }),
  "gate-broken": ({ reasons }, pen, scene) => {
    const described = reasons.slice(0, 10).map((reason) => reasonWords(reason, scene, pen));
    const more = reasons.length - described.length;
    const causes = [
      pen.say("检查不通过。", "The check fails."),
      ...described.map(({ cause }) => cause),
      ...(more > 0 ? [pen.say(`另有 ${more} 项。`, `And ${more} more.`)] : []),
    ];
    const steps = [...new Set(described.map(({ next }) => next)), pen.say("然后重发命令。", "Then try again.")];
    return { cause: causes.join(pen.say("", " ")), step: steps.join(pen.say("", " ")) };
  },
  "expectation-unmet": ({ shortfalls }, pen) => ({
    cause: pen.say(
      `未达期望：${shortfallsText(shortfalls, pen)}。`,
      `Expectations not met: ${shortfallsText(shortfalls, pen)}.`,
    ),
    step: pen.say("请执行人修改并推送，再 /sign。", "The owner must mend it and push; then /sign again."),
  }),
  "unreadable-output": ({ path, cause }, { say, code }) => {
    const file = code(path);
    const [what, remedy] = {
      encoding: [
        say("的编码不是 UTF-8", "is in an encoding other than UTF-8"),
        say("把它存为 UTF-8", "save it as UTF-8"),
      ],
      "lfs-pointer": [
        say("是 Git LFS 指针，不是正文", "is a Git LFS pointer, not the text"),
        say("让它不再走 Git LFS，直接提交正文", "take it out of Git LFS and commit the text itself"),
      ],
      link: [say("是符号链接", "is a symbolic link"), say("把它换成真正的文件", "replace it with the file itself")],
      submodule: [say("是子模块", "is a submodule"), say("把它换成真正的文件", "replace it with the file itself")],
    }[cause];
    return {
      cause: say(
        `${file} ${what}，无法按期望和禁用词检查。`,
        `${file} ${what}, so it can't be checked against the expectations and forbidden words.`,
      ),
      step: say(`请执行人${remedy}，推送后再试。`, `The owner must ${remedy}, and push; then try again.`),
    };
  },
  "too-large": ({ limitBytes }, { say }) => {
    const limit = `${Math.round(limitBytes / 2 ** 20)} MiB`;
    return {
      cause: say(`本工序的文本超过 ${limit}，无法检查。`, `The stage's text is over ${limit}, too much to measure.`),
      step: say("请主控把输出拆成几个任务。", "Ask the controller to split the outputs over several tasks."),
    };
  },
  "content-changed": ({ stage, head }, { say }, scene) => ({
    cause: say(`${stage} 的内容后来又改过。`, `The content of ${stage} has changed since.`),
    step: say(`看过 ${shortCommit(head)} 后，写明提交再签。`, `Look at ${shortCommit(head)}, then sign it by name.`),
    command: signAt(scene, stage, head),
  }),
  "name-commit": ({ stage, head }, { say }, scene) => ({
    cause: say(
      "这次签字是事后补读到的，无法确定它针对哪份内容。",
      "This signature was read late, and it is not certain what content it was for.",
    ),
    step: say(`看过 ${shortCommit(head)} 后，写明提交再签。`, `Look at ${shortCommit(head)}, then sign it by name.`),
    command: signAt(scene, stage, head),
  }),
  "unknown-commit": ({ commit, head }, { say, code }, scene) => ({
    cause: say(`这个 PR 里找不到提交 ${code(commit)}。`, `${code(commit)} is not a commit of this pull request.`),
    step: say(
      `最新的提交是 ${shortCommit(head)}，看过再签。`,
      `Its head is ${shortCommit(head)}: look at that, then sign.`,
    ),
    command: commandFor(scene, turnIn(scene)?.agent, { kind: "sign", stage: scene.task?.current, commit: head }),
  }),
  "name-stage": (_, { say }, scene) => ({
    cause: say(
      "最终签字须写明 D，以免与前一道工序混淆。",
      "The final signature must name D, so that it can't be mistaken for an earlier stage's.",
    ),
    command: commandFor(scene, controllerIn(scene)?.id, { kind: "sign", stage: "D-sign" }),
  }),
  "draft-pull-request": (_, { say }, scene) => ({
    cause: say("PR 还是草稿，不能最终签字。", "D can't be signed on a draft."),
    step: say("先把它标为 Ready for review，再签字。", "Mark it ready for review, then sign."),
    command: commandFor(scene, controllerIn(scene)?.id, { kind: "sign", stage: "D-sign" }),
  }),
  "checks-not-green": ({ checks, unmet }, pen, scene) => {
    const { say, list } = pen;
    // An outcome that an earlier version stored has only the names.
    const described = (unmet ?? []).slice(0, 10).map((check) => unmetCheckWords(check, pen));
    const opening = say(`这些检查还没通过：${list(checks)}。`, `These checks are not green: ${list(checks)}.`);
    return {
      cause: [opening, ...described.map(({ cause }) => cause)].join(say("", " ")),
      step: [...described.map(({ next }) => next), say("通过后再签字。", "Sign once they are green.")].join(
        say("", " "),
      ),
      command: commandFor(scene, controllerIn(scene)?.id, { kind: "sign", stage: "D-sign" }),
    };
  },
  "block-mismatch": ({ field, expected }, { say, code }) => ({
    cause: say(
      `工序块的 ${code(field)} 与派单或内容不符。`,
      `The block's ${code(field)} disagrees with the dispatch or the content.`,
    ),
    step: say(
      `改成 ${code(expected)}，再重发整个工序块。`,
      `Make it ${code(expected)} and post the whole block again.`,
    ),
  }),
  "not-signed": ({ stage }, pen, scene) => {
    const cause = pen.say(
      `${stage} 现在的内容还没有交稿或签字，不能锁定。`,
      `${stage} can't be locked: its present content is neither handed in nor signed.`,
    );
    // A hand-in that a push has overtaken leaves the turn with the signer, whose bare /sign would be refused.
    const action = turnIn(scene)?.action;
    if (action !== "sign" && action !== "lock") return { cause, ...presentTurn(scene, pen) };
    const step = pen.say("请签字人先签字，再锁定。", "The signer must sign it first.");
    return { cause, step, command: signAt(scene, stage, scene.pull?.head ?? "<commit>") };
  },
};
