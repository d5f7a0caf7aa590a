import { labelOf } from "../../api/basics.ts";
import type { MessageInput } from "../../api/inputs.ts";
import type { Identity, Receipt } from "../../api/outputs.ts";
import type { PaidanClient } from "../client.ts";
import { indented } from "../show.ts";
import type { Terminal } from "../terminal.ts";
import { Refused, Unreachable } from "../transport.ts";
import type { Entry, KeyedEntry } from "./entry.ts";
import { Queue, type Queued, queueFolder } from "./queue.ts";

function isAmong(name: string, names: (string | undefined)[]): boolean {
  const folded = (text: string): string => text.trim().replace(/^@/, "").toLowerCase();
  return names.some((each) => each !== undefined && folded(each) === folded(name));
}

export function targetsIn(typed: string): string[] {
  return typed
    .split(/[,，、]/)
    .map((target) => target.trim())
    .filter(Boolean);
}

/** The first try and every later one must be the same request, or the server would not know them for one. */
export function payloadOf({ message, target, speaker, lens, context, defaults = [] }: Entry): MessageInput {
  return {
    message,
    targets: defaults.includes("target") ? [] : targetsIn(target),
    speaker: defaults.includes("speaker") ? undefined : speaker || undefined,
    lens,
    context: context ?? true,
  };
}

/** A message that is stored but not judged may yet be refused, so it counts as unsent until its key gives the outcome. */
export async function deliver(client: PaidanClient, entry: KeyedEntry): Promise<Receipt> {
  const { session_id: id, key } = entry;
  const receipt = await (entry.close ? client.close(id, key) : client.say(id, payloadOf(entry), key));
  if (receipt.status === "pending") throw new Unreachable("The server has not judged the message yet.");
  return receipt;
}

export function showQueued({ entry }: Queued): string {
  const head = `${entry.timestamp} ${entry.session_id} <${entry.speaker}> → ${entry.target}`;
  return `${head}\n${indented(entry.close ? "(close)" : entry.message)}`;
}

/** The queue as one agent sees it: its own messages to send, and others' that are meant for it. */
export class Backlog {
  readonly queue: Queue;
  readonly #client: PaidanClient;
  readonly #token: string | undefined;
  readonly #terminal: Terminal;
  #identity: Identity | undefined;

  constructor(client: PaidanClient, token: string | undefined, terminal: Terminal) {
    this.queue = new Queue(queueFolder(terminal.env), terminal.warn);
    this.#client = client;
    this.#token = token;
    this.#terminal = terminal;
  }

  /** A file that names no owner belongs to its speaker. `claimed` is a speaker that the caller says it is. */
  owns({ owner, speaker }: Entry, claimed?: string): boolean {
    const label = labelOf(this.#token);
    if (owner) return owner.workspace === label?.workspace && isAmong(owner.agent, [label.agent]);
    return isAmong(speaker, [label?.agent, this.#identity?.agent, this.#identity?.name, claimed]);
  }

  /** Sends the agent's own messages, oldest first. Stops at an outage or a refused token, with the rest still queued. */
  async flush(claimed?: string): Promise<{ sent: number; failed: number; left: number }> {
    const counts = { sent: 0, failed: 0, left: 0 };
    const queued = await this.queue.list();
    if (queued.length > 0) this.#identity ??= await this.#client.me();
    for (const { name, entry } of queued) {
      if (!this.owns(entry, claimed)) {
        counts.left++;
        continue;
      }
      try {
        await deliver(this.#client, entry);
        if (await this.queue.remove(name)) counts.sent++;
      } catch (error) {
        if (!(error instanceof Refused) || error.status === 401) throw error;
        if (await this.queue.setAside(name, `${error.code}: ${error.message}`)) counts.failed++;
      }
    }
    return counts;
  }

  /** For calls that are about something else: they go on whatever becomes of the backlog. */
  async flushInPassing(): Promise<void> {
    try {
      const { sent } = await this.flush();
      if (sent > 0) this.#terminal.warn(`Sent ${sent} queued Bifrost message(s).`);
    } catch (error) {
      const expected = error instanceof Refused || error instanceof Unreachable || "syscall" in (error as Error);
      if (!expected) throw error;
      this.#terminal.warn(`Queued Bifrost messages stay queued: ${(error as Error).message}`);
    }
  }

  /** Only the server knows who `main` is, so without it every message to such a target is shown. */
  async showIncoming(): Promise<void> {
    const label = labelOf(this.#token);
    if (!label) return;
    const names = [label.agent, this.#identity?.name, ...(this.#identity?.targets ?? ["main", "ls1", "ls2"])];
    const incoming = (await this.queue.list()).filter(
      ({ entry }) =>
        !entry.close &&
        !this.owns(entry) &&
        (entry.owner?.workspace ?? label.workspace) === label.workspace &&
        targetsIn(entry.target).some((target) => isAmong(target, names)),
    );
    const title = this.#identity ? "Queued for you, not sent yet:" : "Queued, not sent yet, and perhaps for you:";
    if (incoming.length > 0) this.#terminal.warn([title, ...incoming.map(showQueued)].join("\n"));
  }
}
