import { claimThread, closeSession, sessionOfThread } from "../bifrost/rules.ts";
import type { Signal } from "../github/signals.ts";
import type { Draft } from "../protocol/draft.ts";
import type { IssueNews } from "../protocol/issues.ts";
import type { Request } from "../protocol/requests.ts";
import { agentNamed } from "../protocol/roster.ts";
import { type Act, entriesOf } from "../protocol/speaker.ts";
import { secondOf, threadKey } from "../protocol/values.ts";
import type { CommentReading } from "../syntax/comment.ts";
import { sessionIdOf } from "../syntax/links.ts";
import { splitSpeaker } from "../syntax/reading.ts";
import { splitLines } from "../syntax/text.ts";
import { answer } from "./answers.ts";
import type { Decision } from "./decision.ts";
import type { Round } from "./round.ts";
import { intentFor } from "./session-writes.ts";

type Said = Extract<Signal, { kind: "comment" | "issue" }>;

/** The session that a thread is for, by the record or else by its title. */
async function sessionFor({ draft, intents }: Decision, act: Act, said: Said): Promise<string | undefined> {
  const { thread } = act;
  const known = await sessionOfThread(draft, thread);
  if (known) return known.id;
  const id = sessionIdOf(act.title);
  const inHub = (await draft.workspace()).hub.id === thread.repo;
  if (id === undefined || act.isPull || !inHub || (await draft.get("task", thread.number))) return undefined;
  // The issue's own webhook may be late, and its author is the asker.
  if (said.kind === "comment") draft.reread.threads.add(threadKey(thread));
  if (await claimThread(draft, thread, id)) intents.push(intentFor(`label:${threadKey(thread)}`, id, { label: true }));
  return id;
}

/** An issue's title may go on with the question. */
function wordsOf(said: Said): string {
  const afterId = said.title.replace(/^\P{L}*[\p{L}\p{N}]+[\s\]】`:：,，—–-]*/u, "");
  return (said.kind === "issue" ? `${afterId}\n\n${said.text}` : said.text).trim();
}

/** In a discussion's thread, whatever an agent writes is a turn, unless it is one of the few commands that fit there. */
export async function inDiscussion(
  decision: Decision,
  act: Act,
  said: Said,
  reading: CommentReading,
): Promise<CommentReading> {
  const workspace = await decision.draft.workspace();
  const { roster } = workspace;
  if (!roster || entriesOf(workspace, said.sender).length === 0) return reading;
  const session = await sessionFor(decision, act, said);
  if (session === undefined) return reading;
  const fits = ({ kind = "" }: { kind?: string }): boolean => ["bifrost", "summary", "dispatch"].includes(kind);
  const [requests, problems] = [reading.requests.filter(fits), reading.problems.filter(fits)];
  if (requests.length + problems.length > 0) return { requests, problems };
  const [first = "", ...rest] = splitLines(wordsOf(said));
  const asksOnly = rest.length === 0 && reading.requests.some(({ kind }) => kind === "status" || kind === "help");
  if (asksOnly) return reading;
  // On a login of its own, "the same as writer" is just English.
  const isShared =
    entriesOf(workspace, said.sender).length > 1 || entriesOf(workspace, said.sender)[0]?.id.includes("*");
  const isAgent = (word: string): boolean => agentNamed(roster, word) !== undefined;
  const { rest: opening, spoken } = isShared ? splitSpeaker(first, true, { isAgent }) : { rest: first, spoken: {} };
  const turn: Request = {
    kind: "bifrost",
    session,
    targets: [],
    message: [opening, ...rest].join("\n").trim(),
    ...spoken,
  };
  return { requests: [turn], problems: [] };
}

/** What becomes of a session when its issue is closed or deleted. */
export async function followSessionIssue(round: Round, decision: Decision, act: Act, news: IssueNews): Promise<void> {
  const { draft, intents, cause } = decision;
  const session = await sessionOfThread(draft, act.thread);
  if (!session) return;
  if (news === "deleted") return draft.emit({ type: "SessionThreaded", session: session.id });
  if (!news.startsWith("closed") || session.status === "closed") return;
  const isOvertaken = secondOf(draft.at) < secondOf(session.activeAt);
  const refusal = isOvertaken ? undefined : await closeSession(draft, act, session);
  if (isOvertaken || refusal) intents.push(intentFor(`reopen:${cause}`, session.id, { state: "open" }));
  if (refusal) await answer(round, decision, { act, requests: [] }, { accepted: [], skipped: [], refusal });
}

/** The publisher has opened a session's thread. */
export async function noteThread(
  draft: Draft,
  { session: key, issue }: Extract<Signal, { kind: "threaded" }>,
): Promise<void> {
  const session = await draft.get("session", key);
  if (session && session.issue === undefined) await draft.emit({ type: "SessionThreaded", session: session.id, issue });
}
