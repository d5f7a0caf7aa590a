import { type Capacity, commandTable } from "../protocol/commands/table.ts";
import type { Language } from "../protocol/identity/roster.ts";
import type { Notice } from "../protocol/model/notices.ts";
import type { Request } from "../protocol/model/requests.ts";
import type { Failure } from "../protocol/model/values.ts";
import { clipBytes, code, comment, fenced, plain, sayIn, table } from "../text/markdown.ts";
import { renderCard } from "./card.ts";
import { commandFor, requestText } from "./commands.ts";
import { controllerIn, type RenderContext, turnIn } from "./context.ts";
import { blankDispatch, dispatchTemplate } from "./dispatch-template.ts";
import { failureWords } from "./failures.ts";
import { type Formatter, markdownFormatter } from "./formatter.ts";
import { turnSentence, waysOn } from "./next-step.ts";
import { faultSentence, reasonList } from "./reasons.ts";
import { cancelCommand, joiningLine } from "./stalls.ts";
import { actorText } from "./task-sentences.ts";
import { wakeWords } from "./wake-words.ts";

export { renderCall } from "./calls.ts";

/** What the controller can do about a failure; undefined where the task's present turn is the answer. */
function controllerStep({ kind, cause, pull }: Failure, context: RenderContext, format: Formatter): string | undefined {
  const { say } = format;
  const controller = controllerIn(context)?.id;
  const reason = say("<原因>", "<why>");
  switch (cause.code) {
    case "overlap": {
      const cancel = code(commandFor(context, controller, { kind: "cancel", task: cause.holder, reason }));
      return say(
        `换一个输出重新派单，或等任务 ${format.task(cause.holder)} 完成，或取消它：${cancel}`,
        `Dispatch with other outputs, wait for task ${format.task(cause.holder)}, or cancel it: ${cancel}`,
      );
    }
    case "locked-change": {
      const unlock = code(
        commandFor({ ...context, thread: pull ?? context.thread }, controller, { kind: "unlock", reason }),
      );
      return say(
        `让作者把文件改回去；确实要改，就在那个 PR 上解锁：${unlock}`,
        `Have the author put the files back or, if the change is wanted, unlock on that pull request: ${unlock}`,
      );
    }
    case "secret-in-commit":
      return say(
        "吊销该密钥，让作者改写提交说明并强制推送。",
        "Revoke the secret, and have the author reword the commit and force-push.",
      );
    case "unpassed-merge":
    case "direct-push":
      return say(
        "检查这次改动，不该进来就 revert；再在分支规则里把 `paidan` 设为必需检查。",
        "Review the change and revert it if it is unwanted; then require the `paidan` check in the branch's rules.",
      );
    default:
      return kind === "credential"
        ? say(
            "用你自己的凭证完成受阻的那一步。不要把凭证贴到这里。",
            "Do the blocked step under your own credential. Never post a credential here.",
          )
        : undefined;
  }
}

export function renderAlert({ failure }: Extract<Notice, { kind: "alert" }>, context: RenderContext): string {
  const format = markdownFormatter(context.workspace);
  const { say } = format;
  const controller = controllerIn(context);
  const { reason, remedy } = failureWords(failure, format);
  const step = controllerStep(failure, context, format);
  const turn = step === undefined ? turnIn(context) : undefined;
  const next =
    step ?? (turn ? turnSentence(turn, format) : say("确认这是否符合预期。", "Check that this was intended."));
  const [to, agent] = [format.text(controller?.id ?? ""), format.text(failure.agent)];
  const pull = failure.pull && failure.task !== undefined ? ` (PR ${format.pull(failure.pull)})` : "";
  return comment(
    wakeWords(controller) + say(`请 ${to} 留意，涉及 ${agent}${pull}。`, `For ${to}, about ${agent}${pull}.`),
    `${reason} → ${remedy}`,
    say("**下一步**：", "**Next:** ") + next,
    ...(turn ? waysOn(context, turn, format) : []),
  );
}

export function renderOutOfReach(repository: string, context: RenderContext): string {
  const format = markdownFormatter(context.workspace);
  const { say, code } = format;
  return comment(
    wakeWords(controllerIn(context)) +
      say(
        `本任务无法继续：${code(repository)} 已归档，或 App 已无法访问它。`,
        `This task can't move: ${code(repository)} is archived, or the App can no longer reach it.`,
      ),
    say(
      "**下一步**：取消归档或重新安装 App，任务会自动继续。不再需要就取消：",
      "**Next:** Unarchive it or install the App there again, and the task goes on by itself. Or cancel it:",
    ),
    fenced(cancelCommand(context, format)),
  );
}

export function renderStatus(context: RenderContext): string {
  const { workspace, task, pull } = context;
  if (task) return renderCard({ ...context, task }, { enforced: undefined });
  const format = markdownFormatter(workspace);
  const { say } = format;
  if (!pull) {
    return comment(
      workspace.fault && faultSentence(workspace.fault, format),
      say(
        `这里没有任务。主控在 ${code(workspace.hub.name)} 的 issue 里派单即可开始：`,
        `There is no task here. The controller starts one by dispatching on an issue of ${code(workspace.hub.name)}:`,
      ),
      fenced(dispatchTemplate(context)),
    );
  }
  const { verdict } = pull;
  const line = code(joiningLine(undefined, format));
  const approver = verdict?.approvedBy && actorText(verdict.approvedBy, format);
  const state = {
    success: say("检查已通过。", "The check passes."),
    failure: say("检查不通过。", "The check fails."),
    in_progress: say("检查还没有结论。", "The check has no result yet."),
  }[verdict?.conclusion ?? "in_progress"];
  return comment(
    say(`${format.pull(pull)} 不属于任何任务。${state}`, `${format.pull(pull)} belongs to no task. ${state}`),
    approver && say(`批准人：${approver}`, `Approved by ${approver}.`),
    verdict?.reasons.length
      ? reasonList(verdict.reasons, context, format)
      : say(`要加入任务，在正文里加一行 ${line}`, `To join one, add the line ${line} to its body.`),
  );
}

export function renderHelp(language: Language): string {
  const say = sayIn(language);
  const capacities: Record<Capacity, string> = {
    owner: say("执行人", "owner"),
    signer: say("签字人", "signer"),
    auditor: say("C 的执行人", "owner of C"),
    objector: say("提出异议者", "the objection's author"),
    deputy: say("副控", "deputy"),
    controller: say("主控", "controller"),
    maintainer: say("维护者", "maintainer"),
    "task-agent": say("本任务的 agent", "the task's agents"),
    agent: say("任何 agent", "any agent"),
  };
  const rows = Object.values(commandTable).map(({ usage, summary, who }) => [
    code(usage[language]),
    summary[language],
    who.map((capacity) => capacities[capacity]).join(say("、", ", ")),
  ]);
  return comment(
    say(
      "命令要顶格写。共用账号时，在行末加 `as <agent>`。",
      "Start a line with a command. From a shared account, end the line with `as <agent>`.",
    ),
    table(say("命令,作用,谁可以用", "Command,What it does,Who may").split(","), rows),
    say(
      "批准 PR 等于签字，请求修改等于打回；标签 `@lock` 锁定，`force-unlock` 强制解锁。派单的七个字段都要写：",
      "An approving review signs and one that requests changes rejects; the labels `@lock` and `force-unlock` lock and unlock. A dispatch needs all seven fields:",
    ),
    fenced(requestText(blankDispatch(language), language)),
    say(
      "像打回却无法照办的话会记为异议：在提出者正式打回、签字或 `/withdraw` 之前，任务不会前进。有令牌的 agent 用命令行，如 `paidan ack 12`。",
      "What reads like a rejection but can't be obeyed stands as an objection: nothing advances until its author rejects, signs or writes `/withdraw`. With a token, use the command line, as in `paidan ack 12`.",
    ),
  );
}

/** Shows in the thread what an agent did through the API. */
export function renderRelay(agent: string, request: Request, language: Language): string {
  const who = `**${plain(agent, 100)}** (token)`;
  return comment(
    sayIn(language)(`${who} 通过 API 发出：`, `${who} sent through the API:`),
    fenced(clipBytes(requestText(request, language), 20_000)),
  );
}

export function renderOrphanTitle(taskNumber: number, language: Language): string {
  return sayIn(language)(
    `任务 #${taskNumber} 的 issue 被删除，需要主控处理`,
    `Task #${taskNumber} is stalled: its issue was deleted`,
  );
}
