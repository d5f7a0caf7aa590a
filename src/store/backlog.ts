import { type RawBuilder, sql } from "kysely";
import { Clocks } from "./clocks.ts";
import { failuresToPark } from "./retries.ts";
import type { Database } from "./schema.ts";

export interface Due {
  decide: number[];
  publish: number[];
  records: number[];
  /** Repositories, where the others are workspaces. */
  sweep: number[];
}

export interface Parked {
  /** 0 for discovery, which is the whole server's. */
  workspace: number;
  source: "inbox" | "outbox" | "view" | "timer" | "sweep" | "lane";
  key: string;
  error: string;
}

export interface ParkedQuery {
  workspace?: number;
  limit?: number;
  offset?: number;
}

export interface Load {
  acts: number;
  /** When the act that has waited longest arrived. */
  oldestAt?: number;
  writes: number;
  parked: Record<Parked["source"], number>;
}

function within(workspace: number | undefined): RawBuilder<unknown> {
  return workspace === undefined ? sql`` : sql`and workspace = ${workspace}`;
}

/** The literals that seem needless let both databases use their partial indexes. */
function parkedIn(workspace: number | undefined): RawBuilder<unknown> {
  const here = within(workspace);
  return sql`select workspace, 'inbox' as source, coalesce(key, 'prompt:' || id) as key, error, received_at as since
      from inbox where status <> 'done' and status = 'parked' ${here}
    union all select workspace, 'outbox', key, error, created_at
      from outbox where status <> 'sent' and status = 'parked' ${here}
    union all select workspace, 'view', key, error, null from views where parked = 1 ${here}
    union all select workspace, 'timer', key, error, due_at from timers where attempts > 0 and parked = 1 ${here}
    union all select workspace, source, key, error, since from (select coalesce(repos.workspace, retries.id) as workspace,
        case when lane = 'sweep' then 'sweep' else 'lane' end as source, coalesce(repos.name, lane) as key, error, since
      from retries left join repos on lane = 'sweep' and repos.id = retries.id
      where attempts >= ${failuresToPark} and coalesce(active, 1) = 1) as lanes where true ${here}`;
}

/** The work that waits, across the inbox, the timers, the outbox and the projections. */
export class Backlog {
  constructor(private readonly db: Database) {}

  async due(now: number): Promise<Due> {
    const { rows } = await sql<{ lane: keyof Due; id: number }>`select distinct lane, id from (
      select 'decide' as lane, workspace as id from inbox where due_at is not null and due_at <= ${now}
      union all select 'decide', workspace from timers where due_at <= ${now} and parked = 0
      union all select 'publish', workspace from outbox where due_at is not null and due_at <= ${now}
      union all select lane, workspace from views where due_at is not null and due_at <= ${now}
      union all select 'sweep', id from repos where active = 1 and sweep_at <= ${now}) as due`.execute(this.db);
    const due: Due = { decide: [], publish: [], records: [], sweep: [] };
    for (const { lane, id } of rows) due[lane].push(id);
    return due;
  }

  async #earliest(times: RawBuilder<unknown>): Promise<number | undefined> {
    const { rows } = await sql<{ at: number | null }>`select min(at) as at from (${times}) as due`.execute(this.db);
    return rows[0]?.at ?? undefined;
  }

  /** When the next act or write is due, timers and sweeps aside. Undefined if none waits. */
  nextAt(): Promise<number | undefined> {
    return this.#earliest(sql`select min(due_at) as at from inbox where due_at is not null
      union all select min(due_at) from outbox where due_at is not null
      union all select min(due_at) from views where due_at is not null`);
  }

  /** When one workspace next has work in a lane. Sweeps are left to `due`. */
  async nextIn(lane: keyof Due, workspace: number): Promise<number | undefined> {
    const here = sql`where workspace = ${workspace} and due_at is not null`;
    const views = sql`select min(due_at) as at from views ${here} and lane = ${lane}`;
    const times = {
      decide: sql`select min(due_at) as at from inbox ${here} and status <> 'done'
        union all select min(due_at) from timers ${here} and parked = 0`,
      publish: sql`${views} union all select min(due_at) from outbox ${here} and status <> 'sent'`,
      records: views,
    };
    return lane === "sweep" ? undefined : this.#earliest(times[lane]);
  }

  async parked({ workspace, limit, offset = 0 }: ParkedQuery = {}): Promise<Parked[]> {
    const page = limit === undefined ? sql`` : sql`limit ${limit} offset ${offset}`;
    const { rows } = await sql<Parked>`select workspace, source, key, error from (${parkedIn(workspace)}) as parked
      order by workspace, source, key ${page}`.execute(this.db);
    return rows.map((row) => ({ ...row, error: JSON.parse(row.error) }));
  }

  /** For each error, how much of a workspace's work it has parked, and how old that work is where its table says. */
  async parkedByError(workspace: number): Promise<{ error: string; count: number; since?: number }[]> {
    const { rows } = await sql<{ error: string; count: number; since: number | null }>`select error, count(*) as count,
      min(since) as since from (${parkedIn(workspace)}) as parked group by error order by error`.execute(this.db);
    return rows.map(({ error, count, since }) => ({ error: JSON.parse(error), count, since: since ?? undefined }));
  }

  /** How much waits, in one workspace or in all. */
  async load(workspace?: number): Promise<Load> {
    const here = within(workspace);
    const { rows } = await sql<{ name: string; count: number; oldest: number | null }>`select 'acts' as name,
        count(*) as count, min(received_at) as oldest from inbox where status <> 'done' and status = 'pending' ${here}
      union all select 'messages', count(*), null from outbox where status <> 'sent' and status <> 'parked' ${here}
      union all select 'views', count(*), null from views where due_at is not null ${here}
      union all select source, count(*), null from (${parkedIn(workspace)}) as parked group by source`.execute(this.db);
    const count = (name: string): number => rows.find((row) => row.name === name)?.count ?? 0;
    return {
      acts: count("acts"),
      oldestAt: rows.find(({ name }) => name === "acts")?.oldest ?? undefined,
      writes: count("messages") + count("views"),
      parked: {
        inbox: count("inbox"),
        outbox: count("outbox"),
        view: count("view"),
        timer: count("timer"),
        sweep: count("sweep"),
        lane: count("lane"),
      },
    };
  }

  /** How much has failed and waits to be tried again, parked work aside. An error of GitHub's may last for hours. */
  async failing(): Promise<number> {
    const { rows } = await sql<{ count: number }>`select count(*) as count from (
      select attempts from inbox where due_at is not null
      union all select attempts from outbox where due_at is not null
      union all select attempts from views where due_at is not null
      union all select attempts from timers where attempts > 0 and parked = 0
      union all select attempts from retries where attempts < ${failuresToPark}) as work where attempts > 0`.execute(
      this.db,
    );
    return rows[0]?.count ?? 0;
  }

  /** Whether an act, a write or a timer of the workspace has failed and waits to be tried again, parked work aside. */
  async isRetrying(workspace: number): Promise<boolean> {
    const here = sql`where workspace = ${workspace} and attempts > 0 and due_at is not null`;
    const { rows } = await sql`select 1 from inbox ${here} and status <> 'done'
      union all select 1 from outbox ${here} and status <> 'sent'
      union all select 1 from views ${here}
      union all select 1 from timers ${here} and parked = 0 limit 1`.execute(this.db);
    return rows.length > 0;
  }

  /** Makes a workspace's parked work due again. A parked write may have got through, so it is looked for first. */
  async retry(workspace: number, now: number): Promise<void> {
    const again = sql`due_at = ${now}, attempts = 0 where workspace = ${workspace}`;
    await sql`update inbox set status = 'pending', ${again} and status <> 'done'`.execute(this.db);
    await sql`update outbox set status = 'sending', ${again} and status <> 'sent' and status = 'parked'`.execute(
      this.db,
    );
    await sql`update views set parked = 0, ${again} and parked = 1`.execute(this.db);
    await new Clocks(this.db).retryTimers(workspace, now);
    await sql`update repos set sweep_at = ${now} where workspace = ${workspace}
      and id in (select id from retries where lane = 'sweep')`.execute(this.db);
  }
}
