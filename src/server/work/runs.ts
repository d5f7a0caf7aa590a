import type { z } from "zod";
import type { RunReceipt, runInput, Spent } from "../../api/work.ts";
import { folded } from "../../protocol/identity/roster.ts";
import type { NoteKey } from "../../store/keys.ts";
import type { Caller } from "../api/caller.ts";
import { badRequest } from "../api/errors.ts";
import { submitAct, type WorkRequest } from "./acts.ts";
import { taskNumbered } from "./errors.ts";

function dayOf(now: number): string {
  return new Date(now).toISOString().slice(0, 10);
}

function dailyCost({ agent }: Caller): NoteKey<{ day: string; usd: number }> {
  return `daily-cost:${folded(agent.id)}`;
}

export async function spentBy(caller: Caller, issue: number | undefined, now: number): Promise<Spent> {
  const { store, state } = caller;
  const { spent = [] } = (issue === undefined ? undefined : await state.get("task", issue)) ?? {};
  const latest = await store.notes.get(state.workspace, dailyCost(caller));
  return {
    taskTokens: spent.reduce((sum, { tokens }) => sum + tokens, 0),
    taskUsd: spent.reduce((sum, { usd }) => sum + usd, 0),
    todayUsd: latest?.day === dayOf(now) ? latest.usd : 0,
  };
}

/** A discussion has no task to hold its runs, so the day's cost is kept beside the ledger. */
function addToDay({ runtime, caller, key }: WorkRequest, usd: number): Promise<void> {
  const [hub, day] = [caller.state.workspace, dayOf(runtime.now())];
  return runtime.store.transaction(async ({ repos, notes }) => {
    await repos.lock(hub);
    if (await notes.get(hub, `${key}:cost`)) return;
    await notes.set(hub, `${key}:cost`, true);
    const latest = await notes.get(hub, dailyCost(caller));
    await notes.set(hub, dailyCost(caller), { day, usd: (latest?.day === day ? latest.usd : 0) + usd });
  });
}

export async function reportRun(request: WorkRequest, input: z.output<typeof runInput>): Promise<RunReceipt> {
  const { runtime, caller } = request;
  const { task, session, stage, ...run } = input;
  if ((task === undefined) === (session === undefined)) throw badRequest("Give either task or session.");
  if (task !== undefined)
    await submitAct(request, (await taskNumbered(caller, task)).number, { kind: "run", stage, run });
  if (run.usd) await addToDay(request, run.usd);
  return {
    spent: await spentBy({ ...caller, state: caller.store.state(caller.state.workspace) }, task, runtime.now()),
  };
}
