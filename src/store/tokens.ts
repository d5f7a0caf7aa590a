import { createHash } from "node:crypto";
import { agentNamed, type Roster, sameName } from "../protocol/identity/roster.ts";
import { Repos } from "./repos.ts";
import type { Database } from "./schema.ts";

export interface TokenRecord {
  /** Names the token in lists. It is no secret. */
  id: string;
  workspace: number;
  agent: string;
  createdAt: number;
  revokedAt: number | null;
  /** 1 if it was made with `--work`. */
  work: number;
}

// A token is 160 random bits, so a fast hash is as safe as a slow one.
export function hashToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

/** An id that has become another agent's name or login is not that agent. */
export function isOnRoster(roster: Roster | undefined, agent: string): boolean {
  return roster !== undefined && sameName(agentNamed(roster, agent)?.id, agent);
}

export class Tokens {
  constructor(private readonly db: Database) {}

  #all() {
    return this.db
      .selectFrom("tokens")
      .select(["id", "workspace", "agent", "created_at as createdAt", "revoked_at as revokedAt", "work"]);
  }

  /** Keeps only its hash, and returns its id. */
  async add(workspace: number, agent: string, token: string, now: number, work = false): Promise<string> {
    const hash = hashToken(token);
    const id = hash.slice(0, 12);
    await this.db
      .insertInto("tokens")
      .values({ id, hash, workspace, agent, created_at: now, work: Number(work) })
      .execute();
    return id;
  }

  /** Undefined if it is unknown or revoked. */
  live(token: string): Promise<TokenRecord | undefined> {
    return this.#all().where("hash", "=", hashToken(token)).where("revoked_at", "is", null).executeTakeFirst();
  }

  list(workspace?: number): Promise<TokenRecord[]> {
    const all = this.#all().orderBy("created_at");
    return (workspace === undefined ? all : all.where("workspace", "=", workspace)).execute();
  }

  async revoke(id: string, now: number): Promise<void> {
    const live = this.db.updateTable("tokens").where("id", "=", id).where("revoked_at", "is", null);
    await live.set({ revoked_at: now }).execute();
  }

  /** Revoked rather than suspended: whoever is given the id later must not inherit the token. */
  async revokeDeparted(workspace: number, roster: Roster, now: number): Promise<void> {
    await new Repos(this.db).lock(workspace);
    for (const { id, agent, revokedAt } of await this.list(workspace)) {
      if (revokedAt === null && !isOnRoster(roster, agent)) await this.revoke(id, now);
    }
  }

  async exists(workspace: number, agent: string): Promise<boolean> {
    const live = this.#all().where("workspace", "=", workspace).where("revoked_at", "is", null);
    return (await live.execute()).some((token) => sameName(token.agent, agent));
  }
}
