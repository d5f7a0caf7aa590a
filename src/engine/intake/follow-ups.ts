import { type InboxPayload, type Incoming, toIncoming } from "../../github/webhooks/inbox-payloads.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import type { Batch, Item } from "../decide/batch.ts";
import { sameState } from "../decide/reread.ts";

const firstLookMs = 1000;
const mostLooks = 5;
const pullLookMs = 3000;

/** A second look, where GitHub's reads did not yet show what a webhook told of. Sweeps find whatever is later still. */
export async function followUpOf(batch: Batch, changeset: Changeset, item: Item): Promise<Incoming | undefined> {
  const { repo, at, rank, body, thread = "" } = item;
  const after = (ms: number, payload: InboxPayload): Incoming => ({
    ...toIncoming(repo, at, payload, undefined, rank),
    dueAt: batch.runtime.now() + ms,
  });
  if (body.kind === "look") {
    const [events, again] = [batch.events.get(thread), body.again ?? 0];
    // An event of the same second that is known already may be an earlier one than the webhook's.
    const isMissing = events && !events.turnedUp && (events.lastAt < at || again === 0);
    return isMissing && again < mostLooks ? after(firstLookMs * 2 ** again, { ...body, again: again + 1 }) : undefined;
  }
  if (body.kind !== "pull" || !body.seen) return undefined;
  const pull = await changeset.get("pull", thread);
  const mayBeStale = pull && pull.state !== "merged" && pull.updatedAt <= at && !sameState(pull, body.seen);
  return mayBeStale ? after(pullLookMs, { kind: "pull", number: body.number, push: body.push }) : undefined;
}
