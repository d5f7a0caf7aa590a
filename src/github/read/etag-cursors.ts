import { isDeepStrictEqual } from "node:util";
import { type GitHub, hasNextPage, type Page, perPage, type Rest } from "../client/client.ts";
import { hasStatus, httpFailure } from "../client/errors.ts";
import type { Fetch } from "../client/fetches.ts";

/** Raise it when a summary changes its shape. ETags of another version are dropped, at the cost of one whole read. */
const version = 1;

// A token lasts an hour, and every ETag changes with it.
const keptMs = 3600_000;
const mostReaders = 32;

type ByName = Record<string, { etag: string; gist: unknown }>;

/** GitHub's ETags hold for one token, and each process has its own. */
export interface StoredEtags {
  version: number;
  readers: { id: string; changedAt: number; byName: ByName }[];
}

type Condition = { headers: { "if-none-match"?: string }; request: { fetch: Fetch } };
type Answer<Data> = { data: Data; headers: { etag?: string; link?: string; "x-ratelimit-remaining"?: string } };
export type PagedRead<Item> = (rest: Rest, page: Page & Condition) => Promise<Answer<Item[]>>;

/**
 * Reads that are made over and over, and answer only with what has changed. Of each answer it keeps the ETag and a
 * small summary, never the body. Store `etags` together with what was learnt, or the next run would skip that.
 */
export class EtagCursors {
  /** Of the hour's calls, the fewest that an answer has said are left. */
  quotaLeft = Number.POSITIVE_INFINITY;
  readonly #readers: StoredEtags["readers"];
  readonly #before: ByName;
  /** Of this run's reads alone, so that what is no longer asked for is forgotten. */
  readonly #after: ByName = {};

  constructor(
    private readonly github: GitHub,
    private readonly installation: number,
    stored: StoredEtags | undefined,
  ) {
    this.#readers = stored?.version === version ? stored.readers : [];
    this.#before = this.#readers.find(({ id }) => id === github.id)?.byName ?? {};
  }

  /** As they were stored if nothing has changed, which spares the disk. */
  get etags(): StoredEtags {
    if (isDeepStrictEqual(this.#after, this.#before)) return { version, readers: this.#readers };
    const own = { id: this.github.id, changedAt: this.github.now(), byName: this.#after };
    const others = this.#readers.filter(({ id, changedAt }) => id !== own.id && changedAt > own.changedAt - keptMs);
    return { version, readers: [own, ...others].slice(0, mostReaders) };
  }

  /** `name` must differ whenever the same answer would lead to something else. The summary may hold no user's text. */
  async read<Data, Summary>(
    name: string,
    request: (rest: Rest, condition: Condition) => Promise<Answer<Data>>,
    summarise: (answer: Answer<Data>) => Summary | Promise<Summary>,
  ): Promise<{ fresh?: Data; summary: Summary }> {
    const known = this.#before[name];
    const condition = { headers: known ? { "if-none-match": known.etag } : {}, request: { fetch: this.github.fetch } };
    try {
      const answer = await this.github.call(this.installation, (rest) => request(rest, condition));
      this.#noteQuota(answer.headers);
      const [{ etag }, summary] = [answer.headers, await summarise(answer)];
      if (etag) this.#after[name] = { etag, gist: summary };
      return { fresh: answer.data, summary };
    } catch (error) {
      if (!known || !hasStatus(error, 304)) throw error;
      this.#noteQuota(httpFailure(error)?.response?.headers ?? {});
      this.#after[name] = known;
      return { summary: known.gist as Summary };
    }
  }

  /** The items of the pages that have changed, and the summaries of all. `enough` can end the list at a page. */
  async list<Item, Summary>(
    name: string,
    request: PagedRead<Item>,
    summarise: (items: Item[]) => Summary | Promise<Summary>,
    enough?: (items: Item[]) => boolean,
  ): Promise<{ fresh: Item[]; summaries: Summary[] }> {
    const list: { fresh: Item[]; summaries: Summary[] } = { fresh: [], summaries: [] };
    for (let page = 1; ; page++) {
      const { fresh = [], summary } = await this.read(
        `${name} ${page}`,
        (rest, condition) => request(rest, { ...condition, per_page: perPage, page }),
        async (answer) => ({ more: hasNextPage(answer) && !enough?.(answer.data), own: await summarise(answer.data) }),
      );
      list.fresh.push(...fresh);
      list.summaries.push(summary.own);
      if (!summary.more) return list;
    }
  }

  #noteQuota(headers: { "x-ratelimit-remaining"?: string | number }): void {
    const left = Number(headers["x-ratelimit-remaining"]);
    if (left < this.quotaLeft) this.quotaLeft = left;
  }

  /** Keeps the ETags of what this run left out on purpose, by the first two words of their names. */
  keep(subjects: Set<string>): void {
    for (const [name, known] of Object.entries(this.#before))
      if (subjects.has(name.split(" ", 2).join(" "))) this.#after[name] ??= known;
  }

  /** Has the next run go through these answers again, since this one could not. */
  forget(...lists: string[]): void {
    for (const name of Object.keys(this.#after))
      if (lists.some((list) => name.startsWith(`${list} `))) delete this.#after[name];
  }
}
