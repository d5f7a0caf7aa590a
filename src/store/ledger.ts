import { genesis, type LedgerEntry, type LedgerHead } from "../ledger/chain.ts";
import type { Event, EventOf } from "../protocol/model/events.ts";
import { chunks } from "./chunks.ts";
import type { Database } from "./schema.ts";

function taskOf(event: Event): number | null {
  if (event.type === "FailureRecorded") return event.failure.task ?? null;
  if (event.type === "ForceUnlock") return "task" in event.what ? event.what.task : null;
  return "task" in event ? event.task : null;
}

export class Ledger {
  constructor(private readonly db: Database) {}

  async head(workspace: number): Promise<LedgerHead> {
    const last = this.db.selectFrom("ledger").select(["seq", "hash"]).where("workspace", "=", workspace);
    return (await last.orderBy("seq", "desc").limit(1).executeTakeFirst()) ?? genesis;
  }

  /** Fails if another writer has appended since the head was read, which rolls the whole decision back. */
  async append(workspace: number, entries: LedgerEntry[]): Promise<void> {
    for (const some of chunks(entries)) {
      const rows = some.map((entry) => {
        const { seq, hash, event } = entry;
        return { workspace, seq, hash, type: event.type, task: taskOf(event), body: JSON.stringify(entry) };
      });
      await this.db.insertInto("ledger").values(rows).execute();
    }
  }

  #entries(workspace: number) {
    return this.db.selectFrom("ledger").select("body").where("workspace", "=", workspace).orderBy("seq");
  }

  async after(workspace: number, seq: number, limit = 5000): Promise<LedgerEntry[]> {
    const rows = await this.#entries(workspace).where("seq", ">", seq).limit(limit).execute();
    return rows.map(({ body }) => JSON.parse(body));
  }

  async ofTask(workspace: number, task: number): Promise<LedgerEntry[]> {
    const rows = await this.#entries(workspace).where("task", "=", task).execute();
    return rows.map(({ body }) => JSON.parse(body));
  }

  /** Each task's events of these types, in their order. */
  async ofTasks<Type extends Event["type"]>(
    workspace: number,
    tasks: number[],
    types: Type[],
  ): Promise<EventOf<Type>[]> {
    const events: EventOf<Type>[] = [];
    for (const some of chunks(tasks)) {
      const ofTypes = this.db
        .selectFrom("ledger")
        .select("body")
        .where("workspace", "=", workspace)
        .where("type", "in", types);
      const rows = await ofTypes.where("task", "in", some).orderBy("task").orderBy("seq").execute();
      for (const { body } of rows) events.push(JSON.parse(body).event);
    }
    return events;
  }

  async latest<Type extends Event["type"]>(workspace: number, type: Type): Promise<EventOf<Type> | undefined> {
    const ofType = this.db
      .selectFrom("ledger")
      .select("body")
      .where("workspace", "=", workspace)
      .where("type", "=", type);
    const row = await ofType.orderBy("seq", "desc").limit(1).executeTakeFirst();
    return row && JSON.parse(row.body).event;
  }

  /** The tasks of the latest `limit` events of these types, the most recent first. */
  async latestTasks(workspace: number, types: Event["type"][], limit: number, offset = 0): Promise<number[]> {
    const all = this.db.selectFrom("ledger").select(["seq", "task"]).where("workspace", "=", workspace);
    const latest = all.orderBy("seq", "desc").limit(offset + limit);
    // One type at a time, since only then does the index give the order.
    const rows = await Promise.all(types.map((type) => latest.where("type", "=", type).execute()));
    const page = rows
      .flat()
      .sort((a, b) => b.seq - a.seq)
      .slice(offset, offset + limit);
    return [...new Set(page.flatMap(({ task }) => task ?? []))];
  }
}
