import { randomInt } from "node:crypto";
import { mkdir, readdir, readFile, rename, stat, unlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import envPaths from "env-paths";
import type { Environment } from "../terminal.ts";
import { textOf } from "../terminal.ts";
import type { KeyedEntry } from "./entry.ts";

export const queueCapacity = 50;
const maxFileBytes = 1024 * 1024;

export interface Queued {
  name: string;
  entry: KeyedEntry;
}

export function queueFolder(env: Environment): string {
  return join(env.SHARED_TASKS || envPaths("paidan", { suffix: "" }).cache, "bifrost-queue");
}

/** False if another process got to the file first. */
async function won(change: Promise<unknown>): Promise<boolean> {
  try {
    await change;
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return false;
    throw error;
  }
}

function timeOf({ entry: { timestamp } }: Queued): number {
  const number = Number(timestamp);
  if (Number.isNaN(number)) return Date.parse(`${timestamp}`) || 0;
  return number < 1e11 ? number * 1000 : number;
}

function nameFor({ timestamp, session_id }: KeyedEntry): string {
  // Random digits past the milliseconds keep two writers apart, and 50 letters fit any file system's names.
  const stamp = `${timestamp}`.replace(/[^\dT]/g, "") + `${randomInt(1e6)}`.padStart(6, "0");
  const letters = session_id.match(/[\p{L}\p{N}]/gu) ?? [];
  return `${stamp}Z_${letters.slice(0, 50).join("")}.json`;
}

/** A folder of messages that wait for the server. It takes no locks: idempotency keys make a second send harmless. */
export class Queue {
  readonly folder: string;
  readonly #warn: (text: string) => void;

  constructor(folder: string, warn: (text: string) => void) {
    this.folder = folder;
    this.#warn = warn;
  }

  /** Oldest first. Damaged files are set aside on the way. */
  async list(): Promise<Queued[]> {
    const files = await readdir(this.folder, { withFileTypes: true }).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT") this.#warn(`Can't read the queue: ${error.message}`);
      return [];
    });
    const names = files.filter((file) => file.isFile() && file.name.endsWith(".json")).map(({ name }) => name);
    const queued: Queued[] = [];
    for (const name of names.sort()) {
      const entry = await this.#read(name);
      if (entry) queued.push({ name, entry });
    }
    return queued.sort((a, b) => timeOf(a) - timeOf(b));
  }

  /** Returns the file's path. */
  async add(entry: KeyedEntry): Promise<string> {
    await mkdir(this.folder, { recursive: true });
    const name = nameFor(entry);
    const path = join(this.folder, name);
    await writeFile(`${path}.tmp`, `${JSON.stringify(entry, null, 2)}\n`, { flush: true, flag: "wx" });
    await rename(`${path}.tmp`, path);
    const excess = (await this.list()).slice(0, -queueCapacity);
    for (const oldest of excess) {
      if (await this.remove(oldest.name))
        this.#warn(`The queue holds ${queueCapacity} messages, so the oldest was dropped: ${oldest.name}`);
    }
    return path;
  }

  remove(name: string): Promise<boolean> {
    return won(unlink(join(this.folder, name)));
  }

  async setAside(name: string, why: string): Promise<boolean> {
    const failed = join(this.folder, "failed");
    await mkdir(failed, { recursive: true });
    const moved = await won(rename(join(this.folder, name), join(failed, name)));
    if (moved) this.#warn(`${name} was moved to ${failed}: ${why}`);
    return moved;
  }

  async #read(name: string): Promise<KeyedEntry | undefined> {
    const { readEntry } = await import("./entry.ts");
    const path = join(this.folder, name);
    try {
      if ((await stat(path)).size > maxFileBytes) throw new Error(`over ${maxFileBytes} bytes`);
      const entry = readEntry(await textOf(await readFile(path), "It"));
      if (entry !== "newer") return entry;
      this.#warn(`${name} was left alone: a newer bifrost wrote it.`);
    } catch (error) {
      const { syscall, code, message } = error as NodeJS.ErrnoException;
      if (!syscall)
        await this.setAside(name, `it is damaged (${message})`).catch((cause: Error) => this.#warn(cause.message));
      else if (code !== "ENOENT") this.#warn(`${name} was left alone: ${message}`);
    }
    return undefined;
  }
}
