import { agentsOf, isPattern, type Language, sameName } from "../protocol/identity/roster.ts";
import type { DispatchRequest, OmissibleField, Request, RequestKind } from "../protocol/model/requests.ts";
import { languageOf } from "../protocol/model/workspace.ts";
import { oneLine, sayIn } from "../text/markdown.ts";
import { commandLine, simpleFields, summaryText, wholeEntry } from "./command-line.ts";
import { agentIn, type RenderContext } from "./context.ts";

function words(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

/** A stage as it is typed, or the `<…>` that stands for one. */
function letterOf(stage: string | undefined): string | undefined {
  return stage?.startsWith("<") ? stage : stage?.charAt(0);
}

/** Nothing in it could be taken for a flag or a stage, so it needs no `@reason=` in front. */
function isPlainReason(reason: string): boolean {
  return /^[\p{L}\p{N}<]/u.test(reason) && !/^(?:(?:to|as|[a-d])\b|[\p{L}-]+ ?[=:＝：])|\s--?\w|=/iu.test(reason);
}

function dispatchText(request: DispatchRequest, language: Language): string {
  const say = sayIn(language);
  const none = say("无", "none");
  const entries = (list: string[]): string => list.map(wholeEntry).join(", ") || none;
  const given = (field: OmissibleField, value: string): string | undefined =>
    request.omitted?.includes(field) ? undefined : value;
  const fields = [
    [say("派单", "dispatch"), request.agent],
    [say("工序", "stage"), request.stage],
    [say("流程", "flow"), request.flow === null ? none : request.flow],
    [say("任务", "task"), request.task],
    [say("依赖", "after"), request.after?.join(", ")],
    [say("输入", "input"), given("inputs", entries(request.inputs))],
    [say("输出", "output"), entries(request.outputs)],
    [say("期望", "expect"), given("expect", request.expect.replace(/[\r\n]+/g, "; ") || none)],
    [say("签字人", "signer"), request.signer],
    [say("备用", "backup"), request.backup],
    [say("锁", "lock"), given("lock", "@lock=true")],
  ];
  return fields.flatMap(([key, value]) => (value ? [`${key}: ${oneLine(value)}`] : [])).join("\n");
}

/** The request as it would be typed in a comment, without its `as`. */
export function requestText(request: Request, language: Language): string {
  const reason = "reason" in request && request.reason ? `@reason=${oneLine(request.reason)}` : undefined;
  switch (request.kind) {
    case "dispatch":
      return dispatchText(request, language);
    case "stage-block": {
      const { stage, owner, signer, lock, evidence, timestamp } = request;
      const proof = words(
        evidence.commit && `commit=${evidence.commit}`,
        ...evidence.paths.map((path) => `path=${path}`),
        ...evidence.sha256.map((digest) => `sha256=${digest}`),
      );
      const fields = Object.entries({ stage, owner, signer, lock, evidence: proof, timestamp });
      return [...fields.map(([key, value]) => oneLine(`@${key}=${value}`)), ...(reason ? [reason] : [])].join("\n");
    }
    case "sign":
      return words("/sign", letterOf(request.stage), request.commit);
    case "unlock":
      return words("/unlock", letterOf(request.stage), request.path && `\`${oneLine(request.path)}\``, reason);
    case "reject":
      return words(
        "/reject",
        request.to && `to=${letterOf(request.to)}`,
        isPlainReason(request.reason) ? oneLine(request.reason) : reason,
      );
    case "fail":
      return words("/fail", request.failure, reason);
    case "cancel":
      return words("/cancel", request.task !== undefined && `#${request.task}`, reason);
    case "bifrost":
      return words(
        "/bifrost",
        request.session,
        request.targets.length > 0 && `target=${request.targets.join(",")}`,
        request.lens && `lens=${request.lens}`,
        request.context === false && "context=off",
        request.close && "close",
        oneLine(request.message),
      );
    case "summary":
      return summaryText(request);
    default: {
      const { kind, stage, text } = simpleFields(request);
      return words(`/${kind}`, letterOf(stage), text && oneLine(text));
    }
  }
}

/** Stands for the speaker where a shared login must fill that in itself. */
export const anyAgent = "<agent>";

export function withSpeaker(command: string, agent: string): string {
  return command.replace(/$/m, () => ` as ${agent}`);
}

/** Whether another entry of the roster writes from the agent's login, which makes its word only `asserted`. */
export function isAsserted(context: RenderContext, id: string | undefined): boolean {
  const { roster } = context.workspace;
  const login = agentIn(context, id)?.login;
  return roster !== undefined && agentsOf(roster).filter((other) => sameName(other.login, login)).length > 1;
}

export function sharesLogin(context: RenderContext, id: string | undefined): boolean {
  const agent = agentIn(context, id);
  return agent?.login !== undefined && (isPattern(agent.entry) || isAsserted(context, id));
}

/** It has no login, or its token bars the one that it shares, or it has just used the API. */
export function usesCommandLine(context: RenderContext, id: string | undefined): boolean {
  const agent = agentIn(context, id);
  if (!agent) return false;
  if (!agent.login || (context.viaApi && sameName(context.speaker, agent.id))) return true;
  return isAsserted(context, id) && (context.tokenHolders ?? []).some((holder) => sameName(holder, agent.id));
}

/** The request on the command line, for the context's task or else its thread. */
export function commandLineIn({ workspace, task, thread }: RenderContext, request: Request): string {
  if (task) return commandLine(request, task.number);
  return commandLine(request, thread?.number, workspace.content.find(({ id }) => id === thread?.repo)?.name);
}

/** Whether a shared login is ever taken for the agent whose turn it is: not once a stage has changed hands. */
export function infersSpeakers({ workspace, task }: RenderContext): boolean {
  const changedHands = Object.values(task?.stages ?? {}).some(({ formerOwners }) => formerOwners?.length);
  return workspace.roster?.sharedAccounts !== "named" && !changedHands;
}

/** The acts whose speaker is inferred without risk. */
const inferred: RequestKind[] = ["ack", "dispatch", "status"];

/** What this agent must type to make the request. */
export function commandFor(context: RenderContext, id: string | undefined, request: Request): string {
  if (usesCommandLine(context, id)) return commandLineIn(context, request);
  const text = requestText(request, languageOf(context.workspace));
  const mustSay = sharesLogin(context, id) && !(infersSpeakers(context) && inferred.includes(request.kind));
  const speaker = request.as ?? (id === anyAgent ? id : mustSay ? agentIn(context, id)?.id : undefined);
  return speaker ? withSpeaker(text, speaker) : text;
}

/** A command that is text already, with the `as` that this agent needs. */
export function signedBy(context: RenderContext, id: string | undefined, command: string): string {
  const speaker = id === anyAgent ? id : sharesLogin(context, id) ? agentIn(context, id)?.id : undefined;
  const named = /\sas\s+(\S+)\s*$/i.exec(command.split("\n", 1)[0]?.slice(-200) ?? "")?.[1];
  const saysWho = named === "maintainer" || agentIn(context, named) !== undefined;
  return speaker && !saysWho ? withSpeaker(command, speaker) : command;
}
