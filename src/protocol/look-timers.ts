import type { Draft } from "./draft.ts";
import type { Pull } from "./pull.ts";
import { type Thread, threadKey } from "./values.ts";

// GitHub sends no webhook when a read that trailed has caught up, so a verdict that may rest on one sets a timer.

const firstWaitMs = 2000;
const longestWaitMs = 5 * 60 * 1000;

export function lookAgainIn(draft: Draft, pull: Thread, waitMs: number): void {
  draft.timers.set(`pull:${threadKey(pull)}`, draft.facts.now + waitMs);
}

/** Soon if the head is new or was passing, and less often as it ages. */
export function lookAgainLater(draft: Draft, pull: Pull): void {
  const age = pull.verdict?.conclusion === "success" ? 0 : draft.facts.now - (pull.heads.at(-1)?.seenAt ?? 0);
  if (pull.state === "open") lookAgainIn(draft, pull, Math.min(Math.max(firstWaitMs, age), longestWaitMs));
}
