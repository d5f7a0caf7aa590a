import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { LedgerEntry } from "../ledger/chain.ts";
import { timerKeys } from "../protocol/model/keys.ts";
import { type Entry, evolve, MemoryState } from "../protocol/model/state.ts";
import { isOver } from "../protocol/model/task.ts";
import { secondOf } from "../protocol/model/values.ts";
import { Backlog } from "./backlog.ts";
import { BoardLinks } from "./board-links.ts";
import { BoardSignIns } from "./board-sign-ins.ts";
import { Clocks } from "./clocks.ts";
import { despiteDeadlocks } from "./deadlocks.ts";
import { WorkspaceState } from "./documents.ts";
import { Inbox } from "./inbox.ts";
import { projectionKeys, workspaceNotes } from "./keys.ts";
import { Ledger } from "./ledger.ts";
import { migrate } from "./migrations.ts";
import { Notes } from "./notes.ts";
import { Outbox } from "./outbox.ts";
import { Projections } from "./projections.ts";
import { Repos } from "./repos.ts";
import { Retries } from "./retries.ts";
import type { Database, Engine } from "./schema.ts";
import { Tokens } from "./tokens.ts";
import { WriteLog } from "./write-log.ts";

export type StoreLocation = { folder: string } | { url: string };

/** Inside `transaction`, use only the store that it hands over: SQLite has one connection, and the outer one waits. */
export class Store {
  readonly repos: Repos;
  readonly inbox: Inbox;
  readonly ledger: Ledger;
  readonly outbox: Outbox;
  readonly projections: Projections;
  readonly clocks: Clocks;
  readonly notes: Notes;
  readonly backlog: Backlog;
  readonly retries: Retries;
  readonly writes: WriteLog;
  readonly tokens: Tokens;
  readonly boardLinks: BoardLinks;
  readonly signIns: BoardSignIns;

  constructor(
    readonly db: Database,
    readonly engine: Engine,
  ) {
    this.repos = new Repos(db);
    this.inbox = new Inbox(db);
    this.ledger = new Ledger(db);
    this.outbox = new Outbox(db);
    this.projections = new Projections(db);
    this.clocks = new Clocks(db);
    this.notes = new Notes(db);
    this.backlog = new Backlog(db);
    this.retries = new Retries(db);
    this.writes = new WriteLog(db, engine);
    this.tokens = new Tokens(db);
    this.boardLinks = new BoardLinks(db);
    this.signIns = new BoardSignIns(db);
  }

  state(workspace: number): WorkspaceState {
    return new WorkspaceState(this.db, workspace);
  }

  /** The work may be run again after a deadlock, so it must touch nothing but the store. */
  transaction<Result>(work: (store: Store) => Promise<Result>): Promise<Result> {
    return despiteDeadlocks(() => this.db.transaction().execute((db) => work(new Store(db, this.engine))));
  }

  /**
   * Rebuilds a workspace from a verified ledger that continues the database's own. Catch-up then starts from the
   * ledger's last act, and every write looks for its marker first.
   */
  async restore(workspace: number, entries: LedgerEntry[], now: number): Promise<void> {
    const replayed = new MemoryState();
    const changedAt = new WeakMap<Entry, number>();
    for (const { event } of entries) {
      const entry = await evolve(replayed, event);
      replayed.put(entry);
      changedAt.set(entry, event.at);
    }
    const { content = [] } = (await replayed.get("workspace", "")) ?? {};
    const lastActAt = secondOf(entries.reduce((latest, { event }) => Math.max(latest, event.at), 0)) * 1000;
    await this.transaction(async (store) => {
      const { seq } = await store.ledger.head(workspace);
      await store.ledger.append(workspace, entries.slice(seq));
      for (const entry of replayed.entries()) {
        await store.state(workspace).save(entry, changedAt.get(entry) ?? now);
        if (entry.kind === "session" && entry.document.status === "open")
          await store.clocks.setTimer(workspace, timerKeys.session(`${entry.key}`), now);
        if (entry.kind === "planned" && entry.document.issue === undefined)
          await store.projections.markDirty(workspace, projectionKeys.plans, "lagging", now);
        if (entry.kind !== "task" || isOver(entry.document)) continue;
        const { number } = entry.document;
        await store.clocks.setTimer(workspace, timerKeys.task(number), now);
        for (const key of [projectionKeys.card(number), projectionKeys.labels(number)])
          await store.projections.markDirty(workspace, key, "lagging", now);
      }
      await store.inbox.markDone(
        workspace,
        entries.map(({ cause }) => cause),
        now,
      );
      await store.notes.set(workspace, workspaceNotes.restored, { at: now });
      for (const id of [workspace, ...content.map((repo) => repo.id)])
        await store.repos.update(id, { floor: lastActAt, sweep_at: now });
      // The bot has been away since the ledger's last act.
      const outage = store.db.insertInto("outages").values({ from_at: lastActAt, to_at: now });
      await outage.onConflict((conflict) => conflict.column("from_at").doNothing()).execute();
      await store.backlog.retry(workspace, now);
    });
  }

  close(): Promise<void> {
    return this.db.destroy();
  }
}

/** What `restore` leaves in the note `restored`. */
async function migrated(store: Store, check?: (db: Database) => Promise<void>): Promise<Store> {
  try {
    await check?.(store.db);
    await migrate(store.db, store.engine);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

export async function openStore(location: StoreLocation): Promise<Store> {
  if ("url" in location) {
    const { checkEncoding, openPostgres, withAdvice } = await import("./postgres.ts");
    return migrated(new Store(openPostgres(location.url), "postgres"), checkEncoding).catch((error) => {
      throw withAdvice(error);
    });
  }
  const [{ refuseIfMoved }, { openSqlite }] = await Promise.all([import("./folder-lock.ts"), import("./sqlite.ts")]);
  refuseIfMoved(location.folder);
  mkdirSync(location.folder, { recursive: true, mode: 0o700 });
  return migrated(new Store(openSqlite(join(location.folder, "paidan.db")), "sqlite"));
}
