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

/** The App, as installed on one account. */
export interface InstallationState {
  readonly id: number;
  readonly account: Account;
  readonly createdAt: Stamp;
  /** What the owner accepted, which can be less than the App asks for. */
  readonly permissions: Permissions;
  readonly events: string[];
  readonly suspendedAt: Stamp | null;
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

/** One edit of a text. */
export interface Revision {
  editor: Account;
  at: Stamp;
  /** The text that it replaced. */
  from: string;
  /** Set once that text has been deleted from the history. */
  purged?: { by: Account; at: Stamp };
}

export interface ReviewState {
  id: number;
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

export interface CheckRunState {
  id: number;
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

export type MergeResult = { merged: true; sha: string } | { merged: false; reason: string };

export function toStamp(milliseconds: number): Stamp {
  return `${new Date(milliseconds).toISOString().slice(0, 19)}Z`;
}

export interface PullFields {
  /** A branch, or `login:branch` for one in that account's fork. */
  head: string;
  base?: string;
  title?: string;
  body?: string;
  draft?: boolean;
}
