import type { KeyObject } from "node:crypto";
import { type Event, eventSchema } from "../protocol/model/events.ts";
import { MemoryState } from "../protocol/model/state.ts";
import type { Repo } from "../protocol/model/values.ts";
import { genesis, hashOf, type LedgerEntry, type LedgerHead } from "./chain.ts";
import { ruleBrokenBy } from "./rules.ts";
import { fingerprintOf, isSignedBy, type Seal } from "./seal.ts";
import { type Line, readLines, type Segment, type WrittenEntry } from "./segments.ts";

export interface Trust {
  /** The App's keys, past and present. They must come from the user: whoever can edit a clone can edit a key in it. */
  keys: KeyObject[];
  /** The hub's repository id, where it is known. One App seals for all its hubs. */
  hub?: number;
  /** A hash that the ledger is known to have reached, or its beginning. */
  head?: string;
}

export interface LedgerFault {
  code:
    | "empty"
    | "unreadable"
    | "altered"
    | "dropped"
    | "reordered"
    | "repeated"
    | "bad-seal"
    | "unknown-key"
    | "other-hub"
    | "unsealed"
    | "cut"
    | "rule";
  /** The first event that can't be trusted. */
  seq: number;
  message: string;
  path?: string;
  line?: number;
}

export interface Verified {
  ok: true;
  hub: Repo | undefined;
  head: LedgerHead;
  seals: number;
  /** Keys that were not given, whose seals a later, trusted seal makes up for. */
  otherKeys: string[];
  entries: LedgerEntry[];
  state: MemoryState;
}

export type Verification = Verified | { ok: false; fault: LedgerFault };

function faultAt({ path, line }: Line, code: LedgerFault["code"], seq: number, message: string): LedgerFault {
  return { code, seq, message, path, line };
}

/** Follows the chain and its seals, line by line. */
class Walk {
  readonly entries: (Line & { kind: "entry" })[] = [];
  readonly otherKeys = new Set<string>();
  head = genesis;
  seals = 0;
  #sealed = 0;
  #untrusted: LedgerFault | undefined;
  #hub: number | undefined;
  readonly #keys: Map<string, KeyObject>;
  readonly #segments: Segment[];

  constructor(segments: Segment[], { keys, hub }: Trust) {
    this.#segments = segments;
    this.#keys = new Map(keys.map((key) => [fingerprintOf(key), key]));
    this.#hub = hub;
  }

  firstFault(): LedgerFault | undefined {
    for (const line of readLines(this.#segments)) {
      const fault = this.#read(line);
      if (fault) return fault;
    }
    const unsealed = this.entries[this.#sealed];
    if (!unsealed) return this.head.seq > 0 ? undefined : { code: "empty", seq: 1, message: "There are no events." };
    const { seq } = unsealed.entry;
    const message = `No seal covers event ${seq} or those after it: they were added, or their seal was removed.`;
    return this.#untrusted ?? faultAt(unsealed, "unsealed", seq, message);
  }

  #read(line: Line): LedgerFault | undefined {
    const next = this.head.seq + 1;
    if (line.kind === "unreadable") return faultAt(line, "unreadable", next, `Event ${next} is due, but ${line.why}.`);
    if (line.kind === "seal") return this.#readSeal(line, line.seal);
    const fault = this.#linkFault(line, line.entry);
    this.entries.push(line);
    this.head = { seq: line.entry.seq, hash: line.entry.hash };
    return fault;
  }

  #linkFault(line: Line, entry: WrittenEntry): LedgerFault | undefined {
    const next = this.head.seq + 1;
    if (hashOf(entry) !== entry.hash) return faultAt(line, "altered", next, `Event ${next} was altered.`);
    if (entry.seq > next) return this.#missing(line);
    if (entry.seq < next) return faultAt(line, "repeated", entry.seq, `Event ${entry.seq} appears a second time.`);
    if (entry.prev === this.head.hash) return undefined;
    // Both hashes are sound in themselves. Unless a seal vouches for the earlier entry, that is the one rehashed.
    const earlier = this.entries[Math.max(this.#sealed, this.head.seq - 1)];
    const seq = earlier?.entry.seq ?? next;
    return faultAt(earlier ?? line, "altered", seq, `Event ${seq} was altered, and given a new hash.`);
  }

  #missing(line: Line): LedgerFault {
    const seq = this.head.seq + 1;
    for (const later of readLines(this.#segments)) {
      if (later.kind === "entry" && later.entry.seq === seq) {
        return faultAt(later, "reordered", seq, `Event ${seq} was moved out of its place.`);
      }
    }
    return faultAt(line, "dropped", seq, `Event ${seq} was dropped.`);
  }

  #readSeal(line: Line, seal: Seal): LedgerFault | undefined {
    const first = this.#sealed + 1;
    const key = this.#keys.get(seal.key);
    const events = seal.seq > first ? `events ${first} to ${seal.seq}` : `event ${seal.seq}`;
    if (key && !isSignedBy(seal, key)) {
      return faultAt(line, "bad-seal", Math.min(first, seal.seq), `The seal on ${events} is not the App's.`);
    }
    if (seal.seq > this.head.seq) return this.#missing(line);
    if (seal.seq < this.head.seq) {
      const message = `Event ${seal.seq + 1} was moved ahead of the seal on event ${seal.seq}.`;
      return faultAt(line, "reordered", seal.seq + 1, message);
    }
    if (seal.hash !== this.head.hash) {
      return faultAt(line, "altered", first, `The seal is for other content: ${events} were altered and rehashed.`);
    }
    this.#hub ??= seal.hub;
    if (seal.hub !== this.#hub) {
      return faultAt(
        line,
        "other-hub",
        first,
        `The seal on ${events} is for repository ${seal.hub}, not ${this.#hub}.`,
      );
    }
    if (!key) {
      const message = `The seal on ${events} names the key ${seal.key}. If that key is the App's, add it with --key.`;
      this.otherKeys.add(seal.key);
      this.#untrusted ??= faultAt(line, "unknown-key", first, message);
      return undefined;
    }
    this.seals += 1;
    this.#sealed = seal.seq;
    this.#untrusted = undefined;
    return undefined;
  }
}

async function replay(state: MemoryState, written: unknown): Promise<string | undefined> {
  const { data: event } = eventSchema.safeParse(written);
  if (!event) return "this version of paidan does not know its form";
  try {
    const broken = await ruleBrokenBy(event, state);
    if (!broken) await state.apply(event);
    return broken;
  } catch (error) {
    return (error as Error).message.replace(/\.$/, "");
  }
}

/** Checks the chain, the seals and the rules, and gives the state that the events add up to. It never throws. */
export async function verifyLedger(segments: Segment[], trust: Trust): Promise<Verification> {
  const walk = new Walk(segments, trust);
  const fault = walk.firstFault();
  if (fault) return { ok: false, fault };
  const state = new MemoryState();
  for (const line of walk.entries) {
    const { seq, event } = line.entry;
    const broken = await replay(state, event);
    if (broken) return { ok: false, fault: faultAt(line, "rule", seq, `Event ${seq} breaks the rules: ${broken}.`) };
  }
  const entries = walk.entries.map(({ entry }) => ({ ...entry, event: entry.event as Event }));
  const { head } = walk;
  const known = trust.head?.toLowerCase();
  if (known !== undefined && !entries.some(({ hash }) => hash.startsWith(known))) {
    const message = `The ledger ends at event ${head.seq} without reaching ${known}: its tail was cut, or this copy is old.`;
    return { ok: false, fault: { code: "cut", seq: head.seq + 1, message } };
  }
  const hub = (await state.get("workspace", ""))?.hub;
  return { ok: true, hub, head, seals: walk.seals, otherKeys: [...walk.otherKeys], entries, state };
}

export function describeFault({ message, path, line }: LedgerFault): string {
  return path === undefined ? message : `${path}:${line}: ${message}`;
}
