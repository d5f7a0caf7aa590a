import { z } from "zod";
import { sameName } from "../../protocol/identity/roster.ts";
import type { Account, Instant } from "../../protocol/model/values.ts";
import { redact } from "../../text/secrets.ts";
import { checkName } from "../read/queries.ts";
import { type AuthoredText, editItem, noteOf, textDigest } from "../read/texts.ts";
import {
  branchDigest,
  commentItem,
  diffItem,
  type Incoming,
  isLabel,
  isRequestLabel,
  issueItem,
  placeOf,
  placeOfPull,
  promptItem,
  ranks,
  reviewItems,
  snapshotOf,
  toIncoming,
} from "./inbox-payloads.ts";
import type { Move } from "./pushes.ts";
import {
  accountSchema,
  commentSchema,
  issueSchema,
  labelName,
  pullSchema,
  type RepositoryData,
  repositorySchema,
  reviewSchema,
} from "./schemas.ts";

const envelopeSchema = z.object({
  action: z.string().optional(),
  sender: accountSchema,
  repository: repositorySchema.nullish(),
  installation: z.object({ id: z.number() }).nullish(),
});

const label = labelName;
const edited = z.object({ from: z.string().nullish() }).nullish();
const changes = z.object({ body: edited, title: edited }).nullish();
const schemas = {
  issues: z.object({ issue: issueSchema, label, changes }),
  issue_comment: z.object({ issue: issueSchema, comment: commentSchema, changes }),
  pull_request: z.object({ pull_request: pullSchema, label, before: z.string().nullish() }),
  pull_request_review: z.object({ pull_request: pullSchema, review: reviewSchema, changes }),
  pull_request_review_comment: z.object({ pull_request: pullSchema, comment: commentSchema, changes }),
  status: z.object({ sha: z.string(), context: z.string() }),
  push: z.object({ ref: z.string(), before: z.string(), after: z.string() }),
  check_run: z.object({ check_run: z.object({ head_sha: z.string(), name: z.string().default("") }) }),
  check_suite: z.object({ check_suite: z.object({ head_sha: z.string() }) }),
  merge_group: z.object({
    merge_group: z.object({ head_sha: z.string(), head_ref: z.string(), base_ref: z.string() }),
  }),
};

interface Delivery {
  repo: RepositoryData;
  action?: string;
  sender: Account;
  payload: unknown;
  now: Instant;
  bot: string | undefined;
}

function noted(item: Incoming, written: AuthoredText, text: string, at: Instant): Incoming {
  // With no note, a comment is taken to have held no command.
  const isImplied = (written.kind === "comment" || written.kind === "diff") && textDigest(text) === "";
  return isImplied ? item : { ...item, note: noteOf(written, text, at) };
}

async function fromEdit(
  { action, sender: editor, bot }: Delivery,
  written: AuthoredText,
  change: z.infer<typeof changes>,
  text: string,
  at: Instant,
): Promise<Incoming[]> {
  if (action !== "edited" || !change?.body || sameName(written.author.login, bot)) return [];
  const before = change.body.from ?? "";
  const item = await editItem(written, { editor, at, before, text, late: false, edited: false });
  const foreign = editor.id !== written.author.id;
  return [{ ...item, note: { ...noteOf(written, text, at), from: textDigest(before), foreign } }];
}

/** Undefined where a branch was made or deleted, for which GitHub gives a hash of zeros. */
function moveOf(repo: number, name: string, before: string, after: string): Move | undefined {
  return [before, after].some((commit) => /^0*$/.test(commit))
    ? undefined
    : { repo, branch: branchDigest(name), before, after };
}

async function fromIssue(delivery: Delivery): Promise<Incoming[]> {
  const { repo, action, sender, payload, now } = delivery;
  const { issue, label, changes } = schemas.issues.parse(payload);
  const [place, at] = [await placeOf(issue), issue.updated_at];
  const written: AuthoredText = { kind: "issue", repo: repo.id, id: issue.number, place, author: issue.user };
  if (action === "opened") return [noted(await issueItem(repo.id, issue), written, issue.body, issue.created_at)];
  if (action === "deleted" || action === "transferred") {
    return [toIncoming(repo.id, now, { kind: "issue-news", ...place, sender, news: "deleted" })];
  }
  if (action === "closed" || action === "reopened")
    return [toIncoming(repo.id, at, { kind: "look", ...place, always: false })];
  if (action === "labeled" && isRequestLabel(label)) {
    return [toIncoming(repo.id, at, { kind: "look", ...place, always: true }, undefined, ranks.lock)];
  }
  if (action === "labeled" && isLabel(label, "task")) {
    return [toIncoming(repo.id, at, { kind: "issue-news", ...place, sender, news: "marked-as-task" })];
  }
  const renamed = changes?.title ? [toIncoming(repo.id, at, { kind: "look", ...place, always: false })] : [];
  return [...(await fromEdit(delivery, written, changes, issue.body, at)), ...renamed];
}

async function fromComment(delivery: Delivery): Promise<Incoming[]> {
  const { issue, comment, changes } = schemas.issue_comment.parse(delivery.payload);
  const { id, body, user: author, updated_at: at } = comment;
  const written: AuthoredText = { kind: "comment", repo: delivery.repo.id, id, place: await placeOf(issue), author };
  if (delivery.action === "created") return [noted(await commentItem(written.repo, issue, comment), written, body, at)];
  return fromEdit(delivery, written, changes, body, at);
}

async function fromDiffComment(delivery: Delivery): Promise<Incoming[]> {
  const { pull_request: pull, comment, changes } = schemas.pull_request_review_comment.parse(delivery.payload);
  const { id, body, user: author, updated_at: at } = comment;
  const written: AuthoredText = { kind: "diff", repo: delivery.repo.id, id, place: placeOfPull(pull.number), author };
  if (delivery.action !== "created") return fromEdit(delivery, written, changes, body, at);
  // One that waited in a pending review keeps the stamp of its writing. Submitting the review moved the others.
  const created_at = Math.max(comment.created_at, pull.updated_at, at - 1000);
  const item = await diffItem(written.repo, pull.number, { ...comment, created_at });
  return [noted(item, written, body, Math.max(at, created_at))];
}

const pullActions = ["opened", "reopened", "closed", "edited", "synchronize", "ready_for_review", "converted_to_draft"];

async function fromPull({ repo, action = "", sender, payload }: Delivery): Promise<Incoming[]> {
  const { pull_request: pull, label, before } = schemas.pull_request.parse(payload);
  const { number, updated_at: at } = pull;
  if (action === "labeled" && isRequestLabel(label)) {
    return [toIncoming(repo.id, at, { kind: "look", ...placeOfPull(number), always: true }, undefined, ranks.lock)];
  }
  if (!pullActions.includes(action)) return [];
  const push =
    action === "synchronize" || action === "opened"
      ? { head: pull.head.sha, base: pull.base.ref, by: sender }
      : undefined;
  const move = moveOf(pull.head.repo?.id ?? repo.id, pull.head.ref, before ?? "", pull.head.sha);
  const seen = await snapshotOf(repo.id, pull);
  return [promptItem(repo.id, at, { kind: "pull", number, push, seen, move })];
}

async function fromReview(delivery: Delivery): Promise<Incoming[]> {
  const { repo, action, payload, now } = delivery;
  const { pull_request: pull, review, changes } = schemas.pull_request_review.parse(payload);
  const { id, body, user: author } = review;
  const written: AuthoredText = { kind: "review", repo: repo.id, id, place: placeOfPull(pull.number), author };
  // Nothing in the payload says when a review was edited.
  if (action !== "submitted" && action !== "dismissed")
    return review.state === "pending" ? [] : fromEdit(delivery, written, changes, body, now);
  const state = action === "dismissed" ? action : review.state;
  const found = await reviewItems(repo.id, pull.number, { ...review, state }, await snapshotOf(repo.id, pull));
  return action === "dismissed" ? found : found.map((item) => noted(item, written, body, item.at));
}

function fromPush({ repo, sender, payload, now }: Delivery, isOwn: boolean): Incoming[] {
  const { ref, before, after } = schemas.push.parse(payload);
  if (!ref.startsWith("refs/heads/")) return [];
  const name = ref.slice("refs/heads/".length);
  const move = moveOf(repo.id, name, before, after);
  if (name === repo.default_branch) {
    const own = isOwn ? { before, after } : undefined;
    return [promptItem(repo.id, now, { kind: "branch", by: sender, own, move })];
  }
  return isOwn ? [] : [toIncoming(repo.id, now, { kind: "push", sender, branch: branchDigest(name), move })];
}

async function checkItems({ repo, now }: Delivery, head: string, name: string): Promise<Incoming[]> {
  if (name === checkName) return [];
  return [promptItem(repo.id, now, { kind: "checks", head, name: await redact(name) })];
}

function fromMergeGroup({ repo, action, payload, now }: Delivery): Incoming[] {
  const { head_sha: head, head_ref: ref, base_ref } = schemas.merge_group.parse(payload).merge_group;
  const pull = Number(/\/pr-(\d+)-[0-9a-f]+$/.exec(ref)?.[1]) || undefined;
  const base = base_ref.replace(/^refs\/heads\//, "");
  return [toIncoming(repo.id, now, { kind: "merge-group", head, base, pull, destroyed: action === "destroyed" })];
}

async function incomingIn(name: string, delivery: Delivery, isOwn: boolean): Promise<Incoming[]> {
  if (name === "push") return fromPush(delivery, isOwn);
  // A commit that the bot made can move a pull request, but nothing else that it does goes in the inbox.
  if (name === "pull_request") return isOwn && delivery.action === "labeled" ? [] : fromPull(delivery);
  if (name === "status") {
    const { sha, context } = schemas.status.parse(delivery.payload);
    return checkItems(delivery, sha, context);
  }
  if (name === "check_run" && (delivery.action === "created" || delivery.action === "completed")) {
    const run = schemas.check_run.parse(delivery.payload).check_run;
    return checkItems(delivery, run.head_sha, run.name);
  }
  if (isOwn) return [];
  if (name === "issues") return fromIssue(delivery);
  if (name === "issue_comment") return fromComment(delivery);
  if (name === "pull_request_review") return fromReview(delivery);
  if (name === "pull_request_review_comment") return fromDiffComment(delivery);
  if (name === "merge_group") return fromMergeGroup(delivery);
  if ((name !== "check_run" && name !== "check_suite") || delivery.action !== "rerequested") return [];
  const { payload, repo, now } = delivery;
  const { head_sha: head } =
    name === "check_run" ? schemas.check_run.parse(payload).check_run : schemas.check_suite.parse(payload).check_suite;
  return [toIncoming(repo.id, now, { kind: "rerun", head })];
}

export interface Webhook {
  incoming: Incoming[];
  source?: { repository: RepositoryData; installation: number };
  /** Repositories were added, removed, renamed, archived or suspended. */
  reachChanged: boolean;
}

/** Reads a verified webhook, dropping what can't matter. Throws a ZodError if it is not of GitHub's shape. */
export async function readWebhook(
  name: string,
  payload: unknown,
  botLogin: string | undefined,
  now: Instant,
): Promise<Webhook> {
  const { action, sender, repository: repo, installation } = envelopeSchema.parse(payload);
  const reachChanged = name.startsWith("installation") || name === "repository";
  if (!repo || !installation) return { incoming: [], reachChanged };
  const found = await incomingIn(
    name,
    { repo, action, sender, payload, now, bot: botLogin },
    sameName(sender.login, botLogin),
  );
  return { incoming: found, source: { repository: repo, installation: installation.id }, reachChanged };
}
