import type { Selectable } from "kysely";
import type { NoteKey } from "./keys.ts";
import type { Database, Tables } from "./schema.ts";

export type Notification = Selectable<Tables["notifications"]>;

/** What one receiver has been told of one workspace. It changes in one transaction with the outbox. */
export interface Told {
  /** The head of the ledger when this last changed. */
  seq: number;
  /** The keys of the needs that still wait or may yet come back, and that a message has named. */
  needs: string[];
  /** Those of them that are in the latest message, which may still be in the outbox. */
  latest: string[];
  /** Where the next digest starts. */
  digest: { seq: number; at: number };
  /** Where the latest digest started. */
  digestBefore?: Told["digest"];
}

export function toldNote(receiver: string): NoteKey<Told> {
  return `told:${receiver}`;
}

/** The outbox for the receivers of PAIDAN_NOTIFY: at most one message of each kind for a receiver and a workspace. */
export class Notifications {
  constructor(private readonly db: Database) {}

  /** Makes other transactions that lock this receiver wait for this one, as all do on SQLite. */
  async lock(receiver: string): Promise<void> {
    await this.db
      .insertInto("receivers")
      .values({ id: receiver, not_before: 0 })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ id: receiver }))
      .execute();
  }

  async add(
    message: Pick<Notification, "id" | "receiver" | "workspace" | "kind" | "body">,
    now: number,
  ): Promise<void> {
    await this.db
      .insertInto("notifications")
      .values({ ...message, created_at: now, due_at: now, attempts: 0 })
      .execute();
  }

  async remove(id: string): Promise<void> {
    await this.db.deleteFrom("notifications").where("id", "=", id).execute();
  }

  /** Oldest first, and without their bodies. */
  waiting(where: { receiver?: string; workspace?: number } = {}): Promise<Omit<Notification, "body">[]> {
    return this.db
      .selectFrom("notifications")
      .select(["id", "receiver", "workspace", "kind", "created_at", "due_at", "attempts", "error"])
      .where((row) => row.and(where))
      .orderBy("created_at")
      .execute();
  }

  async receiversDue(now: number): Promise<string[]> {
    const joined = this.db.selectFrom("notifications").innerJoin("receivers", "receivers.id", "receiver");
    const due = joined.select("receiver").distinct().where("due_at", "<=", now).where("not_before", "<=", now);
    return (await due.execute()).map(({ receiver }) => receiver);
  }

  /** Gives the receiver's next message to one caller, and keeps every other from the receiver until `until`. */
  async claim(receiver: string, now: number, until: number): Promise<Notification | undefined> {
    const free = this.db.updateTable("receivers").where("id", "=", receiver).where("not_before", "<=", now);
    if (!(await free.set({ not_before: until }).returning("id").executeTakeFirst())) return undefined;
    const due = this.db.selectFrom("notifications").where("receiver", "=", receiver).where("due_at", "<=", now);
    const message = await due.selectAll().orderBy("due_at").limit(1).executeTakeFirst();
    if (!message) await this.rest(receiver, now);
    return message;
  }

  /** Ends a claim. Nothing is sent to the receiver before `until`. */
  async rest(receiver: string, until: number): Promise<void> {
    await this.db.updateTable("receivers").set({ not_before: until }).where("id", "=", receiver).execute();
  }

  async sent({ id, receiver }: Notification, now: number): Promise<void> {
    await this.remove(id);
    await this.db.updateTable("receivers").set({ sent_at: now }).where("id", "=", receiver).execute();
  }

  async failed({ id, attempts }: Notification, reason: string, retryAt: number): Promise<void> {
    const change = { attempts: attempts + 1, error: JSON.stringify(reason), due_at: retryAt };
    await this.db.updateTable("notifications").set(change).where("id", "=", id).execute();
  }

  async lastSentAt(receiver: string): Promise<number | undefined> {
    const row = await this.db.selectFrom("receivers").select("sent_at").where("id", "=", receiver).executeTakeFirst();
    return row?.sent_at ?? undefined;
  }

  /** For messages to receivers that have left the file. */
  async prune(createdBefore: number): Promise<void> {
    await this.db.deleteFrom("notifications").where("created_at", "<", createdBefore).execute();
  }
}
