import { recordsWait } from "../../ledger/commit-timing.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import type { InboxItem } from "../../store/inbox.ts";
import { projectionKeys } from "../../store/keys.ts";
import type { StaleProjection } from "../decide/decision.ts";
import { type Channel, cardDelay } from "./card-delay.ts";

// A runner hands in as soon as it has delivered. Until the new head has a check, nothing can merge it.
const handInWaitMs = 3000;

function channelOf(item: InboxItem | undefined): Channel {
  const kind = (item?.body as { kind?: string } | undefined)?.kind;
  return kind === "api" || kind === "comment" ? kind : "other";
}

/** By projection, how long it may wait so as to share a write with what follows. */
export async function delaysOf(
  changeset: Changeset,
  projections: StaleProjection[],
  item: InboxItem | undefined,
  now: number,
): Promise<Map<string, number>> {
  const delays = new Map<string, number>();
  const types: string[] = changeset.events.map(({ type }) => type);
  const isRunners = types.some((type) => ["DeliveryBegun", "Delivered", "RunReported"].includes(type));
  for (const { number } of changeset.changed("task"))
    delays.set(projectionKeys.card(number), await cardDelay(changeset, number, isRunners ? "api" : channelOf(item)));
  for (const { repo, head, verdict } of types.includes("Delivered") ? changeset.changed("pull") : [])
    if (verdict?.conclusion === "in_progress") delays.set(projectionKeys.check(repo, head), handInWaitMs);
  if (types.length > 0) {
    const waitMs = changeset.events.reduce((least, event) => Math.min(least, recordsWait(event)), Infinity);
    delays.set(projectionKeys.records, Math.max(Math.min(changeset.at, now) + waitMs - now, 0));
  }
  for (const { key, urgency, afresh } of projections)
    if (afresh || urgency === "withdrawal" || urgency === "outdated") delays.delete(key);
  return delays;
}
