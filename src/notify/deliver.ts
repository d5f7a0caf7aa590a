import type { Logger } from "pino";
import { Notifications } from "../store/notifications.ts";
import type { Store } from "../store/store.ts";
import type { Receiver } from "./receivers.ts";
import { send, sendTimeoutMs } from "./send.ts";
import { services } from "./services.ts";

export interface Surroundings {
  store: Store;
  log: Logger;
  now: () => number;
}

/** If the sender dies, the message is sent again after this long: by then its post has ended either way. */
export const claimMs = sendTimeoutMs + 5000;
const firstRetryMs = 5000;
const longestRetryMs = 15 * 60_000;

/** Sends the receiver's next message, if one is due and no other replica is at it. */
export async function deliverNext(
  { store, log, now }: Surroundings,
  receiver: Receiver,
  cutOff: AbortSignal,
): Promise<void> {
  const row = await new Notifications(store.db).claim(receiver.id, now(), now() + claimMs);
  if (!row) return;
  const refusal = await send(receiver, { id: row.id, message: JSON.parse(row.body), now: now() }, cutOff);
  const waitMs = refusal?.pauseMs ?? Math.min(firstRetryMs * 2 ** row.attempts, longestRetryMs);
  await store.transaction(async ({ db }) => {
    const outbox = new Notifications(db);
    await outbox.rest(receiver.id, now() + Math.max(services[receiver.kind].gapMs, refusal?.pauseMs ?? 0));
    await (refusal ? outbox.failed(row, refusal.reason, now() + waitMs) : outbox.sent(row, now()));
  });
  const about = { receiver: receiver.name, workspace: row.workspace, kind: row.kind };
  if (refusal) log.warn({ ...about, reason: refusal.reason }, "A notification was not taken, and will be sent again");
  else log.info(about, "Notified");
}
