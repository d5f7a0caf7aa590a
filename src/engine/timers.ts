import { expireSession } from "../bifrost/rules.ts";
import { retryAfter } from "../github/trouble.ts";
import { settle } from "../protocol/settle.ts";
import { expire } from "../protocol/timeouts.ts";
import { commit } from "./commit.ts";
import { stillStands } from "./confirm.ts";
import { beginDecision } from "./decision.ts";
import type { Round } from "./round.ts";

const timerRetryMs = 2000;

/** False if the inbox gained something that must be applied first. */
export async function fire(round: Round, key: string): Promise<boolean> {
  const { store, log, now } = round.runtime;
  try {
    const decision = await beginDecision(round, "timer", now());
    const [kind, id] = key.split(":");
    decision.draft.timers.set(key, undefined);
    if (kind === "task") await expire(decision.draft, Number(id));
    if (kind === "session") await expireSession(decision.draft, `${id}`);
    if (kind === "check") decision.views.push({ key, urgency: "check" });
    await settle(decision.draft);
    if (!(await stillStands(round, decision))) return false;
    await commit(round, decision);
  } catch (error) {
    const { until, reason } = retryAfter(error, 0, now());
    log.warn({ workspace: round.workspace, timer: key, reason }, "Will try a timer again");
    await store.clocks.setTimer(
      round.workspace,
      key,
      Math.max(until ?? now() + round.runtime.sweepMs, now() + timerRetryMs),
    );
  }
  return true;
}
