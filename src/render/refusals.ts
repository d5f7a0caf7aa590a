import type { SessionRefusal } from "../bifrost/outcomes.ts";
import { codeOf, type Refusal, type RefusalCode } from "../protocol/refusals.ts";
import type { Request, RequestKind } from "../protocol/requests.ts";
import { describeSessionRefusal, isSessionRefusal } from "./bifrost.ts";
import { markdownPen, type Pen, textPen } from "./pen.ts";
import { dispatchWordings } from "./refusals/dispatch.ts";
import { speakerWordings, workspaceWordings } from "./refusals/speaker.ts";
import { signingWordings, taskWordings } from "./refusals/stage.ts";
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
    const { cause, next } = describeSessionRefusal(refusal, pen.language);
    return { cause: pen.text(cause, 2000), command: next };
  }
  const word = wordings[refusal.code] as (refusal: Refusal, pen: Pen, scene: Scene) => Advice;
  return word(refusal, pen, scene);
}

/** Plain text. Where there is a command, `next` is that alone, so that a program can post it. */
export function describeRefusal(refusal: Refusal, scene: Scene): { code: string; cause: string; next: string } {
  const pen = textPen(scene.workspace);
  const { cause, step = "", command } = adviceFor(refusal, scene, pen);
  const code = codeOf(refusal);
  if (command === undefined) return { code, cause, next: step };
  return { code, cause: pen.say(cause + step, `${cause} ${step}`.trim()), next: command };
}

export function renderRefusal(refusal: Refusal, scene: Scene, { to, accepted, skipped }: RefusalOptions): string {
  const pen = markdownPen(scene.workspace);
  const { say, code, list } = pen;
  const { cause, step, command } = adviceFor(refusal, scene, pen);
  return comment(
    `${mention(to)}${say("**未执行**", "**Not done**")} (${code(codeOf(refusal))})${say("：", ": ")}${cause}`,
    `${say("**下一步**：", "**Next:** ")}${step ?? ""}`.trim(),
    command && fenced(command),
    bullets([
      accepted.length > 0 && say("前面的命令已生效：", "Carried out before it: ") + list(accepted),
      skipped.length > 0 && say("其余命令没有执行，请重发：", "Not tried, so post again: ") + list(skipped),
    ]),
  );
}
