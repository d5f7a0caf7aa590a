import { sql } from "kysely";
import { laneOf, type ProjectionLane, parseProjectionKey, workspaceNotes } from "./keys.ts";
import type { Database } from "./schema.ts";

/** As stored, most urgent first. `outdated` is a pass that a pull request with no task has left behind. */
const ranks = { withdrawal: -1, outdated: 0, check: 1, call: 2, lagging: 3 } as const;
export type Urgency = keyof typeof ranks;
const urgencies = Object.keys(ranks) as Urgency[];
const isPass = sql<boolean>`shown like '%"state":"success"%'`;

/** Something on GitHub that shows the state, and is written only where it differs. */
export interface Projection<Shown = unknown> {
  workspace: number;
  key: string;
  urgency: Urgency;
  version: number;
  attempts: number;
  /** Why the last try failed. */
  error?: string;
  /** What GitHub was last known to show. */
  shown?: Shown;
  /** The marker of a write whose fate is unknown. */
  sending?: string;
}

export class Projections {
  constructor(private readonly db: Database) {}

  #of(workspace: number) {
    return this.db.selectFrom("views").where("workspace", "=", workspace);
  }

  /** Returns the projection's new version. */
  async markDirty(workspace: number, key: string, urgency: Urgency, now: number): Promise<number> {
    const lane = laneOf(key);
    const rank = ranks[urgency];
    const rested = sql<number>`case when views.not_before > excluded.due_at then views.not_before else excluded.due_at end`;
    // What was left to wait comes forward for an act that needs it sooner.
    const lagging = ["card", "records"].includes(parseProjectionKey(key).kind)
      ? sql<number>`case when views.due_at < ${rested} then views.due_at else ${rested} end`
      : sql<number>`coalesce(views.due_at, ${rested})`;
    const { version } = await this.db
      .insertInto("views")
      .values({ workspace, key, lane, urgency: rank, version: 1, due_at: now, not_before: 0, attempts: 0, parked: 0 })
      .onConflict((conflict) =>
        conflict.columns(["workspace", "key"]).doUpdateSet({
          version: sql`views.version + 1`,
          parked: 0,
          urgency: sql`case when views.due_at is not null and views.urgency < excluded.urgency then views.urgency else excluded.urgency end`,
          // Only what lags waits for its spacing; anything more urgent is looked at now.
          due_at: urgency === "lagging" ? lagging : now,
        }),
      )
      .returning("version")
      .executeTakeFirstOrThrow();
    return version;
  }

  async next(workspace: number, lane: ProjectionLane, now: number): Promise<Projection | undefined> {
    const dirty = this.#of(workspace).selectAll().where("lane", "=", lane);
    const row = await dirty
      .where("due_at", "is not", null)
      .where("due_at", "<=", now)
      .orderBy("urgency")
      .orderBy("due_at")
      .limit(1)
      .executeTakeFirst();
    if (!row) return undefined;
    const { key, version, attempts } = row;
    const [shown, sending] = [row.shown === null ? undefined : JSON.parse(row.shown), row.sending ?? undefined];
    const urgency = urgencies.find((each) => ranks[each] === row.urgency) ?? "lagging";
    const error = row.error ? JSON.parse(row.error) : undefined;
    return { workspace, key, version, attempts, error, shown, sending, urgency };
  }

  #update({ workspace, key }: Pick<Projection, "workspace" | "key">) {
    return this.db.updateTable("views").where("workspace", "=", workspace).where("key", "=", key);
  }

  async exists(workspace: number, key: string): Promise<boolean> {
    const row = this.#of(workspace).select("key").where("key", "=", key);
    return (await row.executeTakeFirst()) !== undefined;
  }

  /** Whether a check was last known to be a pass, or has had a write whose fate is unknown. */
  async mayShowPass(workspace: number, key: string): Promise<boolean> {
    const row = this.#of(workspace).select("key").where("key", "=", key);
    return (await row.where(sql<boolean>`(${isPass} or sending is not null)`).executeTakeFirst()) !== undefined;
  }

  /** Every check of a workspace that was last known to be a pass. It reads them all. */
  async passes(workspace: number): Promise<string[]> {
    const rows = this.#of(workspace).select("key");
    return (await rows.where(isPass).execute()).map(({ key }) => key);
  }

  /** How many hubs' records keep losing the race with other pushes. */
  async busyRecords(): Promise<number> {
    const hubs = this.db.selectFrom("repos").select("id");
    const notes = this.db.selectFrom("notes").select("workspace").where("workspace", "in", hubs);
    return (await notes.where("key", "=", workspaceNotes.recordsBusy).execute()).length;
  }

  async isCurrent({ workspace, key, version }: Projection): Promise<boolean> {
    const row = this.#of(workspace).select("version").where("key", "=", key);
    return (await row.executeTakeFirst())?.version === version;
  }

  async begin(projection: Projection, marker: string): Promise<void> {
    await this.#update(projection).set({ sending: marker }).execute();
  }

  /** Makes the next run write whatever it finds, as when somebody asks for a check again. */
  async forget(workspace: number, key: string): Promise<void> {
    // That a pass stands is never forgotten, or it could not be withdrawn. Spoiling its digest has it written again.
    const shown = sql<string | null>`case when ${isPass} then replace(shown, '"digest":"', '"digest":"-') end`;
    await this.#update({ workspace, key }).set({ shown }).execute();
  }

  /** Has whoever comes next look at what GitHub shows, whatever was last recorded. */
  async doubt(projection: Pick<Projection, "workspace" | "key">, now: number): Promise<void> {
    await this.#update(projection)
      .set({
        sending: "unknown",
        version: sql`version + 1`,
        urgency: ranks.withdrawal,
        due_at: now,
        parked: 0,
      })
      .execute();
  }

  /** The projection stays due if the state changed again while it was being written. */
  async finish(projection: Projection, shown: unknown, notBefore: number): Promise<void> {
    const due_at = sql<
      number | null
    >`case when version = ${projection.version} then null when urgency = ${ranks.lagging} and due_at < ${notBefore} then ${notBefore} else due_at end`;
    // Left alone if nothing was written, since somebody may have had it forgotten meanwhile.
    const written = shown === projection.shown ? {} : { shown: shown === undefined ? null : JSON.stringify(shown) };
    const content = { ...written, sending: null, error: null };
    await this.#update(projection)
      .set({ ...content, due_at, not_before: notBefore, attempts: 0 })
      .execute();
  }

  /** Puts what has had to give way to calls behind them, until it changes again. */
  async demote(projection: Projection): Promise<void> {
    const unchanged = this.#update(projection).where("version", "=", projection.version);
    await unchanged.where("urgency", ">=", ranks.check).set({ urgency: ranks.lagging }).execute();
  }

  /** With no time, parks it until the state changes or an operator retries. */
  async postpone(projection: Projection, until: number | undefined, error: string, counts = true): Promise<void> {
    const attempts = projection.attempts + Number(counts);
    const change = { due_at: until ?? null, parked: Number(until === undefined), attempts };
    // A wait that is no failure keeps the cause of the last one.
    const cause = counts || projection.error === undefined ? { error: JSON.stringify(error) } : {};
    // A check with a new verdict is looked at at once. All else sits out its wait, however often it changes.
    const sitsOut = counts && until !== undefined && parseProjectionKey(projection.key).kind !== "check";
    const update = sitsOut
      ? this.#update(projection).set({ not_before: until })
      : this.#update(projection).where("version", "=", projection.version);
    await update.set({ ...change, ...cause }).execute();
  }
}
