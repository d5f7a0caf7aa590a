import { createHash } from "node:crypto";
import type { Event } from "../protocol/model/events.ts";

export interface LedgerHead {
  seq: number;
  hash: string;
}

export interface LedgerEntry {
  v: 1;
  seq: number;
  prev: string;
  /** The key of the act that led to it, such as `comment:123`. */
  cause: string;
  event: Event;
  hash: string;
}

export const genesis: LedgerHead = { seq: 0, hash: "0".repeat(64) };

function withSortedKeys(_key: string, value: unknown): unknown {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Hashes the event as written, never as a schema reads it, so that a later default can't break an old ledger. */
export function hashOf({
  v,
  seq,
  prev,
  cause,
  event,
}: Omit<LedgerEntry, "hash" | "event"> & { event: unknown }): string {
  return createHash("sha256")
    .update(JSON.stringify([v, seq, prev, cause, event], withSortedKeys))
    .digest("hex");
}

export function chain(head: LedgerHead, cause: string, events: Event[]): LedgerEntry[] {
  const entries: LedgerEntry[] = [];
  for (const event of events) {
    const last = entries.at(-1) ?? head;
    const content = { v: 1 as const, seq: last.seq + 1, prev: last.hash, cause, event };
    entries.push({ ...content, hash: hashOf(content) });
  }
  return entries;
}
