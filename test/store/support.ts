import { onTestFinished } from "vitest";
import { chain, genesis } from "../../src/ledger/chain.ts";
import { openStore } from "../../src/store/store.ts";
import { testDatabase } from "../support/database.ts";

// Beyond 32 bits, as GitHub's ids now are.
export const hub = 5_000_000_001;
export const other = 5_000_000_002;

/** What users type that a database might cut, refuse or read as SQL. */
export const awkward = "第一章\0after NUL \ud800 half, 😀 whole, \u{10FFFF}, '; drop table inbox; -- $1 ? \\u0000 %_";

export async function freshDatabase(engine) {
  const database = await testDatabase(engine);
  onTestFinished(database.drop);
  return database;
}

export async function opened(location) {
  const store = await openStore(location);
  onTestFinished(() => store.close());
  return store;
}

export async function freshStore(engine) {
  return opened((await freshDatabase(engine)).location);
}

export function act(key, more = {}) {
  return { key, repo: hub, thread: `${hub}#1`, at: 1000, rank: 1, body: { text: key ?? "prompt" }, ...more };
}

export function comment(key, more = {}) {
  return { key, write: { kind: "comment", thread: { repo: hub, number: 1 }, body: key }, ...more };
}

export function newRepo(id, name = `acme/repo-${id}`) {
  return { id, name, installation: 7_000_000_000, defaultBranch: "main", floor: 0 };
}

export function lessons(texts, head = genesis) {
  const events = texts.map((text, index) => ({ type: "LessonNoted", task: (index % 2) + 1, text, at: 1000 }));
  return chain(head, "comment:1", events);
}

/** Text that does not compress, since PostgreSQL's limit on an index entry is on its compressed size. */
export function noise(length, seed = 1) {
  let state = seed;
  const next = () => {
    state = (state * 48271) % 2147483647;
    return String.fromCodePoint(0x4e00 + (state % 20000));
  };
  return Array.from({ length }, next).join("");
}
