import { createHash, randomUUID } from "node:crypto";
import type { Receipt } from "../../api/outputs.ts";
import type { ApiOutcome } from "../../engine/decide/api-requests.ts";
import type { Runtime } from "../../engine/runtime.ts";
import { type Incoming, ranks, toIncoming } from "../../github/webhooks/inbox-payloads.ts";
import { sessionKey } from "../../protocol/bifrost/session.ts";
import type { Outcome } from "../../protocol/decide.ts";
import { folded } from "../../protocol/identity/roster.ts";
import { taskOfThread } from "../../protocol/model/lookups.ts";
import type { Seen } from "../../protocol/model/seen.ts";
import type { Thread } from "../../protocol/model/values.ts";
import { repoNamed } from "../../protocol/model/workspace.ts";
import { refusedAmong } from "../../render/refusals.ts";
import type { Caller } from "./caller.ts";
import { badRequest, keyReused, objectedWith, refused } from "./errors.ts";
import type { LongPolls } from "./long-poll.ts";
import type { Asked } from "./requests.ts";
import { sessionHead, turnView } from "./session-views.ts";
import { contextFor, taskView } from "./task-views.ts";

export const patienceSeconds = 10;
const longestKey = 200;
/** So many waiting acts take about half a second to decide. */
const longInbox = 15;

export interface Submission extends Asked {
  /** An issue's number, or a session's id. */
  about: number | string;
  key: string | undefined;
  signal: AbortSignal;
  /** Set for an act from the board, which is refused if its task has moved since. */
  seen?: Seen;
}

export function sha256(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64url");
}

export function inboxKeyFor({ workspace, agent }: Caller, idempotencyKey: string): string {
  if (idempotencyKey === "" || idempotencyKey.length > longestKey)
    throw badRequest(`Idempotency-Key takes 1 to ${longestKey} characters.`);
  return `api:${workspace.hub.id}:${sha256([folded(agent.id), idempotencyKey])}`;
}

/** Stores the call unless its key is known. True if the key came back from a restored ledger, and so was accepted. */
export async function storeOnce(
  { store, now, wake }: Runtime,
  workspace: number,
  item: Incoming,
  fingerprint: string,
): Promise<boolean> {
  const first = await store.transaction(async ({ inbox, notes }) => {
    if ((await inbox.add([item], now())).length === 0) return notes.get<string>(workspace, `${item.key}`);
    await notes.set(workspace, `${item.key}`, fingerprint);
    return fingerprint;
  });
  if (first !== undefined && first !== fingerprint) throw keyReused();
  wake("decide", workspace);
  return first === undefined;
}

async function receiptFor(
  caller: Caller,
  thread: Thread,
  { about, requests, seen }: Submission,
  outcome: ApiOutcome,
): Promise<Receipt> {
  const { refusal, accepted, objected, turn } = outcome;
  const { state } = caller;
  const task = await taskOfThread(state, thread);
  if (refusal) {
    // The board's copy of the workspace has the reader's language.
    const page = seen && { workspace: caller.workspace };
    const context = { ...(await contextFor(caller, task, thread)), ...page, refused: refusedAmong(requests, outcome) };
    const error = objected ? objectedWith(refusal, context) : refused(refusal, context);
    if (accepted.length > 0) error.error.message += ` (${accepted.join(", ")}: accepted)`;
    throw error;
  }
  if (typeof about === "number") return { status: "accepted", task: task && (await taskView(caller, task)) };
  const session = await state.get("session", sessionKey(about));
  const taken = turn === undefined ? undefined : session?.turns[turn];
  return { status: "accepted", session: session && sessionHead(session), turn: taken && turnView(taken, turn ?? 0) };
}

/** A call comes after all that is already on record, even if this server's clock is behind GitHub's. */
export async function stampFor({ now }: Runtime, { state }: Caller, thread: Thread): Promise<number> {
  const attempts = Object.values((await taskOfThread(state, thread))?.stages ?? {}).flatMap(
    ({ attempt }) => attempt ?? [],
  );
  const stamps = attempts.flatMap(({ since, handIn, signature, lock }) => [since, handIn?.at, signature?.at, lock?.at]);
  return Math.max(now(), ...stamps.map((stamp) => stamp ?? 0));
}

/** Waits a while. Undefined if the call has yet to be judged, and null if it was dropped unheard. */
export function outcomeOf<Result>(
  waiting: LongPolls,
  { store, state }: Caller,
  key: string,
  signal: AbortSignal,
): Promise<Result | null | undefined> {
  return waiting.until(
    { workspace: state.workspace, seconds: patienceSeconds, signal },
    () => store.inbox.outcome<Result>(key),
    (found) => found !== undefined,
  );
}

/** Puts a call in the inbox that comments go through, and waits a while for its outcome. */
export async function submit(
  runtime: Runtime,
  waiting: LongPolls,
  caller: Caller,
  submission: Submission,
): Promise<Receipt> {
  const { about, requests, problems, repository, key: given = randomUUID(), signal } = submission;
  const { workspace, store } = caller;
  const [hub, agent] = [workspace.hub.id, caller.agent.id];
  const key = inboxKeyFor(caller, given);
  if (requests.length + problems.length === 0) throw badRequest("The text holds no command.");
  // While tasks are open, a missing roster is a broken one, under which a rejection still counts.
  const isOff = workspace.removed && (await caller.state.find("task", { equal: ["open"] })).length === 0;
  if (isOff) throw refused({ code: "no-roster" }, caller);
  const repo = repository === undefined ? workspace.hub : repoNamed(workspace, repository);
  if (!repo) throw refused({ code: "unknown-repository", repository: `${repository}` }, caller);
  const thread = { repo: repo.id, number: typeof about === "number" ? about : 0 };
  const kind = requests[0]?.kind;
  const rank = kind === "lock" ? ranks.lock : kind === "sign" || kind === "stage-block" ? ranks.sign : ranks.other;
  const item = toIncoming(
    repo.id,
    await stampFor(runtime, caller, thread),
    { kind: "api", agent, number: thread.number, requests, problems, seen: submission.seen, work: caller.work },
    key,
    rank,
  );
  const wasRestored = await storeOnce(runtime, hub, item, sha256([thread, about, requests, problems]));
  // A runner can start its program on an `/ack` that is only stored, so that one does not wait behind a rush.
  const isRush =
    caller.work && kind === "ack" && (await store.inbox.due(hub, runtime.now(), longInbox)).length === longInbox;
  const outcome = await (isRush
    ? store.inbox.outcome<ApiOutcome>(key)
    : outcomeOf<ApiOutcome>(waiting, caller, key, signal));
  if (outcome === undefined) return { status: "pending" };
  // With no roster the engine drops a call unheard.
  const unheard: Outcome = { accepted: [], skipped: [], refusal: wasRestored ? undefined : { code: "no-roster" } };
  return receiptFor({ ...caller, state: store.state(hub) }, thread, submission, outcome ?? unheard);
}
