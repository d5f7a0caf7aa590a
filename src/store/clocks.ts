import { sql } from "kysely";
import { folded } from "../protocol/identity/roster.ts";
import type { Clock } from "../protocol/model/facts.ts";
import { serverNotes, slots, workspaceNotes } from "./keys.ts";
import { Notes } from "./notes.ts";
import { Outbox } from "./outbox.ts";
import { pausesOf } from "./rate-limit-pauses.ts";
import type { Database } from "./schema.ts";

export const heartbeatMs = 2000;
const outagesKeptMs = 90 * 24 * 3600_000;
const unfailed = { attempts: 0, parked: 0, error: null };

/** Who gave a sign of life: a login, or the agent behind a token. With a task, it was on that task. */
export type Presence =
  | (({ login: string } | { agent: string }) & { task?: number })
  /** A runner is at work on the task, or will be as soon as it has a free place. */
  | { heldTask: number };

function presenceKey(presence: Presence): string {
  if ("heldTask" in presence) return `job#${presence.heldTask}`;
  const who = "login" in presence ? `login:${folded(presence.login)}` : `agent:${folded(presence.agent)}`;
  return presence.task === undefined ? who : `${who}#${presence.task}`;
}

type Owner = { id: string; login?: string };

/** Timers, and what decides whether an agent has really had its time. */
export class Clocks {
  constructor(private readonly db: Database) {}

  /** Undefined clears the timer. */
  async setTimer(workspace: number, key: string, due_at: number | undefined): Promise<void> {
    if (due_at === undefined) {
      await this.db.deleteFrom("timers").where("workspace", "=", workspace).where("key", "=", key).execute();
      return;
    }
    await this.db
      .insertInto("timers")
      .values({ workspace, key, due_at })
      .onConflict((conflict) => conflict.columns(["workspace", "key"]).doUpdateSet({ due_at, ...unfailed }))
      .execute();
  }

  async timerAttempts(workspace: number, key: string): Promise<number> {
    const timer = this.db.selectFrom("timers").select("attempts").where("workspace", "=", workspace);
    return (await timer.where("key", "=", key).executeTakeFirst())?.attempts ?? 0;
  }

  /** With no time, parks it. */
  async postponeTimer(
    workspace: number,
    key: string,
    { attempts, until, reason }: { attempts: number; until: number | undefined; reason: string },
  ): Promise<void> {
    const change = { attempts, due_at: until, parked: Number(until === undefined), error: JSON.stringify(reason) };
    await this.db.updateTable("timers").set(change).where("workspace", "=", workspace).where("key", "=", key).execute();
  }

  /** Makes the timers that have failed, parked or not, due again. */
  async retryTimers(workspace: number, now: number): Promise<void> {
    const failed = this.db.updateTable("timers").where("workspace", "=", workspace).where(sql<boolean>`attempts > 0`);
    await failed.set({ due_at: now, ...unfailed }).execute();
  }

  async dueTimers(workspace: number, now: number): Promise<string[]> {
    const due = this.db
      .selectFrom("timers")
      .select("key")
      .where("workspace", "=", workspace)
      .where("parked", "=", 0)
      .where("due_at", "<=", now);
    return (await due.orderBy("due_at").execute()).map(({ key }) => key);
  }

  async sawLife(workspace: number, presence: Presence, at: number): Promise<void> {
    await this.db
      .insertInto("presence")
      .values({ workspace, key: presenceKey(presence), at })
      .onConflict((conflict) =>
        conflict.columns(["workspace", "key"]).doUpdateSet({ at }).where("presence.at", "<", at),
      )
      .execute();
  }

  read(workspace: number, task: number, owner: Owner): Promise<Clock> {
    return this.reader(workspace)(task, owner);
  }

  async #outages(workspace: number): Promise<Clock["outages"]> {
    // When a repository was archived or the App suspended is not known, so its clocks start again when it is back.
    const backAt = await new Notes(this.db).get(workspace, workspaceNotes.backInReach);
    const downtimes = await this.db.selectFrom("outages").select(["from_at as from", "to_at as to"]).execute();
    const outages = [...downtimes, ...(await pausesOf(this.db, workspace))];
    return backAt === undefined ? outages : [{ from: 0, to: backAt }, ...outages.filter(({ to }) => to > backAt)];
  }

  /** For many tasks at one moment. The outages are read once. */
  reader(workspace: number): (task: number, owner: Owner) => Promise<Clock> {
    let outages: Promise<Clock["outages"]> | undefined;
    return async (task, owner) => {
      const names: Presence[] = [{ agent: owner.id }, ...(owner.login ? [{ login: owner.login }] : [])];
      const groups = [names.map((name) => ({ ...name, task })), names, [{ heldTask: task }]].map((group) =>
        group.map(presenceKey),
      );
      const all = this.db.selectFrom("presence").select(["key", "at"]).where("workspace", "=", workspace);
      const latestFirst = (await all.where("key", "in", groups.flat()).execute()).sort((a, b) => b.at - a.at);
      const [activeAt, aliveAt, heldAt] = groups.map((keys) => latestFirst.find(({ key }) => keys.includes(key))?.at);
      const toldAt = await new Outbox(this.db).lastSent(workspace, slots.call(task));
      outages ??= this.#outages(workspace);
      return { toldAt, activeAt, aliveAt, heldAt, outages: await outages };
    };
  }

  /** When the server last came back from an outage: now, if it has yet to beat since. */
  async backAt(now: number): Promise<number> {
    if (now - (await this.lastBeat()) > 3 * heartbeatMs) return now;
    const latest = this.db.selectFrom("outages").select("to_at").orderBy("from_at", "desc").limit(1);
    return (await latest.executeTakeFirst())?.to_at ?? 0;
  }

  async lastBeat(): Promise<number> {
    return (await new Notes(this.db).get(0, serverNotes.heartbeat)) ?? 0;
  }

  /** Every running server beats. A gap between beats is time for which no agent may be blamed. */
  async beat(now: number): Promise<void> {
    const notes = new Notes(this.db);
    const last = await notes.get(0, serverNotes.heartbeat);
    if (last !== undefined && now - last > 3 * heartbeatMs) {
      const outage = this.db.insertInto("outages").values({ from_at: last, to_at: now });
      await outage.onConflict((conflict) => conflict.column("from_at").doNothing()).execute();
      await this.db
        .deleteFrom("outages")
        .where("to_at", "<", now - outagesKeptMs)
        .execute();
    }
    if (last === undefined || now > last) await notes.set(0, serverNotes.heartbeat, now);
  }
}
