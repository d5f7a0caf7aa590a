import { LRUCache } from "lru-cache";
import { Postponed } from "../github/trouble.ts";
import type { Runtime } from "./runtime.ts";

const firstWaitMs = 500;
const patienceMs = 8000;

const firstHeard = new WeakMap<Runtime, LRUCache<string, number>>();

/** Puts the work off while an answer may only be GitHub's lag. Returns once it has stayed the same for some seconds. */
export function doubt(runtime: Runtime, answer: string): void {
  const heard = firstHeard.get(runtime) ?? new LRUCache<string, number>({ max: 1000 });
  firstHeard.set(runtime, heard);
  const now = runtime.now();
  const since = Math.min(heard.get(answer) ?? now, now);
  heard.set(answer, since);
  if (now - since >= patienceMs) return;
  const until = Math.min(now + Math.max(firstWaitMs, now - since), since + patienceMs);
  throw new Postponed(`GitHub may be behind: ${answer}.`, until);
}

export function endDoubt(runtime: Runtime, answer: string): void {
  firstHeard.get(runtime)?.delete(answer);
}
