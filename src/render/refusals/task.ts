import { repeatSeconds } from "../../protocol/model/values.ts";
import { commandFor } from "../commands.ts";
import { likelyTask } from "../reasons.ts";
import { joiningLine } from "../stalls.ts";
import { waitSentence } from "../task-sentences.ts";
import { presentTurn, sentAgain, type Wordings } from "./wording.ts";

export const taskWordings = {
  "no-task": (_, format, context) => {
    const { say } = format;
    const line = joiningLine(likelyTask(context), format);
    const cause = say("这里没有任务。", "There is no task here.");
    if (context.pull?.state === "open" && !context.task) {
      const step = say(
        "在这个 PR 的正文里加上这一行，再重发命令。",
        "Add this line to the pull request's body, then try again.",
      );
      return { cause, step, command: line };
    }
    return {
      cause,
      step: say(
        `到任务的 issue 里发命令，或在 PR 正文里加一行 ${format.code(line)}。新任务由主控派单。`,
        `Post on the task's issue, or add the line ${format.code(line)} to the pull request's body. A new task starts with the controller's dispatch.`,
      ),
    };
  },
  "task-over": ({ phase }, { say }) => ({
    cause: say(`任务已${phase === "merged" ? "合并" : "取消"}。`, `The task was ${phase}.`),
    step: say("后续工作请主控到新 issue 里派单。", "For more work, ask the controller to dispatch on a new issue."),
  }),
  "unknown-dependency": ({ dependency, cancelled }, { say, code }, context) => ({
    cause: cancelled
      ? say(
          `任务 ${code(dependency)} 已取消，不会合并。`,
          `Task ${code(dependency)} was cancelled, so it will never be merged.`,
        )
      : say(`依赖里的 ${code(dependency)} 不是任务。`, `The dependency ${code(dependency)} is not a task.`),
    step: say(
      "写已派单任务的 issue 编号，如 `依赖: #2`，或去掉它，再重新派单。",
      "Give the issue of a task that has been dispatched, as in `after: #2`, or leave it out, and dispatch again.",
    ),
    command: sentAgain(context, (request) => {
      if (request.kind !== "dispatch") return request;
      const blanked = (typed: string): string => (typed === dependency ? say("<#任务号>", "<#task>") : typed);
      return { ...request, after: request.after?.map(blanked), inputs: request.inputs.map(blanked) };
    }),
  }),
  "not-started": ({ stage }, format, context) => {
    const wait = context.task?.stages[stage].waits[0];
    const cause = format.say(`${stage} 还没开始。`, `${stage} has not started.`);
    return {
      cause: format.sentences(cause, wait && waitSentence(wait, format)),
      ...presentTurn(context, format),
    };
  },
  "wrong-stage": ({ named, current }, format, context) => ({
    cause: format.say(`当前工序是 ${current}，不是 ${named}。`, `The task is at ${current}, not ${named}.`),
    ...presentTurn(context, format),
  }),
  "stale-act": ({ stage }, format, context) =>
    !context.task
      ? {
          cause: format.say(
            "主控在同一秒或之后打回了这个 PR。",
            "The controller rejected this pull request in the same second, or later.",
          ),
          step: format.say("如果仍要批准，请再发一次。", "To approve it all the same, say so again."),
          command: commandFor(context, context.speaker, { kind: "sign" }),
        }
      : {
          cause: format.say(
            `这个操作早于 ${stage} 本轮开始，不算数。`,
            `This came before the present attempt at ${stage} began.`,
          ),
          ...presentTurn(context, format),
        },
  "not-acknowledged": ({ stage, owner }, { say, code }, context) => ({
    cause: say(`${stage} 还没有接单。`, `${stage} has not been acknowledged.`),
    step: say(`等 ${code(owner)} 发出下面的命令后再试。`, `Try again once ${code(owner)} has sent this.`),
    command: commandFor(context, owner, { kind: "ack" }),
  }),
  "reason-required": (_, { say, why }, context) => ({
    cause: say("打回必须写明原因。", "A rejection needs a reason."),
    command: commandFor(context, context.speaker, { kind: "reject", reason: why }),
  }),
  "cannot-reject-forward": ({ to, current }, { say, why }, context) => ({
    cause: say(`当前工序是 ${current}，不能打回到后面的 ${to}。`, `Work at ${current} can't be sent forward to ${to}.`),
    command:
      sentAgain(context, (request) => (request.kind === "reject" ? { ...request, to: current } : request)) ??
      commandFor(context, context.speaker, { kind: "reject", to: current, reason: why }),
  }),
  "no-objection": ({ repeated }, format, context) => {
    const { say } = format;
    if (!repeated)
      return {
        cause: say("没有可撤回的异议。", "There is no objection to withdraw."),
        ...presentTurn(context, format),
      };
    return {
      cause: say(
        "你刚撤回过一条异议，这一条可能是重发，所以别人的异议仍然有效。",
        "You have just withdrawn an objection, and this may be a repeat, so another agent's still stands.",
      ),
      step: say(
        `要把它也撤回，等 ${repeatSeconds} 秒再发。`,
        `To withdraw that too, wait ${repeatSeconds} s and send this.`,
      ),
      command: commandFor(context, context.speaker, { kind: "withdraw" }),
    };
  },
  "nothing-locked": (_, format, context) => ({
    cause: format.say("这里没有可解的锁。", "There is no such lock to open here."),
    ...presentTurn(context, format),
  }),
} satisfies Partial<Wordings>;
