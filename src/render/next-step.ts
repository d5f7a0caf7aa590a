import { sameName } from "../protocol/identity/roster.ts";
import type { Request } from "../protocol/model/requests.ts";
import { isFinal } from "../protocol/model/stages.ts";
import type { Turn } from "../protocol/model/turn.ts";
import { fenced } from "../text/markdown.ts";
import { commandFor, commandLineIn, isAsserted, sharesLogin, usesCommandLine } from "./commands.ts";
import { agentIn, type RenderContext } from "./context.ts";
import { dispatchTemplate, repositoryName } from "./dispatch-template.ts";
import { type Formatter, textFormatter } from "./formatter.ts";
import { rejectionFor, waysToClarify } from "./objections.ts";
import { stallAdvice } from "./stalls.ts";

/** GitHub lets nobody approve their own pull request. */
export function wrotePull(context: RenderContext, agent: string): boolean {
  return sameName(agentIn(context, agent)?.login, context.pull?.author.login);
}

/** The roster takes no signature from this agent's login, so it must sign with a token. */
export function needsTokenToSign(context: RenderContext, agent: string): boolean {
  return context.workspace.roster?.sharedAccounts === "refuse" && isAsserted(context, agent);
}

function signCommand(context: RenderContext, { agent, stage }: Turn, head: string): string {
  const changed = !isFinal(stage) && context.task?.stages[stage].attempt?.voided?.why === "content-changed";
  const request: Request = {
    kind: "sign",
    stage: isFinal(stage) || changed ? stage : undefined,
    commit: changed ? head : undefined,
    as: wrotePull(context, agent) ? agent : undefined,
  };
  return needsTokenToSign(context, agent) ? commandLineIn(context, request) : commandFor(context, agent, request);
}

/** The lock that follows a signature. It names its stage, so that it holds even in the signature's own second. */
export function lockAfterSigning(context: RenderContext, { agent, stage }: Turn): string {
  const request: Request = { kind: "lock", stage };
  return needsTokenToSign(context, agent) ? commandLineIn(context, request) : commandFor(context, agent, request);
}

/** The exact text to post or run. `head` is the commit to name where a bare `/sign` would be refused. */
export function nextCommand(context: RenderContext, turn: Turn, head = context.pull?.head ?? "<commit>"): string {
  const { task, workspace } = context;
  switch (turn.action) {
    case "dispatch":
      return dispatchTemplate(context, turn.stage);
    case "wait":
      return commandFor(context, turn.agent, { kind: "status" });
    case "ack":
      return commandFor(context, turn.agent, { kind: "ack" });
    case "lock": {
      // From a shared login, a bare one may be taken for a repeat of another agent's.
      const isShared = sharesLogin(context, turn.agent) && !usesCommandLine(context, turn.agent);
      return commandFor(context, turn.agent, { kind: "lock", stage: isShared ? turn.stage : undefined });
    }
    case "work":
      return commandFor(context, turn.agent, { kind: "sign" });
    case "sign":
      return signCommand(context, turn, head);
    case "clarify":
      return rejectionFor(context, turn.agent, textFormatter(workspace));
    case "merge":
      // With no terminal to ask in, gh refuses a merge that names no method.
      return `gh pr merge ${task?.pull ?? "<number>"} --repo ${repositoryName(context, task?.repo)} --${workspace.roster?.mergeMethod ?? "merge"}`;
    case "unstall":
      return stallAdvice(task?.stalls[0] ?? "silent", context, textFormatter(workspace)).command;
  }
}

/** The turn's command as Markdown. An objection can be settled either way, so it gets both. */
export function waysOn(context: RenderContext, turn: Turn, format: Formatter, head?: string): string[] {
  return turn.action === "clarify"
    ? waysToClarify(context, turn.agent, format)
    : [fenced(nextCommand(context, turn, head))];
}

export function turnSentence({ agent, action, stage: name, awaits }: Turn, format: Formatter): string {
  const { say, text } = format;
  const [who, stage] = [text(agent), format.stage(name)];
  switch (action) {
    case "dispatch":
      return say(`请 ${who} 为 ${stage} 派单。`, `${who} must dispatch ${stage}.`);
    case "wait":
      if (awaits === "capacity") {
        return say(
          `${stage} 在排队，执行人空出来后会自动开始。`,
          `${stage} is queued, and starts by itself when an owner has room.`,
        );
      }
      if (awaits === "checks") {
        return say(
          `${stage} 已交稿，检查通过后会请签字人来签字。`,
          `${stage} is handed in. Its signer is called when the checks are green.`,
        );
      }
      if (isFinal(name)) {
        return say(
          `输入确认之前 ${stage} 不能签字，请 ${who} 留意。`,
          `${stage} can't be signed until the task's inputs are confirmed; ${who} keeps watch.`,
        );
      }
      return say(
        `${stage} 的输入确认后会自动开始，请 ${who} 留意。`,
        `${stage} starts by itself once its inputs are confirmed; ${who} keeps watch.`,
      );
    case "ack":
      return say(`请 ${who} 为 ${stage} 接单。`, `${who} must acknowledge ${stage}.`);
    case "work":
      return say(`请 ${who} 完成 ${stage} 并交稿。`, `${who} must finish ${stage} and hand it in.`);
    case "sign":
      return say(`请 ${who} 审阅 ${stage} 并签字。`, `${who} must review and sign ${stage}.`);
    case "lock":
      return say(`请 ${who} 锁定 ${stage}。`, `${who} must lock ${stage}.`);
    case "clarify":
      return say(
        `${stage} 有异议，请 ${who} 正式打回或撤回异议。`,
        `${who} must settle an objection to ${stage}: reject, or withdraw it.`,
      );
    case "merge":
      return say(`各道工序都已签字锁定，请 ${who} 合并。`, `Every stage is signed and locked; ${who} may merge.`);
    case "unstall":
      return say(`任务停在 ${stage}，请 ${who} 处理。`, `${who} must get the task moving: it stalled at ${stage}.`);
  }
}
