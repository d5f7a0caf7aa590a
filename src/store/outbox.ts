import { sql } from "kysely";
import type { Thread } from "../protocol/model/values.ts";
import { chunks } from "./chunks.ts";
import type { Database } from "./schema.ts";

/** What a `repository_dispatch` event says. It is sent with an `id`, and GitHub allows ten keys. */
export interface DispatchPayload {
  version: 1;
  task: number;
  stage: string;
  agent: string;
  action: string;
  repository: string;
  pull: number | null;
  text: string;
}

/** Marks a refusal to the agent whose turn it is. `since` is when its command was written. */
export interface Awaiting {
  task: number;
  since: number;
}

/** A write that must reach GitHub exactly once. */
export type Write =
  /** `otherwise` is tried if the thread takes no more comments. */
  | { kind: "comment"; thread: Thread; body: string; otherwise?: Thread; awaited?: Awaiting }
  /** On a comment, which may be one on the diff, or else on the thread itself. */
  | { kind: "reaction"; thread: Thread; comment?: number; onDiff?: true; content: "+1" | "confused" }
  /** A call that the agent's inbox makes. It counts as sent once it is stored, which starts the agent's clock. */
  | { kind: "inbox" }
  | { kind: "dispatch"; payload: DispatchPayload }
  /** Closes an issue as completed. */
  | { kind: "close"; thread: Thread }
  | { kind: "unlabel"; thread: Thread; label: string }
  /** To a discussion's thread, which may have yet to be opened; or to close the issue `duplicate` with a link to it. */
  | {
      kind: "session";
      session: string;
      body?: string;
      state?: "open" | "closed";
      label?: true;
      duplicate?: number;
      /** Its comment is up, and the rest remains. */
      commented?: true;
    }
  | { kind: "issue"; repo: number; title: string; body: string; labels: string[] };

export interface Intent {
  /** Unique in the workspace: a second intent with the same key is dropped. */
  key: string;
  write: Write;
  /** Groups the writes that depend on each other, such as the calls about one task, of which only the latest matters. */
  slot?: string;
  /** It may be on GitHub already, so look before sending. */
  unsure?: boolean;
}

export interface OutboxItem extends Intent {
  id: number;
  /** The task whose turn it is part of. Answers have none. */
  task?: number;
  attempts: number;
  /** Why the last try failed. */
  error?: string;
}

// Answers go first, and then the calls and labels of each task, the oldest task first.
const taskOfSlot = sql<number>`case when slot like 'call:%' then cast(substr(slot, 6) as integer)
  when slot like 'unlabel:%' then cast(substr(slot, 9) as integer) else 0 end`;

export class Outbox {
  constructor(private readonly db: Database) {}

  #of(workspace: number) {
    return this.db.selectFrom("outbox").where("workspace", "=", workspace);
  }

  async add(workspace: number, { key, write, slot, unsure }: Intent, now: number): Promise<void> {
    const waiting = { status: unsure ? "sending" : "pending", body: JSON.stringify(write), due_at: now } as const;
    const progress = write.kind === "inbox" ? ({ status: "sent", sent_at: now } as const) : waiting;
    await this.db
      .insertInto("outbox")
      .values({ workspace, key, slot, created_at: now, attempts: 0, ...progress })
      .onConflict((conflict) => conflict.columns(["workspace", "key"]).doNothing())
      .execute();
  }

  async has(workspace: number, key: string): Promise<boolean> {
    const row = this.#of(workspace).select("id").where("key", "=", key);
    return (await row.executeTakeFirst()) !== undefined;
  }

  /** How many writes, sent or not, the slot has had. */
  async count(workspace: number, slot: string): Promise<number> {
    const writes = this.#of(workspace).select(({ fn }) => fn.countAll<number>().as("count"));
    return (await writes.where("slot", "=", slot).executeTakeFirstOrThrow()).count;
  }

  /** Drops calls that were overtaken before they could be sent. */
  async clearSlot(workspace: number, slot: string): Promise<void> {
    await this.db
      .deleteFrom("outbox")
      .where("workspace", "=", workspace)
      .where("slot", "=", slot)
      .where("status", "<>", "sent")
      .execute();
  }

  /** The first write of the slot that goes before this one and has yet to be sent. */
  async earlier(workspace: number, slot: string, id: number): Promise<{ dueAt: number; attempts: number } | undefined> {
    const writes = this.#of(workspace).select(["due_at", "attempts"]);
    const waiting = writes.where("slot", "=", slot).where("id", "<", id).where("due_at", "is not", null);
    const row = await waiting.orderBy("id").limit(1).executeTakeFirst();
    return row && { dueAt: row.due_at ?? 0, attempts: row.attempts };
  }

  /** When the latest write of each slot was sent. A slot that has none is left out. */
  async lastSent(workspace: number, slots: string[]): Promise<Map<string | null, number | "untold">> {
    const sent = new Map<string | null, number | "untold">();
    for (const some of chunks(slots)) {
      const latest = this.#of(workspace)
        .select(sql<number>`max(id)`.as("id"))
        .where("slot", "in", some)
        .groupBy("slot");
      const rows = await this.db.selectFrom("outbox").select(["slot", "sent_at"]).where("id", "in", latest).execute();
      for (const { slot, sent_at } of rows) sent.set(slot, sent_at ?? "untold");
    }
    return sent;
  }

  async next(workspace: number, now: number): Promise<OutboxItem | undefined> {
    const waiting = this.#of(workspace).selectAll().select(taskOfSlot.as("task")).where(sql<boolean>`status <> 'sent'`);
    const row = await waiting.where("due_at", "<=", now).orderBy(taskOfSlot).orderBy("id").limit(1).executeTakeFirst();
    if (!row) return undefined;
    return {
      id: row.id,
      key: row.key,
      slot: row.slot ?? undefined,
      task: row.task || undefined,
      write: JSON.parse(row.body ?? "null"),
      unsure: row.status === "sending",
      attempts: row.attempts,
      error: row.error ? JSON.parse(row.error) : undefined,
    };
  }

  /** False if the write was overtaken meanwhile. */
  async begin(id: number, write: Write): Promise<boolean> {
    const update = this.db.updateTable("outbox").set({ status: "sending", body: JSON.stringify(write) });
    return (await update.where("id", "=", id).returning("id").execute()).length > 0;
  }

  async finish(id: number, now: number): Promise<void> {
    const sent = { status: "sent", sent_at: now, due_at: null, body: null, error: null } as const;
    await this.db.updateTable("outbox").set(sent).where("id", "=", id).execute();
  }

  /** With no time, parks it. */
  async postpone(item: OutboxItem, until: number | undefined, error: string, counts = true): Promise<void> {
    const status = until === undefined ? "parked" : undefined;
    const change = {
      status,
      due_at: until ?? null,
      // A wait that is no failure keeps the cause of the last one.
      error: JSON.stringify(counts ? error : (item.error ?? error)),
      attempts: item.attempts + Number(counts),
    } as const;
    await this.db.updateTable("outbox").set(change).where("id", "=", item.id).execute();
  }
}
