import type { DispatchRequest, Request, RequestOf } from "../protocol/requests.ts";
import { agentsOf, isPattern, type Language, sameName } from "../protocol/roster.ts";
import { languageOf } from "../protocol/workspace.ts";
import { oneLine, sayIn } from "./text.ts";
import { agentIn, type Scene } from "./view.ts";

/** The requests that the bot ever suggests. */
export type Suggestion = RequestOf<
  "dispatch" | "ack" | "sign" | "lock" | "unlock" | "reject" | "withdraw" | "cancel" | "status"
>;

function words(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}

function dispatchText(request: DispatchRequest, language: Language): string {
  const say = sayIn(language);
  const none = say("无", "none");
  const entries = (list: string[]): string =>
    list.map((entry) => (/[,，、;；]/.test(entry) ? `\`${entry}\`` : entry)).join(", ") || none;
  const fields = [
    [say("派单", "dispatch"), request.agent],
    [say("工序", "stage"), request.stage],
    [say("任务", "task"), request.task],
    [say("输入", "input"), entries(request.inputs)],
    [say("输出", "output"), entries(request.outputs)],
    [say("期望", "expect"), request.expect.replace(/[\r\n]+/g, "; ") || none],
    [say("签字人", "signer"), request.signer],
    [say("备用", "backup"), request.backup],
    [say("锁", "lock"), "@lock=true"],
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
      return words("/sign", request.stage?.charAt(0), request.commit);
    case "lock":
      return words("/lock", request.stage?.charAt(0));
    case "unlock":
      return words("/unlock", request.stage?.charAt(0), request.path && `\`${oneLine(request.path)}\``, reason);
    case "reject":
      return words("/reject", request.to && `to=${request.to.charAt(0)}`, reason);
    case "fail":
      return words("/fail", request.failure, reason);
    case "cancel":
      return words("/cancel", request.task !== undefined && `#${request.task}`, reason);
    case "lesson":
      return words("/lesson", oneLine(request.text));
    case "bifrost":
      return words("/bifrost", request.session, oneLine(request.message));
    case "summary":
      return `【协作汇总】\n一致的观点: ${request.agreements}\n分歧点: ${request.disagreements}\n我的综合判断: ${request.judgement}`;
    case "ack":
    case "withdraw":
    case "status":
    case "help":
      return `/${request.kind}`;
  }
}

function shellWord(text: string): string {
  return /^[\w./:=-]+$/.test(text) ? text : `'${oneLine(text).replaceAll("'", "'\\''")}'`;
}

/** The same request on the `paidan` command line. */
export function commandLine(request: Suggestion, task: number | undefined): string {
  const { kind, as: _, ...fields } = request;
  const { task: named, ...others } = { task: undefined, ...fields };
  const issue = typeof named === "number" ? named : task;
  const options = Object.entries(kind === "dispatch" ? fields : others).flatMap(([name, value]) =>
    [value].flat().flatMap((each) => (each ? [`--${name.replace(/puts$/, "put")} ${shellWord(`${each}`)}`] : [])),
  );
  return words("paidan", kind, `${issue ?? "<issue>"}`, ...options);
}

export function withSpeaker(command: string, agent: string): string {
  return command.replace(/$/m, () => ` as ${agent}`);
}

export function sharesLogin(scene: Scene, id: string): boolean {
  const { roster } = scene.workspace;
  const agent = agentIn(scene, id);
  if (!roster || !agent?.login) return false;
  return isPattern(agent.entry) || agentsOf(roster).filter(({ login }) => sameName(login, agent.login)).length > 1;
}

/** What this agent must type to make the request. An ack's and a dispatch's speaker are inferred without risk. */
export function commandFor(scene: Scene, id: string | undefined, request: Suggestion): string {
  const agent = agentIn(scene, id);
  if (agent && !agent.login) return commandLine(request, scene.task?.number);
  const text = requestText(request, languageOf(scene.workspace));
  const inferred = request.kind === "ack" || request.kind === "dispatch" || request.kind === "status";
  const speaker = request.as ?? (agent && !inferred && sharesLogin(scene, agent.id) ? agent.id : undefined);
  return speaker ? withSpeaker(text, speaker) : text;
}
