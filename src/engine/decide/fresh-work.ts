import { Postponed } from "../../github/client/errors.ts";
import type { Outcome } from "../../protocol/decide.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import type { RefusalCode } from "../../protocol/model/refusals.ts";
import type { Batch } from "./batch.ts";

// The second that a stamp stands for, and two more for GitHub's reads to catch up.
const shownWithinMs = 3000;

const findsFault: RefusalCode[] = ["no-pull-request", "output-missing", "expectation-unmet", "unreadable-output"];

/**
 * Agents hand in the moment they have pushed. The webhook may be late and every read behind, so fault is found with
 * the work only on reads that were made a little later.
 */
export function awaitFreshWork(batch: Batch, { at }: Changeset, { refusal }: Outcome): void {
  const [now, shownAt] = [batch.runtime.now(), at + shownWithinMs];
  // A stamp from the future would put the act off for as long as the clocks differ.
  const isFresh = now < shownAt && at <= now + shownWithinMs;
  if (refusal && findsFault.includes(refusal.code) && isFresh) {
    throw new Postponed("GitHub may not show work that came just before.", shownAt);
  }
}
