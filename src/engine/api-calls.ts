import { readIssue } from "../github/issues.ts";
import { type Place, placeOf, type Signal } from "../github/signals.ts";
import { decide, type Outcome } from "../protocol/decide.ts";
import type { Draft } from "../protocol/draft.ts";
import { homeThread, taskOfThread } from "../protocol/lookups.ts";
import type { Request } from "../protocol/requests.ts";
import { isOver } from "../protocol/task.ts";
import { type Thread, threadKey } from "../protocol/values.ts";
import { languageOf } from "../protocol/workspace.ts";
import { renderRelay } from "../render/notices.ts";
import type { Decision } from "./decision.ts";
import { awaitFreshWork } from "./fresh-work.ts";
import type { Round } from "./round.ts";

/** `turn` is the index of the turn that a message became. */
export type CallOutcome = Outcome & { turn?: number };

/** GitHub is asked only about a thread that the bot does not know yet. Number 0 is a discussion's, which needs none. */
async function placeFor(round: Round, draft: Draft, thread: Thread): Promise<Place | undefined> {
  const { number, repo } = thread;
  if (number === 0) return { number, isPull: false, title: "" };
  const task = repo === round.workspace ? await draft.get("task", number) : undefined;
  if (task) return { number, isPull: (await draft.get("pull", threadKey(thread))) !== undefined, title: task.title };
  const client = await round.client(repo);
  const issue = await round.once(`issue ${threadKey(thread)}`, () => readIssue(client, number));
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

/** Rules on an API call. Its caller gets the answer, and the thread is shown only what changed something. */
export async function hearCall(
  round: Round,
  decision: Decision,
  repo: number,
  call: Extract<Signal, { kind: "api" }>,
): Promise<void> {
  const { draft } = decision;
  const { agent, number, requests, problems } = call;
  const thread = { repo, number };
  const place = await placeFor(round, draft, thread);
  const outcome: Outcome = place
    ? await decide(
        draft,
        { from: { agent }, thread, isPull: place.isPull, title: place.title, late: false },
        requests,
        problems,
      )
    : { accepted: [], skipped: [], refusal: { code: "no-task" } };
  awaitFreshWork(round, draft, outcome);
  const turn = draft.notices.find((notice) => notice.kind === "session" && notice.says === "turn")?.turn;
  decision.outcome = { ...outcome, turn } satisfies CallOutcome;
  const task = await taskOfThread(draft, thread);
  if (task && !isOver(task)) decision.presence.push({ agent, task: task.number });
  const home = task?.stalls.includes("issue-deleted") ? await homeThread(draft, task) : thread;
  if (!home || draft.events.length === 0) return;
  const language = languageOf(await draft.workspace());
  for (const [index, request] of shownOf(requests, outcome).entries()) {
    const body = renderRelay(agent, request, language);
    decision.intents.push({ key: `relay:${decision.cause}:${index}`, write: { kind: "comment", thread: home, body } });
  }
}
