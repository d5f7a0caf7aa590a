import { Postponed } from "../../github/client/errors.ts";
import type { InboxPayload } from "../../github/webhooks/inbox-payloads.ts";
import type { Outcome } from "../../protocol/decide.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import type { RefusalCode } from "../../protocol/model/refusals.ts";
import type { Instant } from "../../protocol/model/values.ts";
import { roughOrder } from "../../syntax/prefilter.ts";
import type { Batch, Item } from "./batch.ts";

// The second that a stamp stands for, and two more for GitHub's reads to catch up.
const shownWithinMs = 3000;

const findsFault: RefusalCode[] = ["no-pull-request", "output-missing", "expectation-unmet", "unreadable-output"];

function restsOnHead(payload: InboxPayload): boolean {
  if (payload.kind === "api") {
    // A runner names the commit that the server itself has just pushed or shown to it.
    const isNamed = (commit?: string): boolean => payload.work === true && commit !== undefined;
    return payload.requests.some(
      (each) => (each.kind === "sign" && !isNamed(each.commit)) || each.kind === "stage-block",
    );
  }
  return (payload.kind === "comment" || payload.kind === "edit") && roughOrder(payload.text) === "sign";
}

/** The pull request and its ref can both miss a push. With no webhook to tell of it, only time does. */
export function awaitPushes({ runtime, readsFrom }: Batch, { at, body, receivedAt }: Item): void {
  const settledAt = Math.min(at, receivedAt) + shownWithinMs;
  if (!runtime.github.hearsWebhooks && readsFrom < settledAt && restsOnHead(body))
    throw new Postponed("The branch may not show a push that came just before.", settledAt);
}

/** The time of the hand-in, if this locks one that shows no push since its attempt began, though it has outputs. */
async function lockedWithNoPush(changeset: Changeset): Promise<Instant | undefined> {
  const locked = changeset.events.find((event) => event.type === "Locked");
  if (!locked) return undefined;
  const { dispatch, attempt } = (await changeset.task(locked.task)).stages[locked.stage];
  return dispatch?.outputs.length && locked.mark.commit === attempt?.startHead ? attempt.handIn?.at : undefined;
}

/**
 * Agents hand in the moment they have pushed. The webhook may be late and every read behind, so only reads that were
 * made a little later may find fault with the work, or lock it as it was before.
 */
export async function awaitFreshWork(batch: Batch, changeset: Changeset, { refusal }: Outcome): Promise<void> {
  const at = refusal && findsFault.includes(refusal.code) ? changeset.at : await lockedWithNoPush(changeset);
  if (at === undefined) return;
  const [now, shownAt] = [batch.runtime.now(), at + shownWithinMs];
  // A stamp from the future would put the act off for as long as the clocks differ.
  if (now < shownAt && at <= now + shownWithinMs)
    throw new Postponed("GitHub may not show work that came just before.", shownAt);
}
