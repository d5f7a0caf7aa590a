import { setTimeout as sleep } from "node:timers/promises";
import type { Workspace } from "../protocol/model/workspace.ts";
import type { Need } from "../protocol/needs.ts";
import type { Sites } from "../render/digest-views.ts";
import { readNeeds } from "../store/needs.ts";
import { Notifications } from "../store/notifications.ts";
import { deliverNext, type Surroundings } from "./deliver.ts";
import { queueFor } from "./queue.ts";
import { hearsOf, type Receiver } from "./receivers.ts";
import { Relapses } from "./relapses.ts";

const tickMs = 500;
/** A burst is over when a look finds no need that the look before did not. */
export const lookMs = 3000;
const longestBurstMs = 30_000;
/** A digest's time comes, a pull request changes, work is parked or the App is removed with nothing new in the ledger. */
export const idleLookMs = 60_000;
const keptMs = 7 * 86_400_000;
const stopGraceMs = 3000;

/** The last look at a workspace. Losing it only makes the next message a moment later. */
interface Seen {
  seq: number;
  at: number;
  keys: Set<string>;
  burstSince?: number;
  isBehind: boolean;
  relapses: Relapses;
}

/** Tells the receivers what waits for a person. It only reads what decisions have stored, so none waits for it. */
export class Notifier {
  readonly #seen = new Map<number, Seen>();
  readonly #sending = new Map<string, Promise<void>>();
  readonly #cutOff = new AbortController();
  #lookedAt = Number.NEGATIVE_INFINITY;
  #prunedAt = Number.NEGATIVE_INFINITY;
  #lastFault: string | undefined;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly receivers: Receiver[],
    private readonly sites: Sites,
  ) {}

  /** A database that is away would otherwise fill the log twice a second. */
  readonly #report = (error: unknown): void => {
    const reason = `${error}`;
    if (reason !== this.#lastFault) this.surroundings.log.error({ reason }, "Could not work on notifications");
    this.#lastFault = reason;
  };

  /** Where several entries with one address cover the workspace, the first counts. */
  #receiversOf(workspace: Workspace): Receiver[] {
    const all = this.receivers.filter((receiver) => hearsOf(receiver, workspace));
    return all.filter((receiver) => all.find(({ id }) => id === receiver.id) === receiver);
  }

  #burstSince(seen: Seen | undefined, needs: Need[], now: number): number | undefined {
    if (needs.every(({ key }) => seen?.keys.has(key))) return undefined;
    const since = seen?.burstSince ?? now;
    return now - since < longestBurstMs ? since : undefined;
  }

  async #look(id: number): Promise<void> {
    const { store } = this.surroundings;
    const [seen, { seq }, now] = [this.#seen.get(id), await store.ledger.head(id), this.surroundings.now()];
    if (seen?.seq === seq && !seen.isBehind && Math.abs(now - seen.at) < idleLookMs) return;
    const state = store.state(id);
    const workspace = await state.get("workspace", "");
    const listening = workspace?.roster ? this.#receiversOf(workspace) : [];
    const found = listening.length > 0 ? await readNeeds(store, state, now) : [];
    // A hub whose roster was removed is silent, unless that has stopped tasks.
    const isOff = workspace?.removed && !found.some(({ kind }) => kind === "roster");
    const [receivers, needs] = isOff ? [[], []] : [listening, found];
    const burstSince = this.#burstSince(seen, needs, now);
    const relapses = seen?.relapses ?? new Relapses(now);
    relapses.see(needs, receivers.length > 0 && (await store.backlog.isRetrying(id)), now);
    const [isBurst, mayReturn] = [burstSince !== undefined, (key: string) => relapses.mayReturn(key, now)];
    const look = workspace && { workspace, sites: this.sites, now, seq, needs, isBurst, mayReturn };
    let isBehind = isBurst;
    for (const receiver of receivers) if (look && (await queueFor(store, receiver, look))) isBehind = true;
    this.#seen.set(id, { seq, at: now, keys: new Set(needs.map(({ key }) => key)), burstSince, isBehind, relapses });
  }

  /** Queues what is new and starts what is due. It does not wait for any receiver. */
  async tick(): Promise<void> {
    const { store, now } = this.surroundings;
    const outbox = new Notifications(store.db);
    if (Math.abs(now() - this.#lookedAt) >= lookMs) {
      this.#lookedAt = now();
      const hubs = (await store.repos.list()).filter(({ id, workspace, config }) => config && id === workspace);
      for (const { id } of hubs) await this.#look(id).catch(this.#report);
    }
    if (now() - this.#prunedAt >= keptMs / 7) {
      this.#prunedAt = now();
      await outbox.prune(now() - keptMs);
    }
    for (const id of await outbox.receiversDue(now())) {
      const receiver = this.receivers.find((each) => each.id === id);
      if (!receiver || this.#sending.has(id)) continue;
      const delivery = deliverNext(this.surroundings, receiver, this.#cutOff.signal).catch(this.#report);
      this.#sending.set(
        id,
        delivery.finally(() => this.#sending.delete(id)),
      );
    }
  }

  /** Resolves when no post is under way. */
  async idle(): Promise<void> {
    await Promise.all(this.#sending.values());
  }

  /** Works until the server stops. A post that is under way then gets a moment to end, so that it is not repeated. */
  async run(stopped: AbortSignal): Promise<void> {
    while (!stopped.aborted) {
      await this.tick().catch(this.#report);
      await sleep(tickMs, undefined, { signal: stopped }).catch(() => {});
    }
    const impatience = setTimeout(() => this.#cutOff.abort(), stopGraceMs);
    await this.idle();
    clearTimeout(impatience);
  }
}
