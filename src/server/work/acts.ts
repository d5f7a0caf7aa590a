import type { RunnerOutcome } from "../../engine/decide/runner-acts.ts";
import type { Runtime } from "../../engine/runtime.ts";
import { toIncoming } from "../../github/webhooks/inbox-payloads.ts";
import type { Move } from "../../github/webhooks/pushes.ts";
import type { RunnerAct } from "../../protocol/work/acts.ts";
import type { Caller } from "../api/caller.ts";
import { refused } from "../api/errors.ts";
import type { LongPolls } from "../api/long-poll.ts";
import { outcomeOf, sha256, stampFor, storeOnce } from "../api/writes.ts";
import { notYet, workRefused } from "./errors.ts";

/** One request of a runner. */
export interface WorkRequest {
  runtime: Runtime;
  waiting: LongPolls;
  caller: Caller;
  /** Made from the idempotency key, and unique in the server. */
  key: string;
  signal: AbortSignal;
}

/** Puts an act in the inbox that comments go through, once for its key, and waits until it is accepted. */
export async function submitAct(request: WorkRequest, number: number, act: RunnerAct, move?: Move): Promise<void> {
  const { runtime, waiting, caller, key, signal } = request;
  const [hub, agent] = [caller.workspace.hub.id, caller.agent.id];
  const at = await stampFor(runtime, caller, { repo: hub, number });
  const body = { kind: "api" as const, agent, number, requests: [], problems: [], work: true as const, act, move };
  const wasRestored = await storeOnce(runtime, hub, toIncoming(hub, at, body, key), sha256([number, act]));
  const outcome = await outcomeOf<RunnerOutcome>(waiting, caller, key, signal);
  if (outcome === undefined) throw notYet("The request is stored, and has not been judged yet.");
  if (outcome === null && !wasRestored) throw refused({ code: "no-roster" }, caller);
  if (outcome?.refusal) throw workRefused(caller, outcome.refusal);
}
