import { type InboxPayload, isLabel } from "../../github/webhooks/inbox-payloads.ts";
import { noteEdit } from "../../protocol/bifrost/rules.ts";
import { dismissApproval } from "../../protocol/commands/approvals.ts";
import { decide, dependsOnOrder, type Outcome } from "../../protocol/decide.ts";
import { finishDecision } from "../../protocol/finish-decision.ts";
import { pinLogin, rosterLogin } from "../../protocol/identity/accounts.ts";
import { agentNamed } from "../../protocol/identity/roster.ts";
import type { Act } from "../../protocol/identity/speaker.ts";
import { taskOfThread } from "../../protocol/model/lookups.ts";
import type { Request } from "../../protocol/model/requests.ts";
import { isOver, type Task } from "../../protocol/model/task.ts";
import { secondOf } from "../../protocol/model/values.ts";
import { observeIssue } from "../../protocol/observe/issues.ts";
import { slots } from "../../store/keys.ts";
import { type CommentReading, readComment } from "../../syntax/comment.ts";
import { readOptionsFor } from "../../syntax/results.ts";
import { type Asked, answer } from "../persist/replies.ts";
import type { Batch } from "./batch.ts";
import type { Decision } from "./decision.ts";
import { inDiscussion } from "./discussions.ts";
import { addedByEdit } from "./edits.ts";
import { awaitFreshWork } from "./fresh-work.ts";
import { beforeDismissal, reviewReading } from "./reviews.ts";

type UserInput = Extract<InboxPayload, { kind: "comment" | "issue" | "edit" | "review" | "label" }>;

export function actOf(repo: number, payload: Extract<InboxPayload, { sender: unknown; number: number }>): Act {
  const { sender, number, isPull, title } = payload;
  return {
    from: { account: sender },
    thread: { repo, number },
    isPull,
    title,
    late: "late" in payload && payload.late,
  };
}

/** An issue's body may dispatch or open a discussion. Anything else in it is prose. */
function onlyOpeners({ requests, problems }: CommentReading): CommentReading {
  const opens = ({ kind }: { kind?: string }): boolean => kind === "dispatch" || kind === "bifrost";
  return { requests: requests.filter(opens), problems: problems.filter(opens) };
}

async function readingOf({ changeset }: Decision, input: UserInput): Promise<CommentReading> {
  if (input.kind === "label")
    return { requests: [{ kind: isLabel(input.label, "@lock") ? "lock" : "unlock" }], problems: [] };
  const { roster } = await changeset.workspace();
  const isAgent = (word: string | undefined): boolean => Boolean(roster && word && agentNamed(roster, word));
  const reading = await readComment(input.text, readOptionsFor(roster));
  if (input.kind === "review") {
    const { requests, problems } = reviewReading(input, reading);
    const named = (request: Request): Request =>
      request.as === "maintainer" || isAgent(request.as) ? request : { ...request, as: undefined };
    return { requests: requests.map(named), problems };
  }
  if (input.kind !== "edit") return input.kind === "comment" ? reading : onlyOpeners(reading);
  const added = addedByEdit(await readComment(input.before, readOptionsFor(roster)), reading);
  return input.id === undefined ? onlyOpeners(added) : added;
}

/** Whether the words were edited in, and by whom. */
function editOf(input: UserInput, { requests, problems }: CommentReading): Pick<Act, "edit" | "author"> {
  if (input.kind === "edit") {
    const { author, sender, edited } = input;
    return author?.id === sender.id && !edited ? { edit: "own" } : { edit: "foreign", author };
  }
  if (input.kind === "label" || !input.edited) return {};
  // Nobody can edit a review's verdict, so that stands unless the text objects.
  const objects = [...requests, ...problems].some(({ kind }) => kind === "reject");
  const isVerdict =
    input.kind === "review" && (input.state === "changes_requested" || (input.state === "approved" && !objects));
  return isVerdict ? {} : { edit: "foreign" };
}

/** The comment that the words are in, if they are in one. */
function commentOf(input: UserInput): Asked["comment"] {
  if (input.kind === "comment") return { id: input.id, onDiff: input.onDiff };
  if (input.kind !== "edit" || input.id === undefined || input.on === "review") return undefined;
  return { id: input.id, onDiff: input.on === "diff" || undefined };
}

function prematurity(
  { changeset }: Decision,
  requests: Request[],
  outcome: Outcome,
  task?: Task,
): Decision["premature"] {
  if (outcome.accepted.length > 0 || outcome.objected || !dependsOnOrder(outcome)) return undefined;
  if (!requests.some(({ kind }) => kind === "reject")) return "other";
  // A repeated rejection must not wait for the `/ack` of the rework, and then strike that too.
  return secondOf(task?.setback?.at ?? 0) < secondOf(changeset.at) ? "objection" : undefined;
}

/** Takes in something that somebody said or did on a thread, and answers it. */
export async function handleUserInput(batch: Batch, decision: Decision, repo: number, found: UserInput): Promise<void> {
  const { changeset } = decision;
  const input = found.kind === "review" ? await beforeDismissal(batch, repo, found) : found;
  const act = actOf(repo, input);
  const task = await taskOfThread(changeset, act.thread);
  if (task && !isOver(task)) {
    decision.presence.push({ login: rosterLogin(await changeset.workspace(), input.sender), task: task.number });
  }
  if (input.kind === "issue" && input.isTask) await observeIssue(changeset, act, "marked-as-task");
  if (input.kind === "edit" && !act.isPull) await noteEdit(changeset, act.thread, input.id);
  if (input.kind === "label") {
    // Off before anything is announced, so that it can be applied again.
    decision.intents.push({
      key: `unlabel:${decision.cause}`,
      write: { kind: "unlabel", thread: act.thread, label: input.label },
      slot: task && slots.unlabel(task.number),
    });
  }
  if (input.kind === "review" && input.state !== "commented") {
    act.review = { id: input.id, commit: input.commit };
    if (input.state !== "approved") await dismissApproval(changeset, act.thread, { reviewer: input.sender });
  }
  const reading = await readingOf(decision, input);
  const mayBeTurn = input.kind === "comment" || input.kind === "issue";
  const { requests, problems } = mayBeTurn ? await inDiscussion(decision, act, input, reading) : reading;
  if (requests.length + problems.length === 0) {
    await pinLogin(changeset, input.sender);
    return finishDecision(changeset);
  }
  const comment = commentOf(input);
  // Comments on the diff are numbered apart, so their ids order nothing.
  Object.assign(act, editOf(input, { requests, problems }), { comment: comment?.onDiff ? undefined : comment?.id });
  const outcome = await decide(changeset, act, requests, problems);
  await awaitFreshWork(batch, changeset, outcome);
  decision.premature = prematurity(decision, requests, outcome, task);
  await answer(batch, decision, { act, requests, comment }, outcome);
}
