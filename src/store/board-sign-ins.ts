import { randomBytes } from "node:crypto";
import type { Roster } from "../protocol/identity/roster.ts";
import { Notes } from "./notes.ts";
import type { Database } from "./schema.ts";
import { hashToken, isOnRoster } from "./tokens.ts";

export const signInLinkMs = 10 * 60_000;
export const signInMs = 30 * 24 * 3600_000;

/** A link that can sign one browser in or, once `usedAt` is set, that browser's sign-in. */
export interface SignIn {
  /** Names it in lists, before and after it is used. It is no secret. */
  id: string;
  workspace: number;
  agent: string;
  createdAt: number;
  expiresAt: number;
  usedAt?: number;
}

const prefix = "sign-in:";

function newSecret(kind: "pdi" | "pds"): string {
  return `${kind}_${randomBytes(20).toString("hex")}`;
}

/** Kept apart from agents' tokens, since an agent that has one of those may no longer speak from a shared login. */
export class BoardSignIns {
  readonly #notes: Notes;

  constructor(private readonly db: Database) {
    this.#notes = new Notes(db);
  }

  /** Keeps only the token's hash. */
  async create(workspace: number, agent: string, now: number): Promise<SignIn & { token: string }> {
    await this.#remove(({ expiresAt }) => expiresAt <= now);
    const token = newSecret("pdi");
    const hash = hashToken(token);
    const signIn = { id: hash.slice(0, 12), workspace, agent, createdAt: now, expiresAt: now + signInLinkMs };
    await this.#notes.set(0, prefix + hash, signIn);
    return { ...signIn, token };
  }

  async #live(secret: string, now: number): Promise<SignIn | undefined> {
    const signIn = await this.#notes.get<SignIn>(0, prefix + hashToken(secret));
    return signIn && now < signIn.expiresAt ? signIn : undefined;
  }

  /** What a link's token would sign in. Undefined if it is unknown, used, expired or revoked. */
  async offeredBy(token: string, now: number): Promise<SignIn | undefined> {
    const signIn = await this.#live(token, now);
    return signIn?.usedAt === undefined ? signIn : undefined;
  }

  /** Trades a link's token for a cookie's secret. Of two callers at once, only one gets it. */
  async use(token: string, now: number): Promise<(SignIn & { secret: string }) | undefined> {
    const offered = await this.offeredBy(token, now);
    if (!offered) return undefined;
    const secret = newSecret("pds");
    const signIn = { ...offered, usedAt: now, expiresAt: now + signInMs };
    const changed = await this.db
      .updateTable("notes")
      .set({ key: prefix + hashToken(secret), body: JSON.stringify(signIn) })
      .where("workspace", "=", 0)
      .where("key", "=", prefix + hashToken(token))
      .returning("key")
      .execute();
    return changed.length > 0 ? { ...signIn, secret } : undefined;
  }

  /** The sign-in of the browser that holds this secret. */
  async heldBy(secret: string, now: number): Promise<SignIn | undefined> {
    const signIn = await this.#live(secret, now);
    return signIn?.usedAt === undefined ? undefined : signIn;
  }

  /** The id of the sign-in that a link's token gives, or gave. */
  idOf(token: string): string {
    return hashToken(token).slice(0, 12);
  }

  async #all(): Promise<{ key: string; signIn: SignIn }[]> {
    const notes = this.db.selectFrom("notes").select(["key", "body"]).where("workspace", "=", 0);
    const rows = await notes.where("key", ">", prefix).where("key", "<", `${prefix}g`).execute();
    return rows.map(({ key, body }) => ({ key, signIn: JSON.parse(body) }));
  }

  async list(now: number): Promise<SignIn[]> {
    const live = (await this.#all()).map(({ signIn }) => signIn).filter(({ expiresAt }) => now < expiresAt);
    return live.sort((a, b) => a.createdAt - b.createdAt);
  }

  async #remove(isGone: (signIn: SignIn) => boolean): Promise<boolean> {
    const gone = (await this.#all()).filter(({ signIn }) => isGone(signIn));
    for (const { key } of gone) await this.#notes.set(0, key, undefined);
    // A link that was used meanwhile is now under another key.
    if (gone.some(({ signIn }) => signIn.usedAt === undefined)) await this.#remove(isGone);
    return gone.length > 0;
  }

  /** False if there is no such sign-in. */
  revoke(id: string): Promise<boolean> {
    return this.#remove((signIn) => signIn.id === id);
  }

  /** Whoever is given the id later must not inherit the sign-in. */
  async revokeDeparted(workspace: number, roster: Roster): Promise<void> {
    await this.#remove((signIn) => signIn.workspace === workspace && !isOnRoster(roster, signIn.agent));
  }
}
