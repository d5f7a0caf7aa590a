import { expireSession } from "../bifrost/rules.ts";
import { retryAfter } from "../github/trouble.ts";
import { lookAgain } from "../protocol/second-look.ts";
import { settle } from "../protocol/settle.ts";
import { expire } from "../protocol/timeouts.ts";
import { failuresToPark } from "../store/retries.ts";
import { commit } from "./commit.ts";
import { stillStands } from "./confirm.ts";
import { beginDecision } from "./decision.ts";
import { backOff } from "./lane.ts";
import type { Round } from "./round.ts";

const waits = { first: 2000, most: 60_000 };
const gaveWay = new WeakSet<Round>();

async function decide(round: Round, key: string): Promise<boolean> {
  const { store, now } = round.runtime;
  const at = now();
  // The clock may have leapt since the last beat, and that time must be on record before anybody is blamed for it.
  await store.clocks.beat(at);
  const decision = await beginDecision(round, "timer", at);
  const { draft } = decision;
  const [kind, id] = key.split(":");
  draft.timers.set(key, undefined);
  if (kind === "task") await expire(draft, Number(id));
  if (kind === "session") await expireSession(draft, `${id}`);
  if (kind === "pull") await lookAgain(draft, `${id}`);
  if (kind === "check") decision.views.push({ key, urgency: "check" });
  await settle(draft);
  if (draft.events.length === 0 && (draft.timers.get(key) ?? Number.POSITIVE_INFINITY) <= at)
    throw new Error("The timer changed nothing, and is still due.");
  if (!(await stillStands(round, decision))) return false;
  await commit(round, decision);
  return true;
}

async function putOff({ runtime, workspace }: Round, key: string, error: unknown): Promise<void> {
  const { store, log, now } = runtime;
  const { until = 0, reason, failed } = retryAfter(error, 0, now());
  const attempts = (await store.clocks.timerAttempts(workspace, key)) + Number(failed);
  const parked = failed && attempts >= failuresToPark;
  const dueAt = Math.max(until, now() + backOff(waits, failed ? attempts : 1));
  log[parked ? "error" : "warn"](
    { workspace, timer: key, reason },
    parked ? "Parked a timer" : "Will try a timer again",
  );
  await store.clocks.postponeTimer(workspace, key, { attempts, until: parked ? undefined : dueAt, reason });
}

/** False if the inbox gained something that must be applied first. A second such turn in one round is a failure. */
export async function fire(round: Round, key: string): Promise<boolean> {
  try {
    if (await decide(round, key)) return true;
    if (gaveWay.has(round)) throw new Error("Each reading of its threads turned up something new.");
    gaveWay.add(round);
    return false;
  } catch (error) {
    await putOff(round, key, error);
    return true;
  }
}
