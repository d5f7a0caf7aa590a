import type { SessionRefusal } from "../bifrost/outcomes.ts";
import { codeOf, type Refusal, type RefusalCode } from "../protocol/refusals.ts";
import type { Request, RequestKind } from "../protocol/requests.ts";
import { describeSessionRefusal, isSessionRefusal } from "./bifrost.ts";
import { commandFor } from "./commands.ts";
import { rejectionFor, standstillSentence, waysToClarify } from "./objections.ts";
import { markdownPen, type Pen, textPen } from "./pen.ts";
import { addresseeOf } from "./refusals/addressee.ts";
import { dispatchWordings } from "./refusals/dispatch.ts";
import { signingWordings } from "./refusals/signing.ts";
import { speakerWordings, workspaceWordings } from "./refusals/speaker.ts";
import { taskWordings } from "./refusals/stage.ts";
import type { Wordings } from "./refusals/wording.ts";
import { bullets, comment, fenced, mention } from "./text.ts";
import type { Advice, Scene } from "./view.ts";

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

const wordings: Wordings<Exclude<RefusalCode, SessionRefusal["code"]>> = {
  ...workspaceWordings,
  ...speakerWordings,
  ...taskWordings,
  ...dispatchWordings,
  ...signingWordings,
};

function adviceFor(refusal: Refusal, scene: Scene, pen: Pen): Advice {
  if (isSessionRefusal(refusal)) {
    const { cause, request } = describeSessionRefusal(refusal, pen.language);
    return { cause: pen.text(cause, 2000), command: commandFor(scene, scene.speaker, request) };
  }
  const word = wordings[refusal.code] as (refusal: Refusal, pen: Pen, scene: Scene) => Advice;
  return word(refusal, pen, scene);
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
function properRejection({ command }: Advice, scene: Scene, pen: Pen): string {
  return command && /^(?:\/|paidan )reject /.test(command) ? command : rejectionFor(scene, scene.speaker, pen);
}

function objectedSentence(pen: Pen): string {
  return (
    pen.say("这看起来是打回，已记为异议。", "It reads like a rejection, so it stands as an objection. ") +
    standstillSentence(pen)
  );
}

/** Plain text. Where there is a command, `next` is that alone, so that a program can post it. */
export function describeRefusal(
  refusal: Refusal,
  scene: Scene,
  objected = false,
): { code: string; cause: string; next: string } {
  const pen = textPen(scene.workspace);
  const advice = adviceFor(refusal, scene, pen);
  const { cause, step = "", command } = advice;
  const code = codeOf(refusal);
  if (objected) {
    const withdraw = commandFor(scene, scene.speaker, { kind: "withdraw" });
    const sentences = [cause, objectedSentence(pen), pen.say(`要撤回：${withdraw}`, `To withdraw it: ${withdraw}`)];
    return { code, cause: sentences.join(pen.say("", " ")), next: properRejection(advice, scene, pen) };
  }
  if (command === undefined) return { code, cause, next: step };
  return { code, cause: pen.say(cause + step, `${cause} ${step}`.trim()), next: command };
}

export function renderRefusal(refusal: Refusal, given: Scene, options: RefusalOptions): string {
  const { to, accepted, skipped, objected, requests = [] } = options;
  const heard = { ...given, refused: refusedAmong(requests, options) };
  const speaker = options.speaker ?? addresseeOf(refusal, heard, to);
  const scene = { ...heard, speaker };
  const pen = markdownPen(scene.workspace);
  const { say, code, list } = pen;
  const advice = adviceFor(refusal, scene, pen);
  const { cause, step, command } = advice;
  const next = say("**下一步**：", "**Next:** ");
  const [firstWay, ...otherWays] = objected
    ? waysToClarify(scene, speaker, pen, properRejection(advice, scene, pen))
    : [step ?? "", command && fenced(command)];
  return comment(
    `${mention(to)}${say("**未执行**", "**Not done**")} (${code(codeOf(refusal))})${say("：", ": ")}${cause}`,
    objected && objectedSentence(pen),
    `${next}${firstWay}`.trim(),
    ...otherWays,
    bullets([
      accepted.length > 0 && say("前面的命令已生效：", "Carried out before it: ") + list(accepted),
      skipped.length > 0 && say("其余命令没有执行，请重发：", "Not tried, so post again: ") + list(skipped),
    ]),
  );
}
