import { createHash } from "node:crypto";
import { sql } from "kysely";
import { LRUCache } from "lru-cache";
import {
  type Documents,
  type Entry,
  type Found,
  indexOf,
  type Kind,
  type Query,
  type State,
  type Stored,
} from "../protocol/model/state.ts";
import { chunks } from "./chunks.ts";
import type { Database } from "./schema.ts";

// PostgreSQL can't index long values. A shortened term finds a few documents too many, which every caller sifts.
const longestTerm = 500;

// Neither database keeps NUL or half a surrogate pair, and the last code point of all is what ends a prefix's range.
const unfit = /[\0\p{Surrogate}\u{10FFFF}]/gu;

function termOf(term: string): string {
  return term.slice(0, longestTerm).replace(unfit, "\uFFFD");
}

function keyOf(key: string | number): string {
  const text = `${key}`;
  return text.length > 200 || termOf(text) !== text ? createHash("sha256").update(text, "utf16le").digest("hex") : text;
}

/** The documents that one query found, by key. `size` is in characters of JSON. */
type Parsed = Map<string, { updatedAt: number; size: number; document: unknown }>;

/** What `findShared` has read through each connection, up to this many characters of JSON. */
const parsedByDatabase = new WeakMap<Database, LRUCache<string, Parsed>>();
const parsedCharacters = 16_000_000;
/** Few enough that their text is garbage before the collector would have to move it. */
const bodiesAtOnce = 50;

/** One workspace's state. It remembers what it has read, so make a new one for each decision or request. */
export class WorkspaceState implements State, Stored {
  readonly #read = new Map<string, Promise<unknown>>();
  readonly #shared: { kind: Kind; parsed: Parsed }[] = [];

  constructor(
    private readonly db: Database,
    readonly workspace: number,
  ) {}

  #once<Result>(name: string, read: () => Promise<Result>): Promise<Result> {
    if (!this.#read.has(name)) this.#read.set(name, read());
    return this.#read.get(name) as Promise<Result>;
  }

  #rows(table: "documents" | "terms", kind: Kind) {
    return this.db.selectFrom(table).where("workspace", "=", this.workspace).where("kind", "=", kind);
  }

  #documents(kind: Kind) {
    return this.#rows("documents", kind).select("body");
  }

  #sharedDocument(kind: Kind, key: string): unknown {
    return this.#shared.find((each) => each.kind === kind && each.parsed.has(key))?.parsed.get(key)?.document;
  }

  async #load<K extends Kind>(kind: K, keys: string[]): Promise<Found<K>[]> {
    const found: Found<K>[] = [];
    for (const key of keys) {
      const document = await this.get(kind, key);
      if (document) found.push({ key, document });
    }
    return found;
  }

  get<K extends Kind>(kind: K, key: string | number): Promise<Documents[K] | undefined> {
    return this.#once(`${kind} ${key}`, async () => {
      const shared = this.#sharedDocument(kind, `${key}`);
      if (shared) return shared;
      const row = await this.#documents(kind).where("key", "=", keyOf(key)).executeTakeFirst();
      return row && JSON.parse(row.body);
    });
  }

  #keyQueries(kind: Kind, { equal = [], prefix = [], limit }: Query) {
    const terms = this.#rows("terms", kind).select("key");
    return [
      ...chunks(equal.map(termOf)).map((some) => terms.where("term", "in", some)),
      ...[...new Set(prefix.map(termOf))].map((start) => {
        const range = terms.where("term", ">=", start).where("term", "<", `${start}\u{10FFFF}`);
        return limit === undefined ? range : range.orderBy("term").limit(limit);
      }),
    ];
  }

  async keys(kind: Kind, query: Query): Promise<string[]> {
    const keys = new Set<string>();
    for (const some of this.#keyQueries(kind, query)) for (const { key } of await some.execute()) keys.add(key);
    return [...keys].sort();
  }

  /** Reads many documents in few queries, for `get` to hand out. */
  async #preload(kind: Kind, keys: string[]): Promise<string[]> {
    for (const some of chunks(
      keys.filter((key) => !this.#read.has(`${kind} ${key}`) && !this.#sharedDocument(kind, key)),
    )) {
      for (const { key, body } of await this.#documents(kind).select("key").where("key", "in", some).execute()) {
        await this.#once(`${kind} ${key}`, async () => JSON.parse(body));
      }
    }
    return keys;
  }

  async search<K extends Kind>(kind: K, query: Query): Promise<Found<K>[]> {
    const keys = async (): Promise<string[]> => this.#preload(kind, await this.keys(kind, query));
    return this.#load(kind, await this.#once(JSON.stringify([kind, query]), keys));
  }

  async find<K extends Kind>(kind: K, query: Query): Promise<Documents[K][]> {
    return (await this.search(kind, query)).map(({ document }) => document);
  }

  /**
   * Like `find`, for what is read whole again and again, such as all open tasks. Only the documents that have changed
   * since the last call are fetched and parsed. The rest are the same objects as then, so nobody may alter them.
   */
  findShared<K extends Kind>(kind: K, query: Query): Promise<Documents[K][]> {
    const name = JSON.stringify(["shared", this.workspace, kind, query]);
    return this.#once(name, async () => {
      const cache = parsedByDatabase.get(this.db) ?? new LRUCache<string, Parsed>({ maxSize: parsedCharacters });
      parsedByDatabase.set(this.db, cache);
      const parsed = await this.#parseChanged(kind, query, cache.get(name));
      cache.set(name, parsed, { size: [...parsed.values()].reduce((sum, { size }) => sum + size, name.length) });
      this.#shared.push({ kind, parsed });
      return [...parsed.keys()].sort().map((key) => parsed.get(key)?.document as Documents[K]);
    });
  }

  async #parseChanged(kind: Kind, query: Query, before: Parsed | undefined): Promise<Parsed> {
    const stamps = this.#rows("documents", kind).select(["key", "updated_at"]);
    const parsed: Parsed = new Map();
    // With nothing to compare them with, the stamps are not worth a query of their own.
    const changed = before ? [] : await this.keys(kind, query);
    for (const some of before ? this.#keyQueries(kind, query) : []) {
      for (const { key, updated_at } of await stamps.where("key", "in", some).execute()) {
        const known = before?.get(key);
        if (known?.updatedAt === updated_at) parsed.set(key, known);
        else changed.push(key);
      }
    }
    for (const some of chunks(changed, bodiesAtOnce)) {
      for (const { key, updated_at, body } of await stamps.select("body").where("key", "in", some).execute())
        parsed.set(key, { updatedAt: updated_at, size: body.length, document: JSON.parse(body) });
    }
    return parsed;
  }

  /** In the order of the keys, leaving out those that have no document. */
  async getAll<K extends Kind>(kind: K, keys: (string | number)[]): Promise<Documents[K][]> {
    const found = await this.#load(kind, await this.#preload(kind, keys.map(String)));
    return found.map(({ document }) => document);
  }

  /** By the terms that begin with `prefix` and have `part` somewhere after it. It reads every term of the prefix. */
  async findContaining<K extends Kind>(kind: K, prefix: string, part: string, limit: number): Promise<Documents[K][]> {
    const literal = (text: string): string => termOf(text).replace(/[!%_]/g, "!$&");
    const rows = await this.#rows("terms", kind)
      .select("key")
      .distinct()
      .where("term", ">=", termOf(prefix))
      .where("term", "<", `${termOf(prefix)}\u{10FFFF}`)
      .where(sql<boolean>`term like ${`${literal(prefix)}%${literal(part)}%`} escape '!'`)
      .limit(limit)
      .execute();
    return this.getAll(
      kind,
      rows.map(({ key }) => key),
    );
  }

  /** For each term that begins with `prefix`, how many documents have it, and the key of one. `keys` narrows the count. */
  async countByTerm(kind: Kind, prefix: string, keys?: string[]): Promise<Map<string, { count: number; key: string }>> {
    const grouped = this.#rows("terms", kind)
      .select(["term", sql<number>`count(*)`.as("count"), sql<string>`min(key)`.as("key")])
      .where("term", ">=", termOf(prefix))
      .where("term", "<", `${termOf(prefix)}\u{10FFFF}`)
      .groupBy("term")
      .orderBy("term");
    const counts = new Map<string, { count: number; key: string }>();
    for (const query of keys ? chunks(keys).map((some) => grouped.where("key", "in", some)) : [grouped]) {
      for (const { term, count, key } of await query.execute())
        counts.set(term, { count: count + (counts.get(term)?.count ?? 0), key });
    }
    return counts;
  }

  /** In the order of their keys, so that paging misses nothing that changes meanwhile. `prefix` is of an index term. */
  async page<K extends Kind>(kind: K, limit: number, after = "", prefix?: string): Promise<Found<K>[]> {
    const table = prefix === undefined ? "documents" : "terms";
    const keys = this.#rows(table, kind).select("key").distinct().where("key", ">", termOf(after));
    const some =
      prefix === undefined
        ? keys
        : keys.where("term", ">=", termOf(prefix)).where("term", "<", `${termOf(prefix)}\u{10FFFF}`);
    const page = (await some.orderBy("key").limit(limit).execute()).map(({ key }) => key);
    return this.#load(kind, page);
  }

  /** The most recently changed first. */
  async recent<K extends Kind>(kind: K, limit: number, offset = 0): Promise<Documents[K][]> {
    const rows = await this.#documents(kind)
      .orderBy("updated_at", "desc")
      .orderBy("key", "desc")
      .limit(limit)
      .offset(offset)
      .execute();
    return rows.map(({ body }) => JSON.parse(body));
  }

  async save(entry: Entry, now: number): Promise<void> {
    const identity = { workspace: this.workspace, kind: entry.kind, key: keyOf(entry.key) };
    const content = { body: JSON.stringify(entry.document), updated_at: now };
    // Every save moves the stamp, even within one millisecond, since `findShared` goes by it.
    const updated_at = sql<number>`case when excluded.updated_at > documents.updated_at
      then excluded.updated_at else documents.updated_at + 1 end`;
    await this.db
      .insertInto("documents")
      .values({ ...identity, ...content })
      .onConflict((conflict) => conflict.columns(["workspace", "kind", "key"]).doUpdateSet({ ...content, updated_at }))
      .execute();
    const rows = await this.#rows("terms", entry.kind).select("term").where("key", "=", identity.key).execute();
    const [had, wanted] = [new Set(rows.map(({ term }) => term)), new Set(indexOf(entry).map(termOf))];
    for (const some of chunks([...had].filter((term) => !wanted.has(term)))) {
      await this.db
        .deleteFrom("terms")
        .where((row) => row.and(identity))
        .where("term", "in", some)
        .execute();
    }
    for (const some of chunks([...wanted].filter((term) => !had.has(term)))) {
      await this.db
        .insertInto("terms")
        .values(some.map((term) => ({ ...identity, term })))
        .execute();
    }
  }
}

/** Indexes every document afresh, for a release that spells terms in another way. */
export async function rebuildTerms(db: Database): Promise<void> {
  await db.deleteFrom("terms").execute();
  const inOrder = db.selectFrom("documents").selectAll().orderBy("workspace").orderBy("kind").orderBy("key").limit(200);
  let page = await inOrder.execute();
  for (let last = page.at(-1); last; last = page.at(-1)) {
    const rows = page.flatMap(({ workspace, kind, key, body }) => {
      const terms = indexOf({ kind, key, document: JSON.parse(body) } as Entry).map(termOf);
      return [...new Set(terms)].map((term) => ({ workspace, kind, key, term }));
    });
    for (const some of chunks(rows)) await db.insertInto("terms").values(some).execute();
    const isAfter = sql<boolean>`(workspace, kind, key) > (${last.workspace}, ${last.kind}, ${last.key})`;
    page = await inOrder.where(isAfter).execute();
  }
}
