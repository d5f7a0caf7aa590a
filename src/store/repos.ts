import type { Selectable, Updateable } from "kysely";
import type { Config } from "../protocol/identity/roster.ts";
import type { Database, Tables } from "./schema.ts";

export interface RepoRecord {
  id: number;
  name: string;
  formerNames: string[];
  installation: number;
  defaultBranch: string;
  workspace: number;
  /** False while it is archived, or the App is suspended or uninstalled. */
  active: boolean;
  config?: Config["kind"];
  /** Acts stamped before this are never read. */
  floor: number;
}

export type NewRepo = Pick<RepoRecord, "id" | "name" | "installation" | "defaultBranch" | "floor">;

function recordOf(row: Selectable<Tables["repos"]>): RepoRecord {
  const { id, name, installation, workspace, floor } = row;
  const config = (row.config ?? undefined) as RepoRecord["config"];
  const [formerNames, defaultBranch, active] = [JSON.parse(row.former_names), row.default_branch, row.active === 1];
  return { id, name, formerNames, installation, defaultBranch, workspace, active, config, floor };
}

export class Repos {
  constructor(private readonly db: Database) {}

  #all() {
    return this.db.selectFrom("repos").selectAll();
  }

  async get(id: number): Promise<RepoRecord | undefined> {
    const row = await this.#all().where("id", "=", id).executeTakeFirst();
    return row && recordOf(row);
  }

  async named(name: string): Promise<RepoRecord | undefined> {
    const row = await this.#all()
      .where("folded_name", "=", name.toLowerCase())
      .orderBy("active", "desc")
      .executeTakeFirst();
    return row && recordOf(row);
  }

  async list(where: { installation?: number; workspace?: number } = {}): Promise<RepoRecord[]> {
    return (
      await this.#all()
        .where((row) => row.and(where))
        .orderBy("id")
        .execute()
    ).map(recordOf);
  }

  /** The installations that reach a workspace's repositories or, with none given, any repository. */
  async installations(workspace?: number): Promise<number[]> {
    const all = this.db.selectFrom("repos").select("installation").distinct().where("active", "=", 1);
    const some = workspace === undefined ? all : all.where("workspace", "=", workspace);
    return (await some.orderBy("installation").execute()).map(({ installation }) => installation);
  }

  /** Adds a repository that is new. One that is known is left as it is. */
  async add({ id, name, installation, defaultBranch, floor }: NewRepo, sweepAt: number): Promise<void> {
    const names = { name, folded_name: name.toLowerCase(), former_names: "[]", default_branch: defaultBranch };
    const row = { ...names, id, installation, workspace: id, active: 1, floor, sweep_at: sweepAt };
    await this.db
      .insertInto("repos")
      .values(row)
      .onConflict((conflict) => conflict.column("id").doNothing())
      .execute();
  }

  async rename(repo: RepoRecord, name: string): Promise<void> {
    const former_names = JSON.stringify([...new Set([...repo.formerNames, repo.name])]);
    await this.update(repo.id, { name, folded_name: name.toLowerCase(), former_names });
  }

  async update(id: number, change: Updateable<Tables["repos"]>): Promise<void> {
    await this.db.updateTable("repos").set(change).where("id", "=", id).execute();
  }

  /** Makes other transactions that lock or change this repository wait for this one, as all do on SQLite. */
  async lock(id: number): Promise<void> {
    await this.db
      .updateTable("repos")
      .set(({ ref }) => ({ floor: ref("floor") }))
      .where("id", "=", id)
      .execute();
  }

  /** True for the one caller that finds the sweep due. */
  async claimSweep(id: number, now: number, next: number): Promise<boolean> {
    const due = this.db.updateTable("repos").set({ sweep_at: next }).where("id", "=", id).where("sweep_at", "<=", now);
    return (await due.returning("id").execute()).length > 0;
  }

  /** Brings the next sweep of a repository, or of a workspace's repositories, forward to this time. */
  async sweepBy(where: { id: number } | { workspace: number }, time: number): Promise<void> {
    const later = this.db.updateTable("repos").set({ sweep_at: time }).where("sweep_at", ">", time);
    await later.where((row) => row.and(where)).execute();
  }

  async sweepAllAt(time: number): Promise<void> {
    await this.db.updateTable("repos").set({ sweep_at: time }).execute();
  }
}
