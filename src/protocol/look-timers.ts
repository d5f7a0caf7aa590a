import type { Draft } from "./draft.ts";
import type { Pull } from "./pull.ts";
import { type Thread, threadKey } from "./values.ts";

// GitHub sends no webhook when a read that trailed has caught up, so a verdict that may rest on one sets a timer.

const firstWaitMs = 2000;
const patienceMs = 24 * 60 * 60 * 1000;

export function lookAgainIn(draft: Draft, pull: Thread, waitMs: number): void {
  draft.timers.set(`pull:${threadKey(pull)}`, draft.facts.now + waitMs);
}

/** Each wait is as long as the head has been known, so a read that never comes right costs some fifteen tries. */
export function lookAgainLater(draft: Draft, pull: Pull): void {
  const age = draft.facts.now - (pull.heads.at(-1)?.seenAt ?? 0);
  if (pull.state === "open" && age < patienceMs) lookAgainIn(draft, pull, Math.max(firstWaitMs, age));
}
