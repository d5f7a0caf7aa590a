import { codeOf, type Refusal } from "../protocol/model/refusals.ts";
import type { Request, RequestKind } from "../protocol/model/requests.ts";
import { bullets, comment, fenced, mention } from "../text/markdown.ts";
import { describeSessionRefusal, isSessionRefusal } from "./bifrost.ts";
import { commandFor } from "./commands.ts";
import type { Advice, RenderContext } from "./context.ts";
import { type Formatter, markdownFormatter, textFormatter } from "./formatter.ts";
import { rejectionFor, standstillSentence, waysToClarify } from "./objections.ts";
import { addresseeOf } from "./refusals/addressee.ts";
import { dispatchWordings } from "./refusals/dispatch.ts";
import { signingWordings } from "./refusals/signing.ts";
import { speakerWordings, workspaceWordings } from "./refusals/speaker.ts";
import { taskWordings } from "./refusals/task.ts";
import type { Wordings } from "./refusals/wording.ts";

export interface RefusalOptions {
  /** The login to mention. */
  to?: string;
  /** Earlier commands of the same comment that stood. */
  accepted: RequestKind[];
  /** Later ones that were not tried. */
  skipped: RequestKind[];
  /** What was refused stands as an objection, so the reply is also its author's call. */
  objected?: boolean;
  /** The agent that spoke, if it was identified. */
  speaker?: string;
  /** All that the comment asked for, so that a refused request can be handed back. */
  requests?: Request[];
}

const wordings: Wordings = {
  ...workspaceWordings,
  ...speakerWordings,
  ...taskWordings,
  ...dispatchWordings,
  ...signingWordings,
};

function adviceFor(refusal: Refusal, context: RenderContext, format: Formatter): Advice {
  if (isSessionRefusal(refusal)) {
    const { cause, request } = describeSessionRefusal(refusal, format.language);
    return { cause: format.text(cause, 2000), command: commandFor(context, context.speaker, request) };
  }
  const word = wordings[refusal.code] as (refusal: Refusal, format: Formatter, context: RenderContext) => Advice;
  return word(refusal, format, context);
}

/** The request that was neither carried out nor left untried. The dispatches of a comment stand or fall together. */
export function refusedAmong(
  requests: Request[],
  { accepted, skipped }: Pick<RefusalOptions, "accepted" | "skipped">,
): Request[] {
  const settled = [...accepted, ...skipped];
  const dispatches = requests.filter(({ kind }) => kind === "dispatch");
  for (const request of requests) {
    if (request.kind === "dispatch" && request !== dispatches[0]) continue;
    const index = settled.indexOf(request.kind);
    if (index < 0) return request.kind === "dispatch" ? dispatches : [request];
    settled.splice(index, 1);
  }
  return [];
}

/** The refusal's own next command if that is a rejection, since it keeps the writer's `to=`. */
function properRejection({ command }: Advice, context: RenderContext, format: Formatter): string {
  return command && /^(?:\/|paidan )reject /.test(command) ? command : rejectionFor(context, context.speaker, format);
}

function objectedSentence(format: Formatter): string {
  const taken = format.say("这看起来是打回，已记为异议。", "It reads like a rejection, so it stands as an objection.");
  return format.sentences(taken, standstillSentence(format));
}

/** Plain text. Where there is a command, `next` is that alone, so that a program can post it. */
export function describeRefusal(
  refusal: Refusal,
  context: RenderContext,
  objected = false,
): { code: string; cause: string; next: string } {
  const format = textFormatter(context.workspace);
  const advice = adviceFor(refusal, context, format);
  const { cause, step = "", command } = advice;
  const code = codeOf(refusal);
  if (objected) {
    const withdraw = commandFor(context, context.speaker, { kind: "withdraw" });
    const wayBack = format.say(`要撤回：${withdraw}`, `To withdraw it: ${withdraw}`);
    const next = properRejection(advice, context, format);
    return { code, cause: format.sentences(cause, objectedSentence(format), wayBack), next };
  }
  if (command === undefined) return { code, cause, next: step };
  return { code, cause: format.sentences(cause, step), next: command };
}

export function renderRefusal(refusal: Refusal, given: RenderContext, options: RefusalOptions): string {
  const { to, accepted, skipped, objected, requests = [] } = options;
  const withRefused = { ...given, refused: refusedAmong(requests, options) };
  const speaker = options.speaker ?? addresseeOf(refusal, withRefused, to);
  const context = { ...withRefused, speaker };
  const format = markdownFormatter(context.workspace);
  const { say, code, list } = format;
  const advice = adviceFor(refusal, context, format);
  const { cause, step, command } = advice;
  const next = say("**下一步**：", "**Next:** ");
  const [firstWay, ...otherWays] = objected
    ? waysToClarify(context, speaker, format, properRejection(advice, context, format))
    : [step ?? "", command && fenced(command)];
  return comment(
    `${mention(to)}${say("**未执行**", "**Not done**")} (${code(codeOf(refusal))})${say("：", ": ")}${cause}`,
    objected && objectedSentence(format),
    `${next}${firstWay}`.trim(),
    ...otherWays,
    bullets([
      accepted.length > 0 && say("前面的命令已生效：", "Carried out before it: ") + list(accepted),
      skipped.length > 0 && say("其余命令没有执行，请重发：", "Not tried, so post again: ") + list(skipped),
    ]),
  );
}
