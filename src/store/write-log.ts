import { sql } from "kysely";
import { terms } from "../protocol/model/keys.ts";
import type { Database, Engine } from "./schema.ts";

export interface Allowance {
  windowMs: number;
  writes: number;
  /** It shrinks by one for each pull request that passes, up to this many, so that each pass can be withdrawn. */
  keptForPasses?: number;
}

async function countPasses(db: Database, installation: number, limit: number): Promise<number> {
  if (limit === 0) return 0;
  const workspaces = db.selectFrom("repos").select("workspace").where("installation", "=", installation);
  const passing = db.selectFrom("terms").select("key").where("workspace", "in", workspaces);
  return (await passing.where("kind", "=", "pull").where("term", "=", terms.pull.passing).limit(limit).execute())
    .length;
}

/** The recent writes of each installation. They are stored so that restarts and replicas share one budget. */
export class WriteLog {
  constructor(
    private readonly db: Database,
    private readonly engine: Engine,
  ) {}

  async count(installation: number, since: number): Promise<number> {
    const recent = this.db.selectFrom("writes").select(({ fn }) => fn.countAll<number>().as("count"));
    return (await recent.where("installation", "=", installation).where("at", ">", since).executeTakeFirstOrThrow())
      .count;
  }

  /** Counts one write if every allowance has room. Otherwise returns when there will be. */
  take(installation: number, allowances: Allowance[], now: number): Promise<number | undefined> {
    return this.db.transaction().execute(async (db) => {
      if (this.engine === "postgres") await sql`select pg_advisory_xact_lock(1, ${installation % 2 ** 31})`.execute(db);
      const newestFirst = db
        .selectFrom("writes")
        .select("at")
        .where("installation", "=", installation)
        .orderBy("at", "desc");
      let freeAt = now;
      const mostKept = Math.max(...allowances.map(({ keptForPasses = 0 }) => keptForPasses));
      const passes = await countPasses(db, installation, mostKept);
      for (const { windowMs, writes, keptForPasses = 0 } of allowances) {
        const oldest = await newestFirst
          .limit(1)
          .offset(writes - Math.min(passes, keptForPasses) - 1)
          .executeTakeFirst();
        if (oldest) freeAt = Math.max(freeAt, oldest.at + windowMs);
      }
      if (freeAt > now) return freeAt;
      const expired = now - Math.max(...allowances.map(({ windowMs }) => windowMs));
      await db.deleteFrom("writes").where("installation", "=", installation).where("at", "<", expired).execute();
      await db.insertInto("writes").values({ installation, at: now }).execute();
      return undefined;
    });
  }
}
