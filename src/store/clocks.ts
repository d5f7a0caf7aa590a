import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { folded } from "../protocol/identity/roster.ts";
import type { Clock } from "../protocol/model/facts.ts";
import { chunks } from "./chunks.ts";
import { serverNotes, slots, workspaceNotes } from "./keys.ts";
import { Notes } from "./notes.ts";
import { Outbox, type Write } from "./outbox.ts";
import { pausesOf } from "./rate-limit-pauses.ts";
import type { Database } from "./schema.ts";

export const heartbeatMs = 2000;
// Without the upper bound, a refusal that can never be posted would keep its task from ever timing out.
const lateRefusalMs = { least: 30_000, most: 6 * 3600_000 };
const outagesKeptMs = 90 * 24 * 3600_000;
const unfailed = { attempts: 0, parked: 0, error: null };

/** Who gave a sign of life: a login, or the agent behind a token. With a task, it was on that task. */
export type Presence =
  | (({ login: string } | { agent: string }) & { task?: number })
  /** A runner is at work on the task, or will be as soon as it has a free place. A late refusal counts as this too. */
  | { heldTask: number };

function presenceKey(presence: Presence): string {
  if ("heldTask" in presence) return `job#${presence.heldTask}`;
  const who = "login" in presence ? `login:${folded(presence.login)}` : `agent:${folded(presence.agent)}`;
  return presence.task === undefined ? who : `${who}#${presence.task}`;
}

type Owner = { id: string; login?: string };
type Turn = { task: number; owner: Owner };

/** The keys that show the owner at work on the task, those that show it alive, and a runner's hold on the task. */
function signsOfLife({ task, owner }: Turn): string[][] {
  const names: Presence[] = [{ agent: owner.id }, ...(owner.login ? [{ login: owner.login }] : [])];
  return [names.map((name) => ({ ...name, task })), names, [{ heldTask: task }]].map((group) => group.map(presenceKey));
}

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

  /** An agent can't mend what it has not been told of. If its refusal is posted late, its clock starts again from then. */
  async restartIfLate(workspace: number, write: Write, postedAt: number): Promise<void> {
    const awaited = write.kind === "comment" ? write.awaited : undefined;
    if (!awaited) return;
    const delay = postedAt - awaited.since;
    if (delay > lateRefusalMs.least && delay <= lateRefusalMs.most)
      await this.sawLife(workspace, { heldTask: awaited.task }, postedAt);
  }

  async read(workspace: number, task: number, owner: Owner): Promise<Clock> {
    return (await this.#readFor(workspace, [{ task, owner }]))({ task, owner });
  }

  async #outages(workspace: number): Promise<Clock["outages"]> {
    // When a repository was archived or the App suspended is not known, so its clocks start again when it is back.
    const backAt = await new Notes(this.db).get(workspace, workspaceNotes.backInReach);
    const downtimes = await this.db.selectFrom("outages").select(["from_at as from", "to_at as to"]).execute();
    const outages = [...downtimes, ...(await pausesOf(this.db, workspace))];
    return backAt === undefined ? outages : [{ from: 0, to: backAt }, ...outages.filter(({ to }) => to > backAt)];
  }

  /** Reads all that these turns' clocks rest on, in as many queries as one would take. */
  async #readFor(workspace: number, turns: Turn[]): Promise<(turn: Turn) => Clock> {
    const seenAt = new Map<string, number>();
    const all = this.db.selectFrom("presence").select(["key", "at"]).where("workspace", "=", workspace);
    for (const some of chunks([...new Set(turns.flatMap(signsOfLife).flat())]))
      for (const { key, at } of await all.where("key", "in", some).execute()) seenAt.set(key, at);
    const told = await new Outbox(this.db).lastSent(
      workspace,
      turns.map(({ task }) => slots.call(task)),
    );
    const outages = await this.#outages(workspace);
    return (turn) => {
      const times = signsOfLife(turn).map((keys) => keys.flatMap((key) => seenAt.get(key) ?? []));
      const [activeAt, aliveAt, heldAt] = times.map((some) => (some.length > 0 ? Math.max(...some) : undefined));
      return { toldAt: told.get(slots.call(turn.task)), activeAt, aliveAt, heldAt, outages };
    };
  }

  /** For a page of many tasks. The clocks that are asked for side by side are read together. */
  reader(workspace: number): (task: number, owner: Owner) => Promise<Clock> {
    let turns: Turn[] = [];
    let batch: Promise<(turn: Turn) => Clock> | undefined;
    return async (task, owner) => {
      turns.push({ task, owner });
      batch ??= setImmediate().then(() => {
        const asked = turns;
        [turns, batch] = [[], undefined];
        return this.#readFor(workspace, asked);
      });
      return (await batch)({ task, owner });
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
