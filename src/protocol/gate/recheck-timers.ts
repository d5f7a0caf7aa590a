import type { Changeset } from "../model/changeset.ts";
import { timerKeys } from "../model/keys.ts";
import type { Pull } from "../model/pull.ts";
import type { Thread } from "../model/values.ts";

// GitHub sends no webhook when a read that trailed has caught up, so a verdict that may rest on one sets a timer.

const firstWaitMs = 2000;
const longestWaitMs = 5 * 60 * 1000;

export function recheckIn(changeset: Changeset, pull: Thread, waitMs: number): void {
  changeset.timers.set(timerKeys.pull(pull), changeset.facts.now + waitMs);
}

/** Soon if the head is new or was passing, and less often as it ages. */
export function scheduleRecheck(changeset: Changeset, pull: Pull): void {
  const age = pull.verdict?.conclusion === "success" ? 0 : changeset.facts.now - (pull.heads.at(-1)?.seenAt ?? 0);
  if (pull.state === "open") recheckIn(changeset, pull, Math.min(Math.max(firstWaitMs, age), longestWaitMs));
}
