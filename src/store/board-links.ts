import { randomBytes } from "node:crypto";
import { Notes } from "./notes.ts";
import type { Database } from "./schema.ts";
import { hashToken } from "./tokens.ts";

export interface BoardLink {
  /** Names the link in lists. It is no secret. */
  id: string;
  workspace: number;
  createdAt: number;
  /** Whom the operator made it for. */
  reader?: string;
}

const prefix = "board:";

/** Tokens that open one workspace's board. They are kept apart from agents' tokens, so neither can pass for the other. */
export class BoardLinks {
  readonly #notes: Notes;

  constructor(private readonly db: Database) {
    this.#notes = new Notes(db);
  }

  /** Keeps only the token's hash. */
  async create(workspace: number, now: number, reader?: string): Promise<BoardLink & { token: string }> {
    const token = `pdb_${randomBytes(20).toString("hex")}`;
    const hash = hashToken(token);
    const link = { id: hash.slice(0, 12), workspace, createdAt: now, reader };
    await this.#notes.set(0, prefix + hash, link);
    return { ...link, token };
  }

  /** Undefined if it is unknown or revoked. */
  find(token: string): Promise<BoardLink | undefined> {
    return this.#notes.get(0, prefix + hashToken(token));
  }

  async #all(): Promise<{ key: string; link: BoardLink }[]> {
    const notes = this.db.selectFrom("notes").select(["key", "body"]).where("workspace", "=", 0);
    const rows = await notes.where("key", ">", prefix).where("key", "<", `${prefix}g`).execute();
    return rows.map(({ key, body }) => ({ key, link: JSON.parse(body) }));
  }

  async list(): Promise<BoardLink[]> {
    return (await this.#all()).map(({ link }) => link).sort((a, b) => a.createdAt - b.createdAt);
  }

  /** False if there is no such link. */
  async revoke(id: string): Promise<boolean> {
    const found = (await this.#all()).find(({ link }) => link.id === id);
    if (found) await this.#notes.set(0, found.key, undefined);
    return found !== undefined;
  }
}
