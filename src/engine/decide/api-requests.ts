import { readIssue } from "../../github/read/issues.ts";
import { type InboxPayload, type Place, placeOf } from "../../github/webhooks/inbox-payloads.ts";
import { refuseIfMoved } from "../../protocol/commands/as-seen.ts";
import { decide, type Outcome } from "../../protocol/decide.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import { homeThread, taskOfThread } from "../../protocol/model/lookups.ts";
import type { Request } from "../../protocol/model/requests.ts";
import { isOver } from "../../protocol/model/task.ts";
import { type Thread, threadKey } from "../../protocol/model/values.ts";
import { languageOf } from "../../protocol/model/workspace.ts";
import { renderRelay } from "../../render/notices.ts";
import type { Batch } from "./batch.ts";
import type { Decision } from "./decision.ts";
import { awaitFreshWork } from "./fresh-work.ts";
import { handleRunnerAct } from "./runner-acts.ts";

/** `turn` is the index of the turn that a message became. */
export type ApiOutcome = Outcome & { turn?: number };

/** GitHub is asked only about a thread that the bot does not know yet. Number 0 is a discussion's, which needs none. */
async function placeFor(batch: Batch, changeset: Changeset, thread: Thread): Promise<Place | undefined> {
  const { number, repo } = thread;
  if (number === 0) return { number, isPull: false, title: "" };
  const task = repo === batch.workspace ? await changeset.get("task", number) : undefined;
  if (task)
    return { number, isPull: (await changeset.get("pull", threadKey(thread))) !== undefined, title: task.title };
  const client = await batch.client(repo);
  const issue = await batch.once(`issue ${threadKey(thread)}`, () => readIssue(client, number));
  return issue && placeOf(issue);
}

/** A discussion shows its own turns. */
function shownOf(requests: Request[], { accepted }: Outcome): Request[] {
  const left = [...accepted];
  return requests.filter(({ kind }) => {
    if (kind === "dispatch") return accepted.includes(kind);
    const index = left.indexOf(kind);
    return index >= 0 && left.splice(index, 1).length > 0 && !["bifrost", "summary", "status", "help"].includes(kind);
  });
}

/** Rules on an API request. Its caller gets the answer, and the thread is shown only what changed something. */
export async function handleApiRequest(
  batch: Batch,
  decision: Decision,
  repo: number,
  payload: Extract<InboxPayload, { kind: "api" }>,
): Promise<void> {
  if (payload.act) return handleRunnerAct(decision, { repo, number: payload.number }, payload.agent, payload.act);
  const { changeset } = decision;
  const { agent, number, requests, problems } = payload;
  const thread = { repo, number };
  const place = await placeFor(batch, changeset, thread);
  const act = ({ isPull, title }: Place) => ({ from: { agent }, thread, isPull, title, late: false });
  const moved = payload.seen && (await refuseIfMoved(changeset, number, payload.seen));
  const outcome: Outcome = place
    ? (moved ?? (await decide(changeset, act(place), requests, problems)))
    : { accepted: [], skipped: [], refusal: { code: "no-task" } };
  await awaitFreshWork(batch, changeset, outcome);
  const turn = changeset.notices.find((notice) => notice.kind === "session" && notice.says === "turn")?.turn;
  decision.outcome = { ...outcome, turn } satisfies ApiOutcome;
  const task = await taskOfThread(changeset, thread);
  if (task && !isOver(task)) decision.presence.push({ agent, task: task.number });
  const home = task?.stalls.includes("issue-deleted") ? await homeThread(changeset, task) : thread;
  if (!home || changeset.events.length === 0) return;
  const language = languageOf(await changeset.workspace());
  for (const [index, request] of shownOf(requests, outcome).entries()) {
    // The card shows a runner's routine acts.
    if (payload.work && !["reject", "unlock", "cancel", "dispatch"].includes(request.kind)) continue;
    const body = renderRelay(agent, request, language);
    decision.intents.push({ key: `relay:${decision.cause}:${index}`, write: { kind: "comment", thread: home, body } });
  }
}
