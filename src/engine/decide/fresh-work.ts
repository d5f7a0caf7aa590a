import { Postponed } from "../../github/client/errors.ts";
import type { InboxPayload } from "../../github/webhooks/inbox-payloads.ts";
import type { Outcome } from "../../protocol/decide.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import type { RefusalCode } from "../../protocol/model/refusals.ts";
import { roughOrder } from "../../syntax/prefilter.ts";
import type { Batch, Item } from "./batch.ts";

// The second that a stamp stands for, and two more for GitHub's reads to catch up.
const shownWithinMs = 3000;

const findsFault: RefusalCode[] = ["no-pull-request", "output-missing", "expectation-unmet", "unreadable-output"];

function restsOnHead(payload: InboxPayload): boolean {
  if (payload.kind === "api") return payload.requests.some(({ kind }) => kind === "sign" || kind === "stage-block");
  return (payload.kind === "comment" || payload.kind === "edit") && roughOrder(payload.text) === "sign";
}

/** The pull request and its ref can both miss a push. With no webhook to tell of it, only time does. */
export function awaitPushes({ runtime, readsFrom }: Batch, { at, body, receivedAt }: Item): void {
  const settledAt = Math.min(at, receivedAt) + shownWithinMs;
  if (!runtime.github.hearsWebhooks && readsFrom < settledAt && restsOnHead(body))
    throw new Postponed("The branch may not show a push that came just before.", settledAt);
}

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
