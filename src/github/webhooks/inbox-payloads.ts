import { createHash } from "node:crypto";
import type { Problem } from "../../protocol/model/problems.ts";
import type { PullSnapshot } from "../../protocol/model/pull.ts";
import type { Request } from "../../protocol/model/requests.ts";
import type { Seen } from "../../protocol/model/seen.ts";
import { type Account, type Instant, threadKey } from "../../protocol/model/values.ts";
import type { IssueChange } from "../../protocol/observe/issues.ts";
import type { Plan } from "../../protocol/plans/plan.ts";
import type { RunnerAct } from "../../protocol/work/acts.ts";
import { mayHoldRequest, roughOrder } from "../../syntax/prefilter.ts";
import { sessionIdOf, taskReferences } from "../../syntax/task-references.ts";
import { redact } from "../../text/secrets.ts";
import type { TextNote } from "../read/seen.ts";
import type { Move } from "./pushes.ts";
import type { CommentData, IssueData, IssueEventData, PullData, ReviewData } from "./schemas.ts";

export interface Place {
  number: number;
  isPull: boolean;
  title: string;
}

interface Said extends Place {
  sender: Account;
  /** Redacted. Empty where it can't matter. */
  text: string;
  /** Found while catching up. */
  late: boolean;
}

/** One inbox item, in the same form whether a webhook brought it or a read found it. */
export type InboxPayload =
  /** `edited`: the text is not known to be its author's alone. `onDiff`: it is a comment on a line of the diff. */
  | (Said & { kind: "comment"; id: number; edited: boolean; onDiff?: true })
  | (Said & { kind: "issue"; edited: boolean; isTask: boolean })
  /**
   * `sender` made the edit, and `author` is whose text it was. `edited`: somebody else had edited it before.
   * With no `id` it is an issue's body; `on` tells a review's text or a comment on the diff from a plain comment.
   */
  | (Said & { kind: "edit"; id?: number; before: string; author?: Account; edited?: boolean; on?: "diff" | "review" })
  | (Said & { kind: "review"; id: number; state: string; commit?: string; pull?: PullSnapshot; edited?: boolean })
  | (Place & { kind: "dismissal"; review: number })
  | (Place & { kind: "label"; sender: Account; label: string })
  | (Place & { kind: "issue-news"; sender: Account; news: IssueChange })
  /** A webhook about a label or a closing has no id, so it only prompts a read of the thread's events. */
  | (Place & { kind: "look"; always: boolean; again?: number })
  /** `seen` is a webhook's copy of the pull request, which may be ahead of what a read shows. */
  | {
      kind: "pull";
      number: number;
      push?: { head: string; base?: string; by?: Account };
      seen?: PullSnapshot;
      move?: Move;
    }
  /** The default branch may have moved. `own` is the bot's push of its records. */
  | { kind: "branch"; by?: Account; own?: { before: string; after: string }; move?: Move }
  | { kind: "push"; sender: Account; branch: string; move?: Move }
  /** A sweep found that a pull request's base, which is not the default branch, has moved. */
  | { kind: "base"; branch: string }
  /** Another check or a commit status has changed. A sweep does not say which. */
  | { kind: "checks"; head: string; name?: string }
  | { kind: "config" }
  | { kind: "merge-group"; head: string; base: string; pull?: number; destroyed: boolean }
  | { kind: "rerun"; head: string }
  /** `work`: the token is a runner's. `act` stands in for the requests, and `move` is a delivery's push. */
  | {
      kind: "api";
      agent: string;
      number: number;
      requests: Request[];
      problems: Problem[];
      seen?: Seen;
      work?: true;
      act?: RunnerAct;
      move?: Move;
    }
  | { kind: "plan"; agent: string; plan: Plan }
  /** The bot has opened the issue of the planned task with this id. */
  | { kind: "planned-issue"; id: string; issue: number }
  /** The bot has opened a thread for the session with this key. */
  | { kind: "threaded"; session: string; issue: number };

export interface Incoming {
  key?: string;
  repo: number;
  thread?: string;
  at: Instant;
  rank: number;
  body: InboxPayload;
  delivery?: string;
  /** When to take it up, if not at once. */
  dueAt?: Instant;
  /** What a webhook showed of a text. For an edit, `from` is the digest of the text before it. */
  note?: TextNote & { from?: string };
}

/**
 * Within one second: what is so now, then acts and objections, then those of them that were moved behind the rest, then
 * signatures, then locks.
 */
export const ranks = { fact: 0, other: 1, movedBehind: 2, sign: 3, lock: 4 } as const;

export function toIncoming(
  repo: number,
  at: Instant,
  body: InboxPayload,
  key?: string,
  rank: number = ranks.other,
): Incoming {
  const thread = "number" in body ? threadKey({ repo, number: body.number }) : undefined;
  return { key, repo, thread, at, rank, body };
}

/** Says only that something may have changed, so it has no key, and goes first within its second. */
export function promptItem(repo: number, at: Instant, body: InboxPayload): Incoming {
  return toIncoming(repo, at, body, undefined, ranks.fact);
}

/** A dismissal bears its review's stamp and may be much later, so it is never too old. */
export function isBefore({ at, body }: Pick<Incoming, "at" | "body">, ignoreBefore: Instant): boolean {
  return at < ignoreBefore && body.kind !== "dismissal";
}

/** A text that holds no command, and so was not kept. */
export function isSilent(body: InboxPayload): boolean {
  return (body.kind === "comment" || body.kind === "edit") && body.text === "";
}

export function isLabel(label: string, name: string): boolean {
  return label.trim().toLowerCase() === name;
}

export function isRequestLabel(label: string): boolean {
  return isLabel(label, "@lock") || isLabel(label, "force-unlock");
}

export async function placeOf(issue: IssueData): Promise<Place> {
  return { number: issue.number, isPull: Boolean(issue.pull_request), title: await redact(issue.title) };
}

export function placeOfPull(number: number): Place {
  return { number, isPull: true, title: "" };
}

export function isDiscussion(issue: IssueData): boolean {
  return sessionIdOf(issue.title) !== undefined || issue.labels.some((label) => isLabel(label, "bifrost"));
}

/** A head branch is only ever compared, and its name may hold a secret. */
export function branchDigest(name: string): string {
  return createHash("sha256").update(name).digest("hex").slice(0, 32);
}

/** A reference's repository is the user's own text, and so may hold a secret. */
function referencesIn(body: string): Promise<PullSnapshot["references"]> {
  return Promise.all(
    taskReferences(body).map(async (each) => (each.repo ? { ...each, repo: await redact(each.repo) } : each)),
  );
}

export async function snapshotOf(repo: number, pull: PullData): Promise<PullSnapshot> {
  const { merged_at: mergedAt, merged_by: by } = pull;
  return {
    repo,
    number: pull.number,
    author: pull.user,
    state: mergedAt ? "merged" : pull.state === "open" ? "open" : "closed",
    draft: pull.draft,
    head: pull.head.sha,
    branch: branchDigest(pull.head.ref),
    headRef: await redact(pull.head.ref),
    fork: (pull.head.repo !== undefined && pull.head.repo?.id !== repo) || undefined,
    baseBranch: branchDigest(pull.base.ref),
    // A branch whose name holds a secret can't be found by what is kept of it, so its gate fails.
    base: await redact(pull.base.ref),
    baseCommit: pull.base.sha,
    references: await referencesIn(pull.body),
    updatedAt: pull.updated_at,
    merge: mergedAt ? { commit: pull.merge_commit_sha ?? pull.head.sha, at: mergedAt, by } : undefined,
  };
}

export function keyOf(
  kind: "comment" | "diff" | "issue" | "review" | "dismissal" | "event",
  repo: number,
  id: number,
): string {
  return `${kind}:${repo}:${id}`;
}

/** How a text was come by, if not by its own webhook. `edited`: it is not known to be its author's alone. */
export interface Found {
  edited: boolean;
}

async function saidIn(
  place: Place,
  { user, body }: IssueData | CommentData,
  isKept: boolean,
  found?: Found,
): Promise<Said & Found> {
  const text = isKept || mayHoldRequest(body) ? await redact(body) : "";
  return { ...place, sender: user, text, late: found !== undefined, edited: found?.edited ?? false };
}

export async function commentItem(
  repo: number,
  issue: IssueData,
  comment: CommentData,
  found?: Found,
): Promise<Incoming> {
  const { id, created_at: at } = comment;
  const said = await saidIn(await placeOf(issue), comment, isDiscussion(issue), found);
  return toIncoming(
    repo,
    at,
    { kind: "comment", ...said, id },
    keyOf("comment", repo, id),
    ranks[roughOrder(said.text)],
  );
}

/** Its `created_at` must be when others could first see it: in a review, when that was submitted. */
export async function diffItem(repo: number, pull: number, comment: CommentData, found?: Found): Promise<Incoming> {
  const { id, created_at: at } = comment;
  const said = await saidIn(placeOfPull(pull), comment, false, found);
  const rank = ranks[roughOrder(said.text)];
  return toIncoming(repo, at, { kind: "comment", ...said, id, onDiff: true }, keyOf("diff", repo, id), rank);
}

export async function issueItem(repo: number, issue: IssueData, found?: Found): Promise<Incoming> {
  const { number, labels, created_at: at } = issue;
  const said = await saidIn(await placeOf(issue), issue, isDiscussion(issue), found);
  const isTask = labels.some((label) => isLabel(label, "task"));
  return toIncoming(repo, at, { kind: "issue", ...said, isTask }, keyOf("issue", repo, number), ranks.fact);
}

/** A review, and its dismissal if it has had one. With no `pull`, it was found while catching up. */
export async function reviewItems(
  repo: number,
  number: number,
  review: ReviewData,
  pull?: PullSnapshot,
  edited?: boolean,
): Promise<Incoming[]> {
  const { id, state, user: sender, submitted_at: at } = review;
  if (!at || state === "pending") return [];
  const place = placeOfPull(number);
  const mayBeReason = state === "changes_requested" || state === "dismissed";
  const text = mayBeReason || mayHoldRequest(review.body) ? await redact(review.body) : "";
  const commit = review.commit_id ?? undefined;
  const payload = { kind: "review", ...place, id, state, sender, text, commit, pull, late: !pull, edited } as const;
  const rank = state === "approved" ? ranks.sign : ranks[state === "commented" ? roughOrder(text) : "other"];
  const given = toIncoming(repo, at, payload, keyOf("review", repo, id), rank);
  if (state !== "dismissed") return [given];
  const dismissal: InboxPayload = { kind: "dismissal", ...place, review: id };
  // Nothing says when it was dismissed, so that goes before every lock that has yet to be applied.
  return [given, toIncoming(repo, at, dismissal, keyOf("dismissal", repo, id), ranks.sign)];
}

export async function eventItem(repo: number, issue: IssueData, event: IssueEventData): Promise<Incoming | undefined> {
  const { actor: sender, label, created_at: at } = event;
  const key = keyOf("event", repo, event.id);
  if (event.event === "labeled" && label && isRequestLabel(label)) {
    const rank = isLabel(label, "@lock") ? ranks.lock : ranks.other;
    return toIncoming(repo, at, { kind: "label", ...(await placeOf(issue)), sender, label }, key, rank);
  }
  let what: IssueChange | undefined;
  if (event.event === "labeled" && label && isLabel(label, "task")) what = "marked-as-task";
  if (event.event === "reopened" || event.event === "renamed") what = event.event;
  if (event.event === "closed") {
    what = (event.state_reason ?? issue.state_reason) === "not_planned" ? "closed-as-not-planned" : "closed";
  }
  if (!what || issue.pull_request) return undefined;
  return toIncoming(repo, at, { kind: "issue-news", ...(await placeOf(issue)), sender, news: what }, key);
}
