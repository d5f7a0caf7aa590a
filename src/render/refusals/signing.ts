import { finalStage, isFinal, lastWritingStage, type StageName } from "../../protocol/model/stages.ts";
import { ownerOf } from "../../protocol/model/task.ts";
import { signerOf } from "../../protocol/model/turn.ts";
import { shortCommit } from "../../text/markdown.ts";
import { commandFor } from "../commands.ts";
import { controllerIn, type RenderContext, turnIn } from "../context.ts";
import { shortfallsText } from "../failures.ts";
import type { Formatter } from "../formatter.ts";
import { reasonWords } from "../reasons.ts";
import { unmetCheckWords } from "../required-checks.ts";
import { joiningLine } from "../stalls.ts";
import { presentSignature, presentTurn, sentAgain, type Wordings } from "./wording.ts";

function signerIn({ task, workspace: { roster } }: RenderContext, stage: StageName): string | undefined {
  return task && roster && signerOf(task, stage, roster);
}

/** For whoever has just tried to sign, which may be a deputy in the signer's place. */
function signAt(context: RenderContext, stage: StageName | undefined, commit: string): string {
  const signer = context.speaker ?? (stage && signerIn(context, stage));
  return commandFor(context, signer, { kind: "sign", stage, commit });
}

function signFinal(context: RenderContext): string {
  return commandFor(context, controllerIn(context)?.id, { kind: "sign", stage: finalStage });
}

/** The content must change: its owner hands it in again or, at D where all is locked, the controller sends it back. */
function afterMending(
  context: RenderContext,
  { say, why: reason }: Formatter,
  remedy: string,
): { step: string; command: string } {
  const { task } = context;
  if (isFinal(task?.current)) {
    return {
      step: say(`打回去，让执行人${remedy}。`, `Send it back, so that its owner can ${remedy}.`),
      command: commandFor(context, controllerIn(context)?.id, { kind: "reject", to: lastWritingStage, reason }),
    };
  }
  return {
    step: say(`请执行人${remedy}，推送后再交稿。`, `The owner must ${remedy}, push, and hand in again.`),
    command: commandFor(context, task && ownerOf(task, task.current), { kind: "sign" }),
  };
}

export const signingWordings = {
  "no-pull-request": (_, format, { task }) => ({
    cause: format.say("任务没有打开着的 PR。", "The task has no open pull request."),
    step: format.say(
      "开一个 PR，正文里写上这一行，再重发命令。",
      "Open one with this line in its body, then try again.",
    ),
    command: joiningLine(task?.number, format),
  }),
  "output-missing": ({ outputs }, format, context) => ({
    cause: format.say(
      `PR 里缺少输出：${format.list(outputs)}。`,
      `The pull request lacks these outputs: ${format.list(outputs)}.`,
    ),
    ...afterMending(context, format, format.say("补上这些文件", "add them")),
  }),
  "gate-broken": ({ reasons }, format, context) => {
    const described = reasons.slice(0, 10).map((reason) => reasonWords(reason, context, format));
    const { say, sentences } = format;
    const causes = [...described.map(({ cause }) => cause), format.more(reasons.length - described.length)];
    // The mending makes a new commit, so the one that was named is left out.
    const again = sentAgain(context, (request) =>
      request.kind === "sign" || request.kind === "stage-block"
        ? { ...presentSignature(context), as: request.as }
        : request,
    );
    const isElsewhere = reasons.some(({ code }) => code === "superseded" || code === "stacked");
    return {
      cause: sentences(say("检查不通过。", "The check fails."), ...causes),
      step: sentences(...new Set(described.map(({ next }) => next)), say("然后重发命令。", "Then try again.")),
      command: isElsewhere ? undefined : again,
    };
  },
  "expectation-unmet": ({ shortfalls }, format, context) => ({
    cause: format.say(
      `未达期望：${shortfallsText(shortfalls, format)}。`,
      `Expectations not met: ${shortfallsText(shortfalls, format)}.`,
    ),
    ...afterMending(context, format, format.say("修改", "mend it")),
  }),
  "unreadable-output": ({ path, cause }, format, context) => {
    const { say, code } = format;
    const file = code(path);
    const [what, remedy] = (
      {
        encoding: [
          say("的编码不是 UTF-8，或含有 NUL 字节", "is in an encoding other than UTF-8, or holds NUL bytes"),
          say("把它存为 UTF-8", "save it as UTF-8"),
        ],
        "lfs-pointer": [
          say("是 Git LFS 指针，不是正文", "is a Git LFS pointer, not the text"),
          say("让它不再走 Git LFS，直接提交正文", "take it out of Git LFS and commit the text itself"),
        ],
        link: [say("是符号链接", "is a symbolic link"), say("把它换成真正的文件", "replace it with the file itself")],
        submodule: [say("是子模块", "is a submodule"), say("把它换成真正的文件", "replace it with the file itself")],
      } as const
    )[cause];
    return {
      cause: say(
        `${file} ${what}，无法按期望和禁用词检查。`,
        `${file} ${what}, so it can't be checked against the expectations and forbidden words.`,
      ),
      ...afterMending(context, format, remedy),
    };
  },
  "too-large": ({ limitBytes, limitFiles }, { say, code }) => {
    if (limitFiles !== undefined) {
      return {
        cause: say(
          `本工序的文件超过 ${limitFiles} 个，无法逐个检查。`,
          `The stage has over ${limitFiles} files, too many to check.`,
        ),
        step: say(
          `请主控缩小输出重新派单，或拆成几个任务；工序块里的 sha256 要用 ${code("path=")} 指明文件。`,
          `Ask the controller to dispatch narrower outputs, or to split the task. For a stage block's sha256, name the file with ${code("path=")}.`,
        ),
      };
    }
    const limit = `${Math.round(limitBytes / 2 ** 20)} MiB`;
    return {
      cause: say(`本工序的文本超过 ${limit}，无法检查。`, `The stage's text is over ${limit}, too much to measure.`),
      step: say("请主控把输出拆成几个任务。", "Ask the controller to split the outputs over several tasks."),
    };
  },
  "content-changed": ({ stage, head }, { say }, context) => ({
    cause: say(`${stage} 的内容后来又改过。`, `The content of ${stage} has changed since.`),
    step: say(`看过 ${shortCommit(head)} 后，写明提交再签。`, `Look at ${shortCommit(head)}, then sign it by name.`),
    command: signAt(context, stage, head),
  }),
  "name-commit": ({ stage, head }, { say }, context) => ({
    cause: say(
      "这次签字是事后补读到的，无法确定它针对哪份内容。",
      "This signature was read late, and it is not certain what content it was for.",
    ),
    step: say(`看过 ${shortCommit(head)} 后，写明提交再签。`, `Look at ${shortCommit(head)}, then sign it by name.`),
    command: signAt(context, stage, head),
  }),
  "unknown-commit": ({ commit, head }, { say, code }, context) => ({
    cause: say(`这个 PR 里找不到提交 ${code(commit)}。`, `${code(commit)} is not a commit of this pull request.`),
    step: say(
      `最新的提交是 ${shortCommit(head)}，看过再签。`,
      `Its head is ${shortCommit(head)}: look at that, then sign.`,
    ),
    command: signAt(context, context.task?.current, head),
  }),
  "name-stage": (_, { say }, context) => ({
    cause: say(
      "最终签字须写明 D，以免与前一道工序混淆。",
      "The final signature must name D, so that it can't be mistaken for an earlier stage's.",
    ),
    command: signFinal(context),
  }),
  "draft-pull-request": (_, { say }, context) => ({
    cause: say("PR 还是草稿，不能最终签字。", "D can't be signed on a draft."),
    step: say("先把它标为 Ready for review，再签字。", "Mark it ready for review, then sign."),
    command: signFinal(context),
  }),
  "signer-pushed": ({ agent, unknown }, { say, code }, context) => ({
    cause: unknown
      ? say(
          "GitHub 没有显示这个 PR 是谁推送的，而执行人还没有就现在的内容交稿。",
          "GitHub does not show who pushed to the pull request, and the owner has not handed this content in.",
        )
      : say(
          `${code(agent)} 自己往这个 PR 推送过，而执行人还没有就现在的内容交稿。`,
          `${code(agent)} has pushed to the pull request itself, and the owner has not handed this content in.`,
        ),
    step: say("请执行人看过后交稿，然后再签字。", "The owner must read it and hand it in. Then sign."),
    command: commandFor(context, context.task && ownerOf(context.task, context.task.current), { kind: "sign" }),
  }),
  "checks-not-green": ({ checks, unmet }, format, context) => {
    const { say, list, sentences } = format;
    // An outcome that an earlier version stored has only the names.
    const described = (unmet ?? []).slice(0, 10).map((check) => unmetCheckWords(check, format));
    const opening = say(`这些检查还没通过：${list(checks)}。`, `These checks are not green: ${list(checks)}.`);
    return {
      cause: sentences(opening, ...described.map(({ cause }) => cause)),
      step: sentences(...described.map(({ next }) => next), say("通过后再签字。", "Sign once they are green.")),
      command: signFinal(context),
    };
  },
  "block-mismatch": ({ field, expected }, { say, code }, context) => ({
    cause: say(
      `工序块的 ${code(field)} 与派单或内容不符。`,
      `The block's ${code(field)} disagrees with the dispatch or the content.`,
    ),
    step: say(
      `改成 ${code(expected)}，再重发整个工序块；或者直接交稿：`,
      `Make it ${code(expected)} and post the whole block again, or simply hand in:`,
    ),
    command: commandFor(context, context.speaker, presentSignature(context)),
  }),
  "not-signed": ({ stage }, format, context) => {
    const { say, code } = format;
    const { signature, handIn } = context.task?.stages[stage].attempt ?? {};
    const lock = commandFor(context, context.speaker ?? signature?.by.agent, { kind: "lock", stage });
    if (signature) {
      return {
        cause: say(
          `这次锁定不晚于 ${stage} 的签字，可能指的是前一道工序。`,
          `This lock came no later than the signature of ${stage}, so it may have meant the stage before.`,
        ),
        step: say("写明工序再锁。", "Name the stage."),
        command: lock,
      };
    }
    const cause =
      handIn && handIn.commit === context.pull?.head
        ? say(
            `这次锁定不晚于 ${stage} 的交稿，可能指的是前一道工序。`,
            `This lock came no later than the hand-in of ${stage}, so it may have meant the stage before.`,
          )
        : say(
            `${stage} 现在的内容还没有交稿或签字，不能锁定。`,
            `${stage} can't be locked: its present content is neither handed in nor signed.`,
          );
    if (turnIn(context)?.action !== "sign") return { cause, ...presentTurn(context, format) };
    // A hand-in that a push has overtaken leaves the turn with the signer, whose bare /sign would be refused.
    const commit = context.pull?.head ?? handIn?.commit ?? "<commit>";
    return {
      cause,
      step: say(`请签字人先签字，再 ${code(lock)}。`, `The signer must sign it first; then ${code(lock)}.`),
      command: commandFor(context, signerIn(context, stage), { kind: "sign", stage, commit }),
    };
  },
} satisfies Partial<Wordings>;
