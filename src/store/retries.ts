import { sql } from "kysely";
import type { Database, Tables } from "./schema.ts";

type Lane = Tables["retries"]["lane"];

/** After so many failures in a row, a lane's work counts as parked, although it is still tried now and then. */
export const failuresToPark = 5;
// What is still failing is noted again long before this. The rest went out of reach, or its replica stopped.
const keptMs = 10 * 60_000;

/** The sweeps, discovery and other lanes whose last run failed. */
export class Retries {
  constructor(private readonly db: Database) {}

  async attempts(lane: Lane, id: number): Promise<number> {
    const row = this.db.selectFrom("retries").select("attempts").where("lane", "=", lane).where("id", "=", id);
    return (await row.executeTakeFirst())?.attempts ?? 0;
  }

  async note(
    lane: Lane,
    id: number,
    retry: { attempts: number; until: number; reason: string },
    now: number,
  ): Promise<void> {
    const change = { attempts: retry.attempts, due_at: retry.until, error: JSON.stringify(retry.reason) };
    await this.db
      .insertInto("retries")
      .values({ lane, id, since: now, ...change })
      .onConflict((conflict) => conflict.columns(["lane", "id"]).doUpdateSet(change))
      .execute();
  }

  /** True if it had been failing. */
  async clear(lane: Lane, id: number): Promise<boolean> {
    const row = this.db.deleteFrom("retries").where("lane", "=", lane).where("id", "=", id);
    return (await row.returning("id").execute()).length > 0;
  }

  async prune(now: number): Promise<void> {
    await this.db
      .deleteFrom("retries")
      .where("due_at", "<", now - keptMs)
      .execute();
  }

  /** The last good sweep of the repository that has gone longest without one. */
  async lastGoodSweep(): Promise<number | undefined> {
    const oldest = this.db.selectFrom("repos").select(({ fn }) => fn.min("swept_at").as("at"));
    return (await oldest.where("active", "=", 1).executeTakeFirst())?.at ?? undefined;
  }

  /**
   * How many sweeps, discovery among them, have failed and not succeeded since `failingSince`. One that hangs or is
   * never reached has no failure to show, and counts if it has not succeeded since `silentSince`.
   */
  async behind(failingSince: number, silentSince: number): Promise<number> {
    const { rows } = await sql<{ count: number }>`select count(*) as count from (
      select repos.id from repos left join retries on lane = 'sweep' and retries.id = repos.id where active = 1
        and (swept_at <= ${silentSince} or (since is not null and coalesce(swept_at, since) <= ${failingSince}))
      union all select id from retries where lane = 'discovery' and since <= ${failingSince}) as behind`.execute(
      this.db,
    );
    return rows[0]?.count ?? 0;
  }
}
