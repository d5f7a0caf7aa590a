import { setTimeout as sleep } from "node:timers/promises";
import type { Runtime } from "../engine/runtime.ts";

/** Leaves the first moments to the health check, and to what fell due while the server was away. */
const delayMs = 500;
/** What is read stays in memory, so a server with many hubs does this for only a few. */
const mostBoards = 3;

/** The workspaces whose board somebody can open: those with a sign-in first, and of each kind the latest first. */
async function boardsInUse({ store, now }: Runtime): Promise<number[]> {
  const passes = [...(await store.boardLinks.list()), ...(await store.signIns.list(now()))];
  return [...new Set(passes.reverse().map(({ workspace }) => workspace))].slice(0, mostBoards);
}

/**
 * A board's first page must load its code and parse every open task. This does both ahead of the first reader, and
 * neither on a server whose board nobody can open.
 */
export async function warmBoards(runtime: Runtime): Promise<void> {
  for (const workspace of await boardsInUse(runtime))
    await (await import("./board/routes.ts")).rehearse(runtime, workspace);
}

/** It never fails: without it, the first page is only slower. */
export async function warmBoardsSoon(runtime: Runtime, stopped: AbortSignal): Promise<void> {
  try {
    await sleep(delayMs, undefined, { signal: stopped });
    await warmBoards(runtime);
  } catch (error) {
    runtime.log.debug({ reason: `${error}` }, "Did not warm the board");
  }
}
