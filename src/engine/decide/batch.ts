import type { RepoClient } from "../../github/client/client.ts";
import type { ShownPull } from "../../github/read/pulls.ts";
import type { InboxPayload } from "../../github/webhooks/inbox-payloads.ts";
import { type Thread, threadKey } from "../../protocol/model/values.ts";
import type { InboxItem } from "../../store/inbox.ts";
import { clientFor, type Runtime } from "../runtime.ts";

export type Item = InboxItem<InboxPayload>;

/**
 * What is due in a workspace. All of it had arrived before the batch began, so whatever the batch reads
 * from GitHub is fresh for all of it, and is read once.
 */
export class Batch {
  /** The inbox items that it has taken up. */
  readonly taken = new Set<number>();
  /** What its own reads added to the inbox: acts by their keys, and pull requests by their threads. */
  readonly turnedUp = new Set<string | undefined>();
  /** By thread, the stamp of a label whose webhook came before the reads, which therefore began after it was applied. */
  readonly announced = new Map<string | undefined, number>();
  /** By thread, what its last read showed of events: the latest stamp, and whether any was new. */
  readonly events = new Map<string, { lastAt: number; turnedUp: boolean }>();
  /** By thread, the heads that no ref could confirm, such as those in a private fork. */
  readonly unconfirmed = new Map<string, string>();
  /** Nothing that it has read is older than this. */
  readsFrom: number;
  readonly #read = new Map<string, Promise<unknown>>();

  constructor(
    readonly runtime: Runtime,
    readonly workspace: number,
  ) {
    this.readsFrom = runtime.now();
  }

  once<Result>(name: string, read: () => Promise<Result>): Promise<Result> {
    const known = this.#read.get(name);
    if (known) return known as Promise<Result>;
    const reading = read();
    this.#read.set(name, reading);
    reading.catch(() => this.#read.delete(name));
    return reading;
  }

  forgetReads(): void {
    this.readsFrom = this.runtime.now();
    this.#read.clear();
    this.turnedUp.clear();
    this.events.clear();
    this.unconfirmed.clear();
  }

  forget(...names: string[]): void {
    for (const name of names) this.#read.delete(name);
  }

  has(name: string): boolean {
    return this.#read.has(name);
  }

  client(repo: number): Promise<RepoClient> {
    return this.once(`client ${repo}`, () => clientFor(this.runtime, repo));
  }

  /** A content repository that is archived or out of reach. Its gates fail, so that the rest of the work can go on. */
  async isAway(repo: number): Promise<boolean> {
    return repo !== this.workspace && (await this.client(repo)).address.active === false;
  }

  /** Notes a copy of a pull request that came with a list or a webhook. Its head has yet to be confirmed. */
  sawPull(shown: ShownPull): void {
    this.forgetPull(shown.snapshot);
    this.#read.set(`shown pull ${threadKey(shown.snapshot)}`, Promise.resolve(shown));
  }

  forgetPull(pull: Thread): void {
    this.forget(`shown pull ${threadKey(pull)}`, `pull ${threadKey(pull)}`);
  }
}
