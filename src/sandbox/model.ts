import type { Repo } from "./repo.ts";
import type { Pull, Thread } from "./thread.ts";

/** An ISO time in whole seconds, as GitHub writes it. Two stamps compare as strings. */
export type Stamp = string;

export type Permission =
  "administration" | "checks" | "contents" | "issues" | "merge_queues" | "metadata" | "pull_requests" | "statuses";
export type Permissions = Partial<Record<Permission, "read" | "write">>;

export const roles = ["none", "read", "triage", "write", "maintain", "admin"] as const;
export type Role = (typeof roles)[number];

export interface Account {
  readonly id: number;
  readonly login: string;
  readonly type: "User" | "Bot" | "Organization";
  /** The App behind a bot account. */
  readonly app?: { id: number; slug: string } | undefined;
}

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string;
}

export const reactionNames = ["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"] as const;

export interface Reaction {
  id: number;
  author: Account;
  content: (typeof reactionNames)[number];
  createdAt: Stamp;
}

export type CloseReason = "completed" | "not_planned" | "duplicate";

export interface IssueEvent {
  id: number;
  thread: Thread;
  event: string;
  actor: Account;
  createdAt: Stamp;
  /** The fields that only this kind of event has, under GitHub's names. */
  details: object;
}

/** One edit of a text. */
export interface Revision {
  editor: Account;
  at: Stamp;
  /** The text that it replaced. */
  from: string;
  /** Set once that text has been deleted from the history. */
  purged?: { by: Account; at: Stamp };
}

export interface Review {
  id: number;
  pull: Pull;
  author: Account;
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED";
  body: string;
  commitId: string;
  submittedAt: Stamp;
  edits: Revision[];
}

export const conclusions = [
  "success",
  "failure",
  "neutral",
  "cancelled",
  "skipped",
  "timed_out",
  "action_required",
] as const;
export type Conclusion = (typeof conclusions)[number];

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: "notice" | "warning" | "failure";
  message: string;
  title?: string;
}

export interface CheckRun {
  id: number;
  repo: Repo;
  author: Account;
  suiteId: number;
  /** Each workflow of an App has a check suite of its own. */
  workflow: string | undefined;
  name: string;
  headSha: string;
  status: "queued" | "in_progress" | "completed";
  conclusion: Conclusion | null;
  externalId: string;
  detailsUrl: string | null;
  title: string | null;
  summary: string | null;
  text: string | null;
  annotations: Annotation[];
  startedAt: Stamp;
  completedAt: Stamp | null;
}

export interface CommitStatus {
  id: number;
  sha: string;
  creator: Account;
  context: string;
  description: string | null;
  targetUrl: string | null;
  state: "success" | "failure" | "error" | "pending";
  createdAt: Stamp;
}

export interface RequiredCheck {
  context: string;
  integration_id?: number | undefined;
}

export interface Rule {
  type: string;
  parameters?: { required_status_checks?: RequiredCheck[]; [name: string]: unknown };
}

/** Kept in GitHub's own shape, since it is only ever stored, matched and sent back. */
export interface Ruleset {
  id: number;
  name: string;
  target: "branch" | "tag" | "push";
  enforcement: "active" | "disabled" | "evaluate";
  bypass_actors: { actor_id?: number | null; actor_type: string; bypass_mode: "always" | "pull_request" | "exempt" }[];
  conditions: { ref_name?: { include: string[]; exclude: string[] } };
  rules: Rule[];
}

export interface Activity {
  id: number;
  ref: string;
  before: string;
  after: string;
  actor: Account;
  type: "push" | "force_push" | "branch_creation" | "branch_deletion" | "pr_merge" | "merge_queue_merge";
  at: Stamp;
}

export interface MergeGroup {
  pull: Pull;
  /** The pull request's head when it joined the queue. */
  pullSha: string;
  headSha: string;
  headRef: string;
  baseSha: string;
  baseBranch: string;
}

export type MergeResult = { merged: true; sha: string } | { merged: false; reason: string };

export function toStamp(milliseconds: number): Stamp {
  return `${new Date(milliseconds).toISOString().slice(0, 19)}Z`;
}
