import type { InboxPayload } from "../../github/webhooks/inbox-payloads.ts";
import { adoptThread, closeSession, sessionOfThread } from "../../protocol/bifrost/rules.ts";
import { entriesOf } from "../../protocol/identity/accounts.ts";
import { agentNamed } from "../../protocol/identity/roster.ts";
import type { Act } from "../../protocol/identity/speaker.ts";
import type { Changeset } from "../../protocol/model/changeset.ts";
import type { Request } from "../../protocol/model/requests.ts";
import { secondOf, threadKey } from "../../protocol/model/values.ts";
import type { IssueChange } from "../../protocol/observe/issues.ts";
import type { CommentReading } from "../../syntax/comment.ts";
import { splitSpeaker } from "../../syntax/results.ts";
import { sessionIdOf } from "../../syntax/task-references.ts";
import { splitLines } from "../../text/normalize.ts";
import { answer } from "../persist/replies.ts";
import { intentFor } from "../persist/session-writes.ts";
import type { Batch } from "./batch.ts";
import type { Decision } from "./decision.ts";

type Said = Extract<InboxPayload, { kind: "comment" | "issue" }>;

/** The session that a thread is for, by the record or else by its title. */
async function sessionFor({ changeset, intents }: Decision, act: Act, said: Said): Promise<string | undefined> {
  const { thread } = act;
  const known = await sessionOfThread(changeset, thread);
  if (known) return known.id;
  const id = sessionIdOf(act.title);
  const inHub = (await changeset.workspace()).hub.id === thread.repo;
  if (id === undefined || act.isPull || !inHub || (await changeset.get("task", thread.number))) return undefined;
  // The issue's own webhook may be late, and its author is the asker.
  if (said.kind === "comment") changeset.reread.threads.add(threadKey(thread));
  if (await adoptThread(changeset, thread, id))
    intents.push(intentFor(`label:${threadKey(thread)}`, id, { label: true }));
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
  const workspace = await decision.changeset.workspace();
  const { roster } = workspace;
  if (!roster || entriesOf(workspace, said.sender).length === 0) return reading;
  const session = await sessionFor(decision, act, said);
  if (session === undefined) return reading;
  const fits = ({ kind = "" }: { kind?: string }): boolean => ["bifrost", "summary", "dispatch"].includes(kind);
  const requests = reading.requests.filter(fits);
  // Words that only resemble a dispatch are a turn like any other.
  const problems = reading.problems.filter(
    (each) => fits(each) && !(each.code === "near-miss" && each.kind === "dispatch"),
  );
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
export async function followSessionIssue(
  batch: Batch,
  decision: Decision,
  act: Act,
  change: IssueChange,
): Promise<void> {
  const { changeset, intents, cause } = decision;
  const session = await sessionOfThread(changeset, act.thread);
  if (!session) return;
  if (change === "deleted") return changeset.emit({ type: "SessionThreaded", session: session.id });
  if (!change.startsWith("closed") || session.status === "closed") return;
  const isOvertaken = secondOf(changeset.at) < secondOf(session.activeAt);
  const refusal = isOvertaken ? undefined : await closeSession(changeset, act, session);
  if (isOvertaken || refusal) intents.push(intentFor(`reopen:${cause}`, session.id, { state: "open" }));
  if (refusal) await answer(batch, decision, { act, requests: [] }, { accepted: [], skipped: [], refusal });
}

/** The publisher has opened a session's thread. */
export async function noteThread(
  changeset: Changeset,
  { session: key, issue }: Extract<InboxPayload, { kind: "threaded" }>,
): Promise<void> {
  const session = await changeset.get("session", key);
  if (session && session.issue === undefined)
    await changeset.emit({ type: "SessionThreaded", session: session.id, issue });
}
