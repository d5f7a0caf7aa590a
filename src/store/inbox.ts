import { sql } from "kysely";
import { secondOf } from "../protocol/model/values.ts";
import { chunks } from "./chunks.ts";
import type { Database } from "./schema.ts";

export interface NewInboxItem<Body = unknown> {
  /** What the act is, so that it counts once however often it arrives. A mere prompt to look has none. */
  key?: string;
  repo: number;
  thread?: string;
  /** Items are taken by the second that they were stamped in, then by rank, then as they arrived. */
  at: number;
  rank: number;
  body: Body;
  delivery?: string;
  /** When to take it up, if not at once. Until then, a webhook of the same act takes its place. */
  dueAt?: number;
}

export interface InboxItem<Body = unknown> extends NewInboxItem<Body> {
  id: number;
  receivedAt: number;
  attempts: number;
  /** Why its last try failed or, if none has, why it waits. */
  error?: string;
}

export type InboxPlace = Pick<InboxItem, "at" | "rank" | "id">;

/** The literal lets both databases use the partial index. */
const unfinished = sql<boolean>`status <> 'done'`;
const finished = { status: "done", body: null, due_at: null } as const;

export class AlreadyFinished extends Error {}

export class Inbox {
  constructor(private readonly db: Database) {}

  #unfinished(workspace: number) {
    return this.db.selectFrom("inbox").where("workspace", "=", workspace).where(unfinished);
  }

  #updatePending(id: number) {
    return this.db.updateTable("inbox").where("id", "=", id).where("status", "=", "pending");
  }

  /** Files each under the workspace that its repository belongs to, and returns the workspaces that gained any. */
  async add(items: NewInboxItem[], now: number): Promise<number[]> {
    const woken = new Set<number>();
    for (const some of chunks(items, 50)) {
      const delivered = some.flatMap(({ key, delivery }) => (key !== undefined && delivery !== undefined ? [key] : []));
      if (delivered.length > 0) {
        const waiting = this.db.deleteFrom("inbox").where("key", "in", delivered).where("delivery", "is", null);
        await waiting.where("due_at", ">", now).where("error", "is", null).execute();
      }
      const rows = some.map(({ key, repo, thread, at, rank, body, delivery, dueAt }) => ({
        workspace: sql<number>`coalesce((select workspace from repos where id = ${repo}), ${repo})`,
        key: key ?? null,
        repo,
        thread: thread ?? null,
        at: secondOf(at) * 1000,
        rank,
        body: JSON.stringify(body),
        status: "pending" as const,
        received_at: now,
        due_at: dueAt ?? now,
        attempts: 0,
        delivery: delivery ?? null,
      }));
      const insert = this.db
        .insertInto("inbox")
        .values(rows)
        .onConflict((conflict) => conflict.column("key").doNothing());
      for (const { workspace } of await insert.returning("workspace").execute()) woken.add(workspace);
    }
    return [...woken];
  }

  async known(keys: string[]): Promise<Set<string | null>> {
    const known = new Set<string | null>();
    for (const some of chunks(keys)) {
      for (const { key } of await this.db.selectFrom("inbox").select("key").where("key", "in", some).execute())
        known.add(key);
    }
    return known;
  }

  /** What is due, in order. */
  async due<Body>(workspace: number, now: number, limit: number): Promise<InboxItem<Body>[]> {
    const waiting = this.#unfinished(workspace).where("status", "=", "pending");
    const rows = await waiting
      .selectAll()
      .where("due_at", "<=", now)
      .orderBy("at")
      .orderBy("rank")
      .orderBy("id")
      .limit(limit)
      .execute();
    return rows.map((row) => ({
      id: row.id,
      key: row.key ?? undefined,
      repo: row.repo,
      thread: row.thread ?? undefined,
      at: row.at,
      rank: row.rank,
      body: JSON.parse(row.body ?? "null"),
      delivery: row.delivery ?? undefined,
      receivedAt: row.received_at,
      attempts: row.attempts,
      error: row.error ? JSON.parse(row.error) : undefined,
    }));
  }

  /** The acts and webhooks on these threads that have yet to be applied. A parked one has no due time. */
  async unapplied(workspace: number, threads: string[]): Promise<{ id: number; at: number; due_at: number | null }[]> {
    if (threads.length === 0) return [];
    const waiting = this.#unfinished(workspace).select(["id", "at", "due_at"]);
    return waiting
      .where("thread", "in", threads)
      .where((row) => row.or([row("key", "is not", null), row("delivery", "is not", null)]))
      .orderBy("id")
      .execute();
  }

  /** When the first act on these threads is due that goes before the given place in the order, if any waits. */
  async dueAhead(workspace: number, threads: string[], place: InboxPlace): Promise<number | undefined> {
    if (threads.length === 0) return undefined;
    const { at, rank, id } = place;
    // SQLite would compare (at, rank, id) only as far as the rank, and walk over all else that waits in that second.
    const ranges = [
      sql`at < ${at}`,
      sql`at = ${at} and rank < ${rank}`,
      sql`at = ${at} and rank = ${rank} and id < ${id}`,
    ];
    const ahead = ranges.map(
      (range) => sql`select due_at from inbox where workspace = ${workspace} and ${unfinished} and ${range}
        and status = 'pending' and key is not null and thread in (${sql.join(threads)})`,
    );
    const first = sql<{
      at: number | null;
    }>`select min(due_at) as at from (${sql.join(ahead, sql` union all `)}) as ahead`;
    return (await first.execute(this.db)).rows[0]?.at ?? undefined;
  }

  /** Moves an act to a later rank, if another of the same second waits on these threads. False if none does. */
  async moveBehind(workspace: number, threads: string[], item: InboxPlace, rank: number): Promise<boolean> {
    const others = await this.unapplied(workspace, threads);
    if (!others.some(({ id, at, due_at }) => id !== item.id && at === item.at && due_at !== null)) return false;
    await this.db.updateTable("inbox").set({ rank }).where("id", "=", item.id).execute();
    return true;
  }

  /** Puts an act behind the others of its second and rank. It takes a transaction. */
  async requeue(id: number): Promise<void> {
    const taken = this.db.deleteFrom("inbox").where("id", "=", id).where("status", "=", "pending").returningAll();
    for (const { id: _, ...row } of await taken.execute()) await this.db.insertInto("inbox").values(row).execute();
  }

  /** Like `add`, for a sweep: a prompt that has been put off is not repeated, and a parked one is replaced. */
  async addSwept(workspace: number, items: NewInboxItem[], now: number): Promise<void> {
    const prompts = this.#unfinished(workspace);
    const rows = await prompts.select(["id", "repo", "body", "status", "due_at"]).where("key", "is", null).execute();
    const earlier = new Map(rows.map((row) => [`${row.repo} ${row.body}`, row]));
    const fresh: NewInboxItem[] = [];
    for (const newItem of items) {
      const same = earlier.get(`${newItem.repo} ${JSON.stringify(newItem.body)}`);
      if (same?.status === "parked") await this.db.deleteFrom("inbox").where("id", "=", same.id).execute();
      // One that is due may be in hand already, with reads that are older than the sweep's.
      if ((same?.due_at ?? now) <= now) fresh.push(newItem);
    }
    await this.add(fresh, now);
  }

  /** Keeps an act's key and outcome, but not its text. Throws if another writer finished it first. */
  async finish(item: Pick<InboxItem, "id" | "key">, outcome?: unknown): Promise<void> {
    const done = { ...finished, error: null, outcome: JSON.stringify(outcome ?? null) };
    const statement =
      item.key === undefined
        ? this.db.deleteFrom("inbox").where("id", "=", item.id).returning("id")
        : this.#updatePending(item.id).set(done).returning("id");
    if ((await statement.execute()).length === 0)
      throw new AlreadyFinished(`Inbox item ${item.id} was already finished.`);
  }

  /** Undefined until the act has been decided. */
  async outcome<Outcome>(key: string): Promise<Outcome | null | undefined> {
    const row = await this.db.selectFrom("inbox").select("outcome").where("key", "=", key).executeTakeFirst();
    return row?.outcome ? JSON.parse(row.outcome) : undefined;
  }

  /** With no time, parks the item. */
  async postpone(item: InboxItem, until: number | undefined, error: string, counts = true): Promise<void> {
    const status = until === undefined ? "parked" : "pending";
    const change = {
      status,
      due_at: until ?? null,
      // A wait that is no failure keeps the cause of the last one.
      error: JSON.stringify(counts || item.attempts === 0 ? error : item.error),
      attempts: item.attempts + Number(counts),
    } as const;
    await this.#updatePending(item.id).set(change).execute();
  }

  async move(repo: number, from: number, to: number): Promise<void> {
    await this.db
      .updateTable("inbox")
      .set({ workspace: to })
      .where("workspace", "=", from)
      .where(unfinished)
      .where("repo", "=", repo)
      .execute();
  }

  /** Notes acts that a restored ledger already holds. */
  async markDone(workspace: number, keys: string[], now: number): Promise<void> {
    const done = { ...finished, outcome: "null" };
    for (const some of chunks([...new Set(keys)], 50)) {
      const rows = some.map((key) => ({
        ...done,
        workspace,
        key,
        repo: workspace,
        at: now,
        rank: 0,
        received_at: now,
        attempts: 0,
      }));
      await this.db
        .insertInto("inbox")
        .values(rows)
        .onConflict((conflict) => conflict.column("key").doUpdateSet(done))
        .execute();
    }
  }
}
