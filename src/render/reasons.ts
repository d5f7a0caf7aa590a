import type { Reason, Verdict } from "../protocol/gate/verdict.ts";
import { rosterPath } from "../protocol/identity/roster.ts";
import type { RosterFault } from "../protocol/identity/roster-faults.ts";
import type { Request } from "../protocol/model/requests.ts";
import { bullets, shortCommit } from "../text/markdown.ts";
import { commandFor } from "./commands.ts";
import { controllerIn, type Explanation, type RenderContext } from "./context.ts";
import { type Formatter, textFormatter } from "./formatter.ts";
import { unmetCheckWords } from "./required-checks.ts";
import { joiningLine } from "./stalls.ts";

export function faultSentence({ line, cause, causeZh = cause }: RosterFault, { say, text, code }: Formatter): string {
  return say(
    `名册 ${code(rosterPath)} 第 ${line} 行有错：${text(causeZh)}。`,
    `The roster ${code(rosterPath)} is broken at line ${line}: ${text(cause)}.`,
  );
}

function verdictIn(context: RenderContext): Verdict | undefined {
  return context.verdict ?? context.pull?.verdict;
}

/** The task that a pull request with none seems to be for: the one that has reserved its files. */
export function likelyTask(context: RenderContext): number | undefined {
  const reasons = verdictIn(context)?.reasons ?? [];
  const [only, another] = new Set(
    reasons.flatMap((each) => (each.code === "held-by-task" && each.hold === "reserved" ? [each.holder] : [])),
  );
  return another === undefined ? only : undefined;
}

/** The controller's command, as it would be given on the pull request that is being judged. */
function controllerCommand(context: RenderContext, request: Request): string {
  const verdict = verdictIn(context);
  return commandFor({ ...context, thread: verdict?.pull ?? context.thread }, controllerIn(context)?.id, request);
}

function heldStep(
  { holder, hold }: Extract<Reason, { code: "held-by-task" }>,
  context: RenderContext,
  format: Formatter,
): string {
  const { say, code } = format;
  const verdict = verdictIn(context);
  const hasNoTask = verdict !== undefined && verdict.task === undefined;
  const way = code(
    controllerCommand(context, hold === "locked" || hasNoTask ? { kind: "unlock" } : { kind: "cancel", task: holder }),
  );
  const mayJoin = hasNoTask && !verdict.reasons.some((other) => other.code === "no-task" && other.named === holder);
  if (!mayJoin)
    return say(`撤销对它的改动，或请主控在这里 ${way}。`, `Undo the change, or ask the controller to ${way} here.`);
  const line = code(joiningLine(holder, format));
  return say(
    `如果这是那个任务的工作，在正文里加一行 ${line}；否则撤销对它的改动，或请主控在这里 ${way}。`,
    `If this is that task's work, add the line ${line} to the body. If not, undo the change, or ask the controller to ${way} here.`,
  );
}

export function reasonWords(reason: Reason, context: RenderContext, format: Formatter): Explanation {
  const { say, code } = format;
  const path = "path" in reason ? code(reason.path) : "";
  // A review can't say `as`, and needs a login.
  const signature = controllerCommand(context, { kind: "sign" });
  const how =
    signature === "/sign" ? "" : say(`（主控用 ${code(signature)}）`, ` (the controller with ${code(signature)})`);
  const approve =
    say("请主控或维护者批准这个 PR", "have the controller or a maintainer approve this pull request") + how;
  switch (reason.code) {
    case "locked-file-changed": {
      const unlock = code(controllerCommand(context, { kind: "unlock", stage: reason.stage }));
      return {
        cause: say(`${path} 与 ${reason.stage} 锁定的内容不同。`, `${path} differs from what ${reason.stage} locked.`),
        next: say(`把文件改回去，或请主控 ${unlock}。`, `Put the file back, or ask the controller to ${unlock}.`),
      };
    }
    case "held-by-task": {
      const holder = format.task(reason.holder);
      const locked = reason.hold === "locked";
      return {
        cause: say(
          `${path} 已被任务 ${holder} ${locked ? "锁定" : "预留"}。`,
          `${path} is ${reason.hold} by task ${holder}.`,
        ),
        next: heldStep(reason, context, format),
      };
    }
    case "outside-outputs":
      return {
        cause: say(`${path} 不在已开始工序的输出里。`, `${path} is not an output of any stage that has started.`),
        next: say(
          "撤销对它的改动，或请主控重新派单，把它列入输出。",
          "Undo the change, or ask the controller for a new dispatch that lists it as an output.",
        ),
      };
    case "protected-file":
      return {
        cause: say(`${path} 是名册或账本，受保护。`, `${path} is protected: it is the roster or the ledger.`),
        next: context.task
          ? say("把这处改动移到一个不属于任务的 PR。", "Move this change to a pull request that has no task.")
          : say(`撤销对它的改动，或${approve}。`, `Undo the change, or ${approve}.`),
      };
    case "secret-in-commit": {
      const commit = shortCommit(reason.commit);
      return {
        cause: say(`提交 ${commit} 的说明里有密钥。`, `The message of commit ${commit} holds a secret.`),
        next: say("吊销该密钥，改写提交说明，再强制推送。", "Revoke the secret, reword the commit and force-push."),
      };
    }
    case "roster-broken":
      return {
        cause: faultSentence(reason.fault, format),
        next: reason.proposed
          ? say("在这个 PR 里改正那一行。", "Mend that line in this pull request.")
          : say("请主控在默认分支上修好名册。", "Ask the controller to mend the roster on the default branch."),
      };
    case "facts-unreadable":
      return {
        cause: say("无法从 GitHub 完整读出这次改动。", "The change could not be read whole from GitHub."),
        next: say("再推送一次；改动很大时请拆小。", "Push again; if the change is very large, split it."),
      };
    case "unlinked-repository": {
      const [key, pointer] = [code("repositories"), code(`hub: ${context.workspace.hub.name}`)];
      return {
        cause: say("这个仓库已不再与中枢仓库互相关联。", "This repository is no longer linked to the hub."),
        next: say(
          `把它列入名册的 ${key}，并在它的 ${code(rosterPath)} 里写 ${pointer}。`,
          `List it under ${key} in the roster, and put ${pointer} in its ${code(rosterPath)}.`,
        ),
      };
    }
    case "no-task": {
      const line = code(joiningLine(likelyTask(context), format));
      if (reason.named === undefined) {
        return {
          cause: say("这个 PR 没有关联任务。", "This pull request belongs to no task."),
          next: say(`在正文里加一行 ${line}，或${approve}。`, `Add the line ${line} to its body, or ${approve}.`),
        };
      }
      const named = format.task(reason.named);
      return {
        cause: say(
          `这个 PR 写了任务 ${named}，但不能加入它。`,
          `This pull request names task ${named} but can't join it.`,
        ),
        next: say(
          "核对任务号和仓库，或请主控把该任务派给作者。",
          "Check the task's number and repository, or ask the controller to dispatch the task to the author.",
        ),
      };
    }
    case "outsider":
      return {
        cause: say("作者不在名册里，PR 也没有任务。", "The author is not on the roster, and there is no task."),
        next: say(`${approve}。`, `Ask the controller or a maintainer to approve this pull request${how}.`),
      };
    case "superseded": {
      const task = format.task(reason.task);
      const repo = context.task?.repo ?? context.pull?.repo;
      const by = reason.by === undefined ? undefined : format.pull({ repo: repo ?? Number.NaN, number: reason.by });
      return {
        cause: say(
          `任务 ${task} 已改用${by ? ` ${by}` : "别的 PR"}。`,
          `Task ${task} has moved to ${by ?? "another pull request"}.`,
        ),
        next: say("关闭这个 PR。", "Close this pull request."),
      };
    }
    case "stacked": {
      const onto = format.pull({ repo: context.task?.repo ?? context.pull?.repo ?? Number.NaN, number: reason.onto });
      return {
        cause: say(
          `这个 PR 叠在任务 ${format.task(reason.task)} 自己的 PR ${onto} 上，不会单独通过。`,
          `This pull request is stacked on ${onto}, that of task ${format.task(reason.task)}, and never passes by itself.`,
        ),
        next: say(
          `把它合并进 ${onto} 的分支，再到那里交稿。`,
          `Merge it into the branch of ${onto}, and hand in there.`,
        ),
      };
    }
    case "check-not-green":
      return unmetCheckWords(reason, format);
    case "task-cancelled":
      return {
        cause: say(`任务 ${format.task(reason.task)} 已取消。`, `Task ${format.task(reason.task)} was cancelled.`),
        next: say("关闭这个 PR；要继续，请主控另开任务。", "Close this pull request; to go on, ask for a new task."),
      };
  }
}

/** Plain text, which may hold paths and other words of the user's. */
export function describeReason(reason: Reason, context: RenderContext): Explanation {
  return reasonWords(reason, context, textFormatter(context.workspace));
}

export function reasonList(reasons: Reason[], context: RenderContext, format: Formatter, most = 10): string {
  const shown = reasons.slice(0, most).map((reason) => reasonWords(reason, context, format));
  return bullets([
    ...shown.map(({ cause, next }) => format.sentences(cause, next)),
    format.more(reasons.length - most),
  ]);
}
