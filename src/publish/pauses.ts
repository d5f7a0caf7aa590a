import { type RepoAddress, RepoClient, type Rest, type Where } from "../github/client/client.ts";
import { httpFailure, Postponed, rateLimitEnd } from "../github/client/errors.ts";
import type { Priority } from "../github/write/budget.ts";
import { serverNotes, type WriteKind } from "../store/keys.ts";
import type { PublishContext } from "./context.ts";

const longestPauseMs = 15 * 60_000;

/** GitHub has just refused this very write, which counts as a failed try. */
export class RateLimited extends Postponed {}

/** A client on which a secondary rate limit pauses one kind of write, and leaves reads and checks to go on. */
export class PausingClient extends RepoClient {
  constructor(
    private readonly context: Pick<PublishContext, "store" | "github" | "now">,
    address: RepoAddress,
    fence: () => void | Promise<void>,
    private readonly kind: WriteKind,
    private readonly sort: string,
  ) {
    super(context.github, address, fence);
  }

  override async write<Data>(
    priority: Priority,
    request: (rest: Rest, where: Where) => Promise<{ data: Data }>,
    beforeSending?: () => Promise<void>,
  ): Promise<Data> {
    const { store, now } = this.context;
    const pausedNote = serverNotes.paused(this.address.installation, this.kind);
    const blocksNote = serverNotes.blocks(this.address.installation, this.kind);
    const pausedUntil = (await store.notes.get(0, pausedNote)) ?? 0;
    if (pausedUntil > now()) throw new Postponed(`GitHub asked for a pause in ${this.kind}.`, pausedUntil);
    const blocks = await store.notes.get(0, blocksNote);
    const pause = async (error: unknown): Promise<never> => {
      const end = rateLimitEnd(error, now());
      // The hour's quota is spent for every kind of call.
      if (end === undefined || `${httpFailure(error)?.response?.headers["x-ratelimit-remaining"]}` === "0") throw error;
      const count = blocks?.sort === this.sort ? blocks.count : 0;
      const until = Math.max(end, now() + Math.min((end - now()) * 2 ** count, longestPauseMs));
      await store.notes.set(0, pausedNote, until);
      await store.notes.set(0, blocksNote, { sort: this.sort, count: count + 1 });
      throw new RateLimited(`GitHub is blocking ${this.kind} with a secondary rate limit.`, until);
    };
    const data = await super.write(priority, (rest, where) => request(rest, where).catch(pause), beforeSending);
    if (blocks?.sort === this.sort) await store.notes.set(0, blocksNote, undefined);
    return data;
  }
}
