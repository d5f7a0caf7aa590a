import type { Refusal, RefusalCode } from "../../protocol/refusals.ts";
import type { Request, RequestOf } from "../../protocol/requests.ts";
import { commandFor } from "../commands.ts";
import { nextCommand, turnSentence } from "../next.ts";
import type { Pen } from "../pen.ts";
import { maxFilledLength } from "../template.ts";
import { type Advice, type Scene, turnIn } from "../view.ts";

export type Wordings<Code extends RefusalCode> = {
  [Each in Code]: (refusal: Extract<Refusal, { code: Each }>, pen: Pen, scene: Scene) => Advice;
};

/** For refusals whose answer is whatever the task now waits for. */
export function presentTurn(scene: Scene, pen: Pen): { step?: string; command: string } {
  const turn = turnIn(scene);
  return turn
    ? { step: turnSentence(turn, pen), command: nextCommand(scene, turn) }
    : { command: commandFor(scene, scene.speaker, { kind: "status" }) };
}

/** Only D must be named. */
export function presentSignature({ task }: Scene): RequestOf<"sign"> {
  return { kind: "sign", stage: task?.current === "D-sign" ? task.current : undefined };
}

/** What was refused, if it is short enough to be handed back whole. A clipped request would be posted as if whole. */
export function refusedIn({ refused = [] }: Scene): Request[] {
  return JSON.stringify(refused).length <= 3 * maxFilledLength ? refused : [];
}

/** What was refused, with `mend` applied, ready for its speaker to send again. */
export function sentAgain(
  scene: Scene,
  mend: (request: Request, index: number) => Request = (same) => same,
): string | undefined {
  return (
    refusedIn(scene)
      .map((request, index) => commandFor(scene, scene.speaker, mend(request, index)))
      .join("\n\n") || undefined
  );
}
