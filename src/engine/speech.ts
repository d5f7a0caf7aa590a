import { isLabel, type Signal } from "../github/signals.ts";
import { withdraw } from "../protocol/approvals.ts";
import { decide, dependsOnOrder, type Outcome } from "../protocol/decide.ts";
import { observeIssue } from "../protocol/issues.ts";
import { taskOfThread } from "../protocol/lookups.ts";
import type { Request } from "../protocol/requests.ts";
import { agentNamed } from "../protocol/roster.ts";
import { settle } from "../protocol/settle.ts";
import type { Act } from "../protocol/speaker.ts";
import { rosterLogin } from "../protocol/speaker.ts";
import type { Task } from "../protocol/task.ts";
import { isOver } from "../protocol/task.ts";
import { secondOf } from "../protocol/values.ts";
import { unlabelSlot } from "../store/clocks.ts";
import { type CommentReading, readComment } from "../syntax/comment.ts";
import type { Asked } from "./answers.ts";
import { answer } from "./answers.ts";
import type { Decision } from "./decision.ts";
import { inDiscussion } from "./discussions.ts";
import { addedByEdit } from "./edits.ts";
import { awaitFreshWork } from "./fresh-work.ts";
import type { Round } from "./round.ts";

export type Speech = Extract<Signal, { kind: "comment" | "issue" | "edit" | "review" | "label" }>;

type Review = Extract<Speech, { kind: "review" }>;

const longestReason = 2000;

export function actOf(repo: number, signal: Extract<Signal, { sender: unknown; number: number }>): Act {
  const { sender, number, isPull, title } = signal;
  return { from: { account: sender }, thread: { repo, number }, isPull, title, late: "late" in signal && signal.late };
}

/** An issue's body may dispatch or open a discussion. Anything else in it is prose. */
function onlyOpeners({ requests, problems }: CommentReading): CommentReading {
  const opens = ({ kind }: { kind?: string }): boolean => kind === "dispatch" || kind === "bifrost";
  return { requests: requests.filter(opens), problems: problems.filter(opens) };
}

/** A review's verdict is a request in itself, and its text may refine it or add others. */
function reviewReading(review: Review, { requests, problems }: CommentReading): CommentReading {
  const { state, text, late, edited } = review;
  const rejection = requests.find(({ kind }) => kind === "reject");
  if (state === "changes_requested") {
    const as = /\sas\s+(\S+)\s*$|^as\s+(\S+)\s*$/.exec(text.split("\n", 1)[0]?.slice(-200) ?? "");
    const plain: Request = { kind: "reject", reason: text.trim().slice(0, longestReason), as: as?.[1] ?? as?.[2] };
    return { requests: [edited ? { kind: "reject", reason: "" } : (rejection ?? plain)], problems: [] };
  }
  // Unless its history was read, a review that is found late may have been edited, and may only object or inform.
  const isDoubted = edited ?? late;
  const harmless = ({ kind }: Request): boolean => ["ack", "reject", "fail", "lesson", "status", "help"].includes(kind);
  const others = requests.filter((request) => !isDoubted || harmless(request));
  if (state !== "approved" || rejection) return { requests: edited ? requests : others, problems };
  const typed = requests.find(({ kind }) => kind === "sign");
  const signature: Request = isDoubted || !typed ? { kind: "sign", as: typed?.as } : typed;
  return { requests: [signature, ...(edited ? [] : others.filter((request) => request !== typed))], problems };
}

async function readingOf({ draft }: Decision, speech: Speech): Promise<CommentReading> {
  if (speech.kind === "label")
    return { requests: [{ kind: isLabel(speech.label, "@lock") ? "lock" : "unlock" }], problems: [] };
  const { roster } = await draft.workspace();
  const isAgent = (word: string | undefined): boolean => Boolean(roster && word && agentNamed(roster, word));
  const reading = await readComment(speech.text, { isAgent });
  if (speech.kind === "review") {
    const { requests, problems } = reviewReading(speech, reading);
    const named = (request: Request): Request =>
      request.as === "maintainer" || isAgent(request.as) ? request : { ...request, as: undefined };
    return { requests: requests.map(named), problems };
  }
  if (speech.kind !== "edit") return speech.kind === "comment" ? reading : onlyOpeners(reading);
  const added = addedByEdit(await readComment(speech.before, { isAgent }), reading);
  return speech.id === undefined ? onlyOpeners(added) : added;
}

/** Whether the words were edited in, and by whom. */
function editOf(speech: Speech, { requests, problems }: CommentReading): Pick<Act, "edit" | "author"> {
  if (speech.kind === "edit") {
    const { author, sender, edited } = speech;
    return author?.id === sender.id && !edited ? { edit: "own" } : { edit: "foreign", author };
  }
  if (speech.kind === "label" || !speech.edited) return {};
  // Nobody can edit a review's verdict, so that stands unless the text objects.
  const objects = [...requests, ...problems].some(({ kind }) => kind === "reject");
  const isVerdict =
    speech.kind === "review" && (speech.state === "changes_requested" || (speech.state === "approved" && !objects));
  return isVerdict ? {} : { edit: "foreign" };
}

/** The comment that the words are in, if they are in one. */
function commentOf(speech: Speech): Asked["comment"] {
  if (speech.kind === "comment") return { id: speech.id, onDiff: speech.onDiff };
  if (speech.kind !== "edit" || speech.id === undefined || speech.on === "review") return undefined;
  return { id: speech.id, onDiff: speech.on === "diff" || undefined };
}

function prematurity({ draft }: Decision, requests: Request[], outcome: Outcome, task?: Task): Decision["premature"] {
  if (outcome.accepted.length > 0 || outcome.objected || !dependsOnOrder(outcome)) return undefined;
  if (!requests.some(({ kind }) => kind === "reject")) return "other";
  // A repeated rejection must not wait for the `/ack` of the rework, and then strike that too.
  return secondOf(task?.setback?.at ?? 0) < secondOf(draft.at) ? "objection" : undefined;
}

/** Takes in something that somebody said or did on a thread, and answers it. */
export async function hear(round: Round, decision: Decision, repo: number, speech: Speech): Promise<void> {
  const { draft } = decision;
  const act = actOf(repo, speech);
  const task = await taskOfThread(draft, act.thread);
  if (task && !isOver(task)) {
    decision.presence.push({ login: rosterLogin(await draft.workspace(), speech.sender), task: task.number });
  }
  if (speech.kind === "issue" && speech.isTask) await observeIssue(draft, act, "marked-as-task");
  if (speech.kind === "label") {
    // Off before anything is announced, so that it can be applied again.
    decision.intents.push({
      key: `unlabel:${decision.cause}`,
      write: { kind: "unlabel", thread: act.thread, label: speech.label },
      slot: task && unlabelSlot(task.number),
    });
  }
  if (speech.kind === "review" && speech.state !== "commented") {
    act.review = { id: speech.id, commit: speech.commit };
    // A review that was dismissed before it was seen may have been a request for changes.
    if (speech.state !== "approved") await withdraw(draft, act.thread, { reviewer: speech.sender });
    if (speech.state === "dismissed") return settle(draft);
  }
  const reading = await readingOf(decision, speech);
  const mayBeTurn = speech.kind === "comment" || speech.kind === "issue";
  const { requests, problems } = mayBeTurn ? await inDiscussion(decision, act, speech, reading) : reading;
  if (requests.length + problems.length === 0) return settle(draft);
  const comment = commentOf(speech);
  // Comments on the diff are numbered apart, so their ids order nothing.
  Object.assign(act, editOf(speech, { requests, problems }), { comment: comment?.onDiff ? undefined : comment?.id });
  const outcome = await decide(draft, act, requests, problems);
  awaitFreshWork(round, draft, outcome);
  decision.premature = prematurity(decision, requests, outcome, task);
  await answer(round, decision, { act, requests, comment }, outcome);
}
