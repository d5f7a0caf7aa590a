import { backOff, retryAfter } from "../../github/client/errors.ts";
import { BudgetSpent } from "../../github/write/budget.ts";
import { expireSession } from "../../protocol/bifrost/rules.ts";
import { finishDecision } from "../../protocol/finish-decision.ts";
import { recheck } from "../../protocol/gate/recheck.ts";
import { expire } from "../../protocol/lifecycle/timeouts.ts";
import { failuresToPark } from "../../store/retries.ts";
import type { Batch } from "../decide/batch.ts";
import { stillStands } from "../decide/confirm.ts";
import { beginDecision } from "../decide/decision.ts";
import { tryMerge } from "../merge/try-merge.ts";
import { persist } from "../persist/persist.ts";

const waits = { first: 2000, most: 60_000 };

async function decide(batch: Batch, key: string): Promise<boolean> {
  const { store, now } = batch.runtime;
  const at = now();
  // The clock may have leapt since the last beat, and that time must be on record before anybody is blamed for it.
  await store.clocks.beat(at);
  const [kind, id] = key.split(":");
  if (kind === "merge") return tryMerge(batch, Number(id));
  const decision = await beginDecision(batch, "timer", at);
  const { changeset } = decision;
  changeset.timers.set(key, undefined);
  if (kind === "task") await expire(changeset, Number(id));
  if (kind === "session") await expireSession(changeset, `${id}`);
  if (kind === "pull") await recheck(changeset, `${id}`);
  if (kind === "check") decision.projections.push({ key, urgency: "check" });
  await finishDecision(changeset);
  if (changeset.events.length === 0 && (changeset.timers.get(key) ?? Number.POSITIVE_INFINITY) <= at)
    throw new Error("The timer changed nothing, and is still due.");
  if (!(await stillStands(batch, decision))) return false;
  await persist(batch, decision);
  return true;
}

async function putOff({ runtime, workspace }: Batch, key: string, error: unknown): Promise<void> {
  const { store, log, now } = runtime;
  const { until = 0, reason, failed } = retryAfter(error, 0, now());
  const attempts = (await store.clocks.timerAttempts(workspace, key)) + Number(failed);
  const parked = failed && attempts >= failuresToPark;
  const dueAt = Math.max(until, now() + backOff(waits, failed ? attempts : 1));
  log[parked ? "error" : error instanceof BudgetSpent ? "info" : "warn"](
    { workspace, timer: key, reason },
    parked ? "Parked a timer" : "Will try a timer again",
  );
  await store.clocks.postponeTimer(workspace, key, { attempts, until: parked ? undefined : dueAt, reason });
}

/** False if the inbox gained something that must be applied first. On the last try, that is a failure. */
export async function fireTimer(batch: Batch, key: string, { isLastTry = false } = {}): Promise<boolean> {
  try {
    if (await decide(batch, key)) return true;
    if (isLastTry) throw new Error("Each reading of its threads turned up something new.");
    return false;
  } catch (error) {
    await putOff(batch, key, error);
    return true;
  }
}
