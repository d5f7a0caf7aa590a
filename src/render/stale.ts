import { flowNamed } from "../protocol/flows/roster-flows.ts";
import { firstStage } from "../protocol/model/stages.ts";
import type { InputChange } from "../protocol/model/values.ts";
import { bullets, comment, fenced, mention } from "../text/markdown.ts";
import { commandFor } from "./commands.ts";
import { agentIn, controllerIn, type RenderContext, type TaskContext, turnIn } from "./context.ts";
import { asRequest, repositoryName } from "./dispatch-template.ts";
import { type Formatter, markdownFormatter } from "./formatter.ts";
import { turnSentence, waysOn } from "./next-step.ts";

/** From the site's root, so that it holds on GitHub Enterprise too. Two dots, since a squash leaves no common line. */
export function diffPath(context: RenderContext, { repo, from, to }: InputChange): string {
  return `/${repositoryName(context, repo)}/compare/${from}..${to}`;
}

export function staleSentence(context: RenderContext, format: Formatter): string | undefined {
  const changes = context.task?.stale?.changes ?? [];
  if (changes.length === 0) return undefined;
  const linked = changes.map(
    (change) =>
      `${format.code(change.pattern)} (${format.link(format.say("差异", "diff"), diffPath(context, change))})`,
  );
  const list = format.list(linked, (written) => written);
  return format.say(
    `输入已过期，任务拿到它之后默认分支上又有改动：${list}`,
    `Stale inputs, changed on the default branch since the task was given them: ${list}`,
  );
}

/** The dispatch that would bring a merged task's work up to date. */
export function updateDispatch(context: TaskContext, { say }: Formatter): string | undefined {
  const { task } = context;
  const { roster } = context.workspace;
  const { dispatch, owner } = task.stages[firstStage];
  if (!dispatch) return undefined;
  const order = say(
    `按改动后的输入更新 #${task.number} 的成果：`,
    `Update the work of #${task.number} for its changed inputs: `,
  );
  const request = asRequest(context, firstStage, { ...dispatch, owner: owner ?? dispatch.owner });
  return commandFor({ workspace: context.workspace, tokenHolders: context.tokenHolders }, controllerIn(context)?.id, {
    ...request,
    task: order + dispatch.task,
    // Else the default flow would be taken, which may be shorter.
    flow: task.flow && roster && flowNamed(roster, task.flow.name)?.name,
  });
}

export function renderStale(context: TaskContext): string {
  const format = markdownFormatter(context.workspace);
  const { say } = format;
  const turn = turnIn(context);
  const agent = turn ? agentIn(context, turn.agent) : controllerIn(context);
  const opening = `${mention(agent?.login)}${say("任务", "Task")} ${format.task(context.task.number)}`;
  const changes = bullets([staleSentence(context, format)]);
  if (turn) {
    return comment(
      opening + say(" 的输入变了。请先看差异。", ": an input has changed. Read the diff before you go on."),
      changes,
      say("**下一步**：", "**Next:** ") + turnSentence(turn, format),
      ...waysOn(context, turn, format),
    );
  }
  const dispatch = updateDispatch(context, format);
  return comment(
    opening + say(" 已合并，但它的输入变了。", " is merged, but an input has changed."),
    changes,
    say("**下一步**：成果仍然可用，就在这里签字接受：", "**Next:** If its work still holds, accept it here:"),
    fenced(commandFor(context, agent?.id, { kind: "sign" })),
    dispatch &&
      say(
        "要重做，先在一个新 issue 里派单，再如上接受：",
        "To have it redone, dispatch on a new issue, then accept it as above:",
      ),
    dispatch && fenced(dispatch),
  );
}
