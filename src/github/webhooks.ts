import { z } from "zod";
import { sameName } from "../protocol/roster.ts";
import type { Account, Instant } from "../protocol/values.ts";
import { mayHoldRequest } from "../syntax/candidates.ts";
import { redact } from "../syntax/secrets.ts";
import {
  accountSchema,
  commentSchema,
  issueSchema,
  pullSchema,
  type RepositoryData,
  repositorySchema,
  reviewSchema,
} from "./payloads.ts";
import {
  branchDigest,
  commentNews,
  isLabel,
  isRequestLabel,
  issueNews,
  type News,
  news,
  placeOf,
  ranks,
  reviewNews,
  snapshotOf,
} from "./signals.ts";

const envelopeSchema = z.object({
  action: z.string().optional(),
  sender: accountSchema,
  repository: repositorySchema.nullish(),
  installation: z.object({ id: z.number() }).nullish(),
});

const label = z.object({ name: z.string() }).optional();
const changes = z.object({ body: z.object({ from: z.string().nullish() }).optional() }).optional();
const schemas = {
  issues: z.object({ issue: issueSchema, label, changes }),
  issue_comment: z.object({ issue: issueSchema, comment: commentSchema, changes }),
  pull_request: z.object({ pull_request: pullSchema, label }),
  pull_request_review: z.object({ pull_request: pullSchema, review: reviewSchema }),
  push: z.object({ ref: z.string(), before: z.string(), after: z.string() }),
  check_run: z.object({ check_run: z.object({ head_sha: z.string() }) }),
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
}

async function fromIssue({ repo, action, sender, payload, now }: Delivery): Promise<News[]> {
  const { issue, label, changes } = schemas.issues.parse(payload);
  if (action === "opened") return [await issueNews(repo.id, issue)];
  const [place, at] = [await placeOf(issue), issue.updated_at];
  if (action === "deleted" || action === "transferred") {
    return [news(repo.id, now, { kind: "issue-news", ...place, sender, news: "deleted" })];
  }
  if (action === "closed" || action === "reopened")
    return [news(repo.id, at, { kind: "look", ...place, always: false })];
  if (action === "labeled" && label && isRequestLabel(label.name)) {
    return [news(repo.id, at, { kind: "look", ...place, always: true }, undefined, ranks.lock)];
  }
  if (action === "labeled" && label && isLabel(label.name, "task")) {
    return [news(repo.id, at, { kind: "issue-news", ...place, sender, news: "marked-as-task" })];
  }
  if (action !== "edited" || !changes?.body || !mayHoldRequest(issue.body)) return [];
  const [text, before] = [await redact(issue.body), await redact(changes.body.from ?? "")];
  return [news(repo.id, at, { kind: "edit", ...place, sender, text, before, late: false })];
}

async function fromComment({ repo, action, sender, payload }: Delivery): Promise<News[]> {
  const { issue, comment, changes } = schemas.issue_comment.parse(payload);
  if (action === "created") return [await commentNews(repo.id, issue, comment, false)];
  if (action !== "edited" || !changes?.body || !mayHoldRequest(comment.body)) return [];
  const [text, before] = [await redact(comment.body), await redact(changes.body.from ?? "")];
  const edit = { ...(await placeOf(issue)), id: comment.id, sender, text, before, late: false };
  return [news(repo.id, comment.updated_at, { kind: "edit", ...edit })];
}

const pullActions = ["opened", "reopened", "closed", "edited", "synchronize", "ready_for_review", "converted_to_draft"];

async function fromPull({ repo, action = "", sender, payload }: Delivery): Promise<News[]> {
  const { pull_request: pull, label } = schemas.pull_request.parse(payload);
  const { number, updated_at: at } = pull;
  if (action === "labeled" && label && isRequestLabel(label.name)) {
    return [news(repo.id, at, { kind: "look", number, isPull: true, title: "", always: true }, undefined, ranks.lock)];
  }
  if (!pullActions.includes(action)) return [];
  const push =
    action === "synchronize" || action === "opened"
      ? { head: pull.head.sha, base: pull.base.ref, by: sender }
      : undefined;
  return [news(repo.id, at, { kind: "pull", number, push }, undefined, ranks.fact)];
}

async function fromReview({ repo, action, payload }: Delivery): Promise<News[]> {
  const { pull_request: pull, review } = schemas.pull_request_review.parse(payload);
  if (action !== "submitted" && action !== "dismissed") return [];
  const state = action === "dismissed" ? action : review.state;
  return reviewNews(repo.id, pull.number, { ...review, state }, await snapshotOf(repo.id, pull));
}

function fromPush({ repo, sender, payload, now }: Delivery, isOwn: boolean): News[] {
  const { ref, before, after } = schemas.push.parse(payload);
  if (ref === `refs/heads/${repo.default_branch}`) {
    return [
      news(
        repo.id,
        now,
        { kind: "branch", by: sender, own: isOwn ? { before, after } : undefined },
        undefined,
        ranks.fact,
      ),
    ];
  }
  if (isOwn || !ref.startsWith("refs/heads/")) return [];
  return [news(repo.id, now, { kind: "push", sender, branch: branchDigest(ref.slice("refs/heads/".length)) })];
}

function fromMergeGroup({ repo, action, payload, now }: Delivery): News[] {
  const { head_sha: head, head_ref: ref, base_ref } = schemas.merge_group.parse(payload).merge_group;
  const pull = Number(/\/pr-(\d+)-[0-9a-f]+$/.exec(ref)?.[1]) || undefined;
  const base = base_ref.replace(/^refs\/heads\//, "");
  return [news(repo.id, now, { kind: "merge-group", head, base, pull, destroyed: action === "destroyed" })];
}

async function newsIn(name: string, delivery: Delivery, isOwn: boolean): Promise<News[]> {
  if (name === "push") return fromPush(delivery, isOwn);
  // A commit that the bot made can move a pull request, but nothing else that it does is news.
  if (name === "pull_request") return isOwn && delivery.action === "labeled" ? [] : fromPull(delivery);
  if (isOwn) return [];
  if (name === "issues") return fromIssue(delivery);
  if (name === "issue_comment") return fromComment(delivery);
  if (name === "pull_request_review") return fromReview(delivery);
  if (name === "merge_group") return fromMergeGroup(delivery);
  if ((name !== "check_run" && name !== "check_suite") || delivery.action !== "rerequested") return [];
  const { payload, repo, now } = delivery;
  const { head_sha: head } =
    name === "check_run" ? schemas.check_run.parse(payload).check_run : schemas.check_suite.parse(payload).check_suite;
  return [news(repo.id, now, { kind: "rerun", head })];
}

export interface Webhook {
  news: News[];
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
  if (!repo || !installation) return { news: [], reachChanged };
  const found = await newsIn(name, { repo, action, sender, payload, now }, sameName(sender.login, botLogin));
  return { news: found, source: { repository: repo, installation: installation.id }, reachChanged };
}
