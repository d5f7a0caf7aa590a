import { type GitHub, hasNextPage, type Page, perPage, type Rest } from "./client.ts";
import type { Fetch } from "./fetches.ts";
import { hasStatus } from "./trouble.ts";

/** Raise it when a gist changes its shape. Marks of another version are dropped, at the cost of one whole read. */
const version = 1;

export interface Marks {
  version: number;
  byName: Record<string, { etag: string; gist: unknown }>;
}

type Condition = { headers: { "if-none-match"?: string }; request: { fetch: Fetch } };
type Answer<Data> = { data: Data; headers: { etag?: string; link?: string } };
export type PagedRead<Item> = (rest: Rest, page: Page & Condition) => Promise<Answer<Item[]>>;

/**
 * Reads that are made over and over, and answer only with what has changed. Of each answer it keeps the ETag and a
 * small gist, never the body. Store `marks` together with what was learnt, or the next run would skip that.
 */
export class Bookmarks {
  /** Of this run's reads alone, so that what is no longer asked for is forgotten. */
  readonly marks: Marks = { version, byName: {} };
  readonly #before: Marks["byName"];

  constructor(
    private readonly github: GitHub,
    private readonly installation: number,
    before: Marks | undefined,
  ) {
    this.#before = before?.version === version ? before.byName : {};
  }

  /** `name` must differ whenever the same answer would lead to something else. The gist may hold no user's text. */
  async read<Data, Gist>(
    name: string,
    call: (rest: Rest, condition: Condition) => Promise<Answer<Data>>,
    gistOf: (answer: Answer<Data>) => Gist | Promise<Gist>,
  ): Promise<{ fresh?: Data; gist: Gist }> {
    const known = this.#before[name];
    const condition = { headers: known ? { "if-none-match": known.etag } : {}, request: { fetch: this.github.fetch } };
    try {
      const answer = await this.github.call(this.installation, (rest) => call(rest, condition));
      const [{ etag }, gist] = [answer.headers, await gistOf(answer)];
      if (etag) this.marks.byName[name] = { etag, gist };
      return { fresh: answer.data, gist };
    } catch (error) {
      if (!known || !hasStatus(error, 304)) throw error;
      this.marks.byName[name] = known;
      return { gist: known.gist as Gist };
    }
  }

  /** The items of the pages that have changed, and the gists of all. `enough` can end the list at a page. */
  async list<Item, Gist>(
    name: string,
    call: PagedRead<Item>,
    gistOf: (items: Item[]) => Gist | Promise<Gist>,
    enough?: (items: Item[]) => boolean,
  ): Promise<{ fresh: Item[]; gists: Gist[] }> {
    const list: { fresh: Item[]; gists: Gist[] } = { fresh: [], gists: [] };
    for (let page = 1; ; page++) {
      const { fresh = [], gist } = await this.read(
        `${name} ${page}`,
        (rest, condition) => call(rest, { ...condition, per_page: perPage, page }),
        async (answer) => ({ more: hasNextPage(answer) && !enough?.(answer.data), own: await gistOf(answer.data) }),
      );
      list.fresh.push(...fresh);
      list.gists.push(gist.own);
      if (!gist.more) return list;
    }
  }

  /** Has the next run go through these answers again, since this one could not. */
  forget(prefix: string): void {
    for (const name of Object.keys(this.marks.byName)) if (name.startsWith(prefix)) delete this.marks.byName[name];
  }
}
