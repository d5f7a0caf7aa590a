import { createHmac, randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { pause, realTime } from "./timing.ts";

export interface Webhook {
  id: string;
  event: string;
  action: string | undefined;
  /** The JSON as it is signed and sent. */
  body: string;
}

export interface Delivery extends Omit<Webhook, "body"> {
  url: string;
  /** 0 when no answer came. */
  status: number;
  startedAt: number;
  endedAt: number;
  body?: string;
}

export interface WebhookFault {
  drop?: boolean;
  /** Extra copies, under the same delivery id. */
  repeat?: number;
  /** Goes ahead of this many webhooks that are still waiting. */
  overtake?: number;
  /** Real time before it joins the queue. Later webhooks pass it meanwhile. */
  delayMs?: number;
}

const ANSWER_WITHIN_MS = 10_000;

/** Signs and sends webhooks. Like GitHub, it never tries a failed delivery again. */
export class Webhooks {
  readonly deliveries: Delivery[] = [];
  /** Deliveries under way at once. Above 1, their order is lost. */
  concurrency = 1;
  private readonly secret: string;
  private readonly recordBodies: boolean;
  private readonly closing = new AbortController();
  private readonly queue: Webhook[] = [];
  private readonly work = new Set<Promise<void>>();
  private targets: string[] = [];
  private withheld: Webhook[] | undefined;
  private decideFault: ((webhook: Webhook) => WebhookFault | undefined) | undefined;
  private senders = 0;
  private turn = 0;

  constructor(secret: string, recordBodies: boolean) {
    this.secret = secret;
    this.recordBodies = recordBodies;
    setMaxListeners(0, this.closing.signal);
  }

  /** Several addresses take turns. With none, webhooks are lost. */
  deliverTo(urls: string | string[] | undefined): void {
    this.targets = [urls ?? []].flat();
  }

  /** Asked once about each webhook, in the order they arise, so a seeded function gives a repeatable run. */
  faults(decide: ((webhook: Webhook) => WebhookFault | undefined) | undefined): void {
    this.decideFault = decide;
  }

  /** Resolves when nothing is waiting, delayed or under way. Held webhooks don't count. */
  async idle(): Promise<void> {
    while (this.work.size > 0) await Promise.all(this.work);
  }

  get busy(): boolean {
    return this.work.size > 0;
  }

  get held(): readonly Webhook[] {
    return this.withheld ?? [];
  }

  hold(): void {
    this.withheld ??= [];
  }

  /** Ends the hold. `order` is positions in `held`, or a function of it; either may leave out or repeat webhooks. */
  release(order: number[] | ((held: Webhook[]) => Webhook[]) = (held) => held): void {
    const held = this.dropHeld();
    const chosen = Array.isArray(order) ? order.flatMap((position) => held[position] ?? []) : order(held);
    for (const webhook of chosen) this.redeliver(webhook);
  }

  /** Ends the hold, and returns what was lost. */
  dropHeld(): Webhook[] {
    const held = this.withheld ?? [];
    this.withheld = undefined;
    return held;
  }

  redeliver(webhook: Webhook): void {
    this.enqueue(webhook, {});
  }

  /** The payload is built at once, as things stand now, but only if someone may receive it. */
  send(event: string, build: () => object): void {
    if (this.targets.length === 0 && !this.withheld) return;
    const payload: { action?: string } = build();
    const webhook = { id: randomUUID(), event, action: payload.action, body: JSON.stringify(payload) };
    if (this.withheld) {
      this.withheld.push(webhook);
      return;
    }
    const fault = this.decideFault?.(webhook) ?? {};
    if (fault.drop) return;
    if (fault.delayMs) this.track(pause(fault.delayMs, this.closing.signal).then(() => this.enqueue(webhook, fault)));
    else this.enqueue(webhook, fault);
  }

  async close(): Promise<void> {
    this.targets = [];
    this.closing.abort();
    await this.idle();
  }

  private enqueue(webhook: Webhook, { overtake = 0, repeat = 0 }: WebhookFault): void {
    this.queue.splice(Math.max(0, this.queue.length - overtake), 0, webhook);
    for (let copy = 0; copy < repeat; copy++) this.queue.push(webhook);
    if (this.senders < this.concurrency) this.track(this.drain());
  }

  private track(task: Promise<void>): void {
    const tracked = task.finally(() => this.work.delete(tracked));
    this.work.add(tracked);
  }

  private async drain(): Promise<void> {
    this.senders++;
    // Lets the running verbs finish, so that their webhooks can overtake one another.
    await Promise.resolve();
    for (let webhook = this.queue.shift(); webhook; webhook = this.queue.shift()) {
      const url = this.targets[this.turn++ % this.targets.length];
      if (!url) continue;
      const { body, ...summary } = webhook;
      const startedAt = realTime();
      const status = await this.post(url, webhook);
      this.deliveries.push({
        ...summary,
        url,
        status,
        startedAt,
        endedAt: realTime(),
        ...(this.recordBodies && { body }),
      });
    }
    this.senders--;
  }

  private async post(url: string, { id, event, body }: Webhook): Promise<number> {
    const attempt = new AbortController();
    const giveUp = (): void => attempt.abort();
    const deadline = setTimeout(giveUp, ANSWER_WITHIN_MS);
    this.closing.signal.addEventListener("abort", giveUp);
    const headers = {
      "content-type": "application/json",
      "user-agent": "GitHub-Hookshot/sandbox",
      "x-github-delivery": id,
      "x-github-event": event,
      "x-hub-signature-256": `sha256=${createHmac("sha256", this.secret).update(body).digest("hex")}`,
    };
    try {
      const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal: attempt.signal });
      await response.arrayBuffer();
      return response.status;
    } catch {
      return 0;
    } finally {
      clearTimeout(deadline);
      this.closing.signal.removeEventListener("abort", giveUp);
    }
  }
}
