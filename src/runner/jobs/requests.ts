import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Receipt } from "../../api/outputs.ts";
import { Refused, Unreachable } from "../../client/transport.ts";
import { isTaskJob, type JobContext, type TaskJob } from "./context.ts";

/** Grows from a quarter of a second to five. */
export function pauseAfter(tries: number): number {
  return Math.min(Math.round(250 * 1.5 ** tries), 5000);
}

/** Repeats a request until the server answers it. */
export async function patiently<Output>(context: JobContext, send: () => Promise<Output>): Promise<Output> {
  const { signal, hasShownLife } = context;
  try {
    for (let tries = 0; ; tries++) {
      signal.throwIfAborted();
      try {
        return await send();
      } catch (error) {
        if (!(error instanceof Unreachable) || signal.aborted) throw error;
        // A short outage is told once, by the agent's loop.
        if (tries === 8) context.note(`keeps its work and tries again. ${error.message}`);
        context.show(`waiting for the server: ${error.message}`);
        // A request that fails for ever must run into the stage's timeout. A wait that the server asked for must not.
        context.hasShownLife = async () => error.retryAfter !== undefined;
        await sleep(error.retryAfter ?? pauseAfter(tries), undefined, { signal });
      }
    }
  } finally {
    context.hasShownLife = hasShownLife;
  }
}

/** Repeats a write, whose key makes that safe, until the server has judged it. */
export async function judged(context: JobContext, send: () => Promise<Receipt>): Promise<Receipt> {
  for (;;) {
    const receipt = await patiently(context, send);
    if (receipt.status === "accepted") return receipt;
    await sleep(pauseAfter(0), undefined, { signal: context.signal });
  }
}

/** Makes each try of a write ask first, since during a run or an outage the job may have ended or gone to another runner. */
export function ifStillClaimed<Output>(context: JobContext, send: () => Promise<Output>): () => Promise<Output> {
  return () => context.confirmClaim().then(send);
}

/** Gives a refusal as a value. One that ends the job or the agent is still thrown. */
export function refusalIn(error: unknown): Refused {
  const endsJob = (code: string) => ["job-over", "job-taken", "agent-paused"].includes(code);
  if (error instanceof Refused && error.status !== 401 && !endsJob(error.code)) return error;
  throw error;
}

/** These pass by themselves once GitHub has caught up or a second has gone by. */
const passingCodes = ["no-pull-request", "unknown-commit", "stale-act"];

/** How long a refusal is waited out. No task moves while the roster is broken, so giving up would only lose the work. */
function patienceWith({ code }: Refused, { member }: JobContext): number {
  if (code === "roster-broken") return Number.POSITIVE_INFINITY;
  if (code === "checks-not-green") return member.limits.runTime;
  return passingCodes.includes(code) ? 60_000 : 0;
}

/** Repeats a write while its refusal may pass. Any refusal that remains is returned. */
export async function waitingOut<Output>(context: JobContext, write: () => Promise<Output>): Promise<Output | Refused> {
  const { progress, signal } = context;
  const began = Date.now();
  for (let tries = 0; ; tries++) {
    const outcome = await write().catch(refusalIn);
    const waited = Date.now() - began;
    if (!(outcome instanceof Refused) || waited >= patienceWith(outcome, context)) return outcome;
    if (tries === 0 && !passingCodes.includes(outcome.code)) context.note(`waits: ${outcome.message}`);
    context.show(`waiting: ${outcome.message}`);
    await progress.save({ round: randomUUID() });
    // The server stores every try, so a long wait makes few.
    const pause = Math.max(pauseAfter(tries + 1), Math.min(waited / 10, 60_000));
    await context.withoutPlace(() => sleep(pause, undefined, { signal }));
  }
}

/** Does one act, with a key that outlives the runner. */
export function act(
  context: JobContext,
  name: string,
  send: (key: string) => Promise<Receipt>,
): Promise<Receipt | Refused> {
  const { progress } = context;
  const key = (): string => `${progress.data.ended?.key ?? context.id}:${progress.data.round}:${name}`;
  const attempt = ifStillClaimed(context, () => send(key()));
  return waitingOut(context, () => judged(context, attempt));
}

export async function readTaskJob(context: JobContext): Promise<TaskJob> {
  const job = await patiently(context, () => context.member.client.work.job(context.id));
  if (isTaskJob(job)) return job;
  throw new Error("The server gave the job no repository to work in.");
}
