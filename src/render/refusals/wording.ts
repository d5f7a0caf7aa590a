import type { Refusal, RefusalCode } from "../../protocol/refusals.ts";
import { nextCommand, turnSentence } from "../next.ts";
import type { Pen } from "../pen.ts";
import { type Advice, type Scene, turnIn } from "../view.ts";

export type Wordings<Code extends RefusalCode> = {
  [Each in Code]: (refusal: Extract<Refusal, { code: Each }>, pen: Pen, scene: Scene) => Advice;
};

/** For refusals whose answer is whatever the task now waits for. */
export function presentTurn(scene: Scene, pen: Pen): { step?: string; command: string } {
  const turn = turnIn(scene);
  return turn ? { step: turnSentence(turn, pen), command: nextCommand(scene, turn) } : { command: "/status" };
}
