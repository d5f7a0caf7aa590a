import type { InboxPayload } from "../../github/webhooks/inbox-payloads.ts";
import type { Runtime } from "../runtime.ts";
import { fireTimer } from "../schedule/timers.ts";
import { Batch, type Item } from "./batch.ts";
import { outOfOrder } from "./same-second.ts";
import { putOff, takeItem } from "./take-item.ts";

const itemsPerBatch = 50;

/** Takes one batch of the inbox, and starts over whenever something earlier turns up. False if nothing was due. */
async function takeAll(batch: Batch, stopped: AbortSignal): Promise<boolean> {
  const { store, backpressure, now } = batch.runtime;
  // What was put off waits for GitHub to answer otherwise.
  const failed = new Set<number>();
  const isCovered = ({ id, key, thread, delivery }: Item): boolean =>
    !failed.delete(id) &&
    (batch.taken.has(id) || (batch.turnedUp.has(key ?? thread) && (key !== undefined || delivery === undefined)));
  for (let isThrough = false; !isThrough && !stopped.aborted; ) {
    const items = await store.inbox.due<InboxPayload>(batch.workspace, now(), itemsPerBatch);
    const late = outOfOrder(items);
    if (late.length > 0) {
      await store.transaction(async ({ inbox }) => {
        for (const { id } of late) await inbox.requeue(id);
      });
      continue;
    }
    // What a webhook, a call or a sweep brought after the batch's reads needs reads of its own.
    if (!items.every(isCovered)) batch.forgetReads();
    for (const { id, thread, at, body } of items) {
      batch.taken.add(id);
      if (body.kind === "look" && body.always) batch.announced.set(thread, at);
    }
    isThrough = true;
    for (const item of items) {
      if (!isThrough || stopped.aborted) break;
      await backpressure.pause();
      isThrough = await takeItem(batch, item).catch(async (error) => {
        failed.add(item.id);
        await putOff(batch, item, error);
        return true;
      });
    }
  }
  return batch.taken.size > 0;
}

/** Applies all that is due in a workspace: the inbox in order of time, then the timers. The caller holds its lock. */
export async function drain(runtime: Runtime, workspace: number, stopped: AbortSignal): Promise<void> {
  while (!stopped.aborted) {
    const batch = new Batch(runtime, workspace);
    if (await takeAll(batch, stopped)) continue;
    const [timer] = await runtime.store.clocks.dueTimers(workspace, runtime.now());
    if (timer === undefined) return;
    if (await fireTimer(batch, timer)) continue;
    await takeAll(batch, stopped);
    if ((await runtime.store.clocks.dueTimers(workspace, runtime.now())).includes(timer))
      await fireTimer(batch, timer, { isLastTry: true });
  }
}
