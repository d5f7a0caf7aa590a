import { sql } from "kysely";
import { rebuildTerms } from "./documents.ts";
import type { Database, Engine } from "./schema.ts";

interface Types {
  serial: string;
  /** Text that sorts by its bytes, so that a prefix is a range. */
  term: string;
}

const types: Record<Engine, Types> = {
  sqlite: { serial: "integer primary key autoincrement", term: "text" },
  postgres: { serial: "bigserial primary key", term: 'text collate "C"' },
};

/** The database's version is the number of these that it has had. A released one is never changed. */
const migrations: ((types: Types) => (string | ((db: Database) => Promise<void>))[])[] = [
  ({ serial, term }) => [
    `create table repos (id bigint primary key, name text not null, folded_name text not null,
      former_names text not null, installation bigint not null, default_branch text not null, workspace bigint not null,
      active integer not null, config text, floor bigint not null, sweep_at bigint not null)`,
    "create index repos_by_name on repos (folded_name)",
    "create index repos_by_installation on repos (installation)",
    "create index repos_by_workspace on repos (workspace)",
    "create index repos_due on repos (sweep_at) where active = 1",
    `create table inbox (id ${serial}, workspace bigint not null, key text unique, repo bigint not null, thread text,
      at bigint not null, rank integer not null, body text, status text not null, received_at bigint not null,
      due_at bigint, attempts integer not null, delivery text, outcome text, error text)`,
    "create index inbox_waiting on inbox (workspace, at, rank, id) where status <> 'done'",
    "create index inbox_due on inbox (due_at) where due_at is not null",
    `create table ledger (workspace bigint not null, seq bigint not null, hash text not null, type text not null,
      task bigint, body text not null, primary key (workspace, seq))`,
    "create index ledger_by_task on ledger (workspace, task, seq)",
    `create table documents (workspace bigint not null, kind text not null, key ${term} not null, body text not null,
      updated_at bigint not null, primary key (workspace, kind, key))`,
    "create index documents_by_age on documents (workspace, kind, updated_at)",
    `create table terms (workspace bigint not null, kind text not null, term ${term} not null, key ${term} not null,
      primary key (workspace, kind, term, key))`,
    "create index terms_by_key on terms (workspace, kind, key, term)",
    `create table outbox (id ${serial}, workspace bigint not null, key text not null, slot text, body text,
      status text not null, created_at bigint not null, due_at bigint, sent_at bigint, attempts integer not null,
      error text, unique (workspace, key))`,
    "create index outbox_by_slot on outbox (workspace, slot, id) where slot is not null",
    "create index outbox_waiting on outbox (workspace, id) where status <> 'sent'",
    "create index outbox_due on outbox (due_at) where due_at is not null",
    `create table views (workspace bigint not null, key text not null, lane text not null, urgency integer not null,
      version integer not null, due_at bigint, not_before bigint not null, sending text, shown text,
      attempts integer not null, parked integer not null, error text, primary key (workspace, key))`,
    "create index views_waiting on views (workspace, lane, urgency, due_at) where due_at is not null",
    "create index views_due on views (due_at) where due_at is not null",
    "create index views_parked on views (workspace) where parked = 1",
    "create table timers (workspace bigint not null, key text not null, due_at bigint not null, primary key (workspace, key))",
    "create index timers_due on timers (due_at)",
    `create table notes (workspace bigint not null, key ${term} not null, version integer not null, body text not null,
      primary key (workspace, key))`,
    "create table presence (workspace bigint not null, key text not null, at bigint not null, primary key (workspace, key))",
    "create table outages (from_at bigint primary key, to_at bigint not null)",
    "create table writes (installation bigint not null, at bigint not null)",
    "create index writes_by_installation on writes (installation, at)",
    `create table tokens (id text primary key, hash text not null unique, workspace bigint not null, agent text not null,
      created_at bigint not null, revoked_at bigint)`,
    "create index tokens_by_workspace on tokens (workspace)",
    "create table leases (key bigint primary key, holder text not null, reserved_until bigint not null)",
  ],
  () => [
    "alter table timers add column attempts integer not null default 0",
    "alter table timers add column parked integer not null default 0",
    "alter table timers add column error text",
    "create index timers_failed on timers (workspace) where attempts > 0",
    "alter table repos add column swept_at bigint",
    "alter table tokens add column work integer not null default 0",
    `create table retries (lane text not null, id bigint not null, attempts integer not null, since bigint not null,
      due_at bigint not null, error text not null, primary key (lane, id))`,
    "create table receivers (id text primary key, not_before bigint not null, sent_at bigint)",
    `create table notifications (id text primary key, receiver text not null, workspace bigint not null,
      kind text not null, body text not null, created_at bigint not null, due_at bigint not null,
      attempts integer not null, error text, unique (receiver, workspace, kind))`,
    "create index ledger_by_type on ledger (workspace, type, seq)",
  ],
  // Paths are now found whatever their case or normalisation, and pull requests by a check that fails.
  () => [rebuildTerms],
];

export async function migrate(db: Database, engine: Engine): Promise<void> {
  await db.transaction().execute(async (transaction) => {
    // Replicas that start together take turns. SQLite's transaction already excludes other writers.
    if (engine === "postgres") await sql`select pg_advisory_xact_lock(0, 0)`.execute(transaction);
    await sql`create table if not exists schema_version (version integer primary key)`.execute(transaction);
    const { rows } = await sql<{ version: number | null }>`select max(version) as version from schema_version`.execute(
      transaction,
    );
    const had = rows[0]?.version ?? 0;
    if (had > migrations.length) {
      throw new Error(
        `The database is at version ${had}, but this paidan knows only ${migrations.length}. Upgrade paidan.`,
      );
    }
    for (const [index, migration] of migrations.entries()) {
      if (index < had) continue;
      for (const step of migration(types[engine]))
        await (typeof step === "string" ? sql.raw(step).execute(transaction) : step(transaction));
      await sql`insert into schema_version values (${index + 1})`.execute(transaction);
    }
  });
}
