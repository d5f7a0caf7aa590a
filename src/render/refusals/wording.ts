import type { SessionRefusal } from "../../protocol/bifrost/outcomes.ts";
import type { Refusal } from "../../protocol/model/refusals.ts";
import type { Request, RequestOf } from "../../protocol/model/requests.ts";
import { isFinal } from "../../protocol/model/stages.ts";
import { commandFor } from "../commands.ts";
import { type Advice, type RenderContext, turnIn } from "../context.ts";
import { maxFilledLength } from "../dispatch-template.ts";
import type { Formatter } from "../formatter.ts";
import { nextCommand, turnSentence } from "../next-step.ts";

/** A discussion's refusals are worded in bifrost.ts. */
export type Wordings = {
  [Each in Exclude<Refusal, SessionRefusal> as Each["code"]]: (
    refusal: Each,
    format: Formatter,
    context: RenderContext,
  ) => Advice;
};

/** For refusals whose answer is whatever the task now waits for. */
export function presentTurn(context: RenderContext, format: Formatter): { step?: string; command: string } {
  const turn = turnIn(context);
  return turn
    ? { step: turnSentence(turn, format), command: nextCommand(context, turn) }
    : { command: commandFor(context, context.speaker, { kind: "status" }) };
}

/** Only D must be named. */
export function presentSignature({ task }: RenderContext): RequestOf<"sign"> {
  return { kind: "sign", stage: isFinal(task?.current) ? task?.current : undefined };
}

/** What was refused, if it is short enough to be handed back whole. A clipped request would be posted as if whole. */
export function refusedIn({ refused = [] }: RenderContext): Request[] {
  return JSON.stringify(refused).length <= 3 * maxFilledLength ? refused : [];
}

/** What was refused, with `mend` applied, ready for its speaker to send again. */
export function sentAgain(
  context: RenderContext,
  mend: (request: Request, index: number) => Request = (same) => same,
): string | undefined {
  return (
    refusedIn(context)
      .map((request, index) => commandFor(context, context.speaker, mend(request, index)))
      .join("\n\n") || undefined
  );
}
