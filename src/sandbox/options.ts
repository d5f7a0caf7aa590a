import type { LagOption } from "./lag.ts";
import type { Permissions } from "./model/values.ts";

export interface RateLimits {
  callsPerHour: number;
  writesPerMinute: number;
  writesPerHour: number;
  /** GitHub uses both. */
  status: 403 | 429;
}

export interface Limits {
  /** Entries in a tree before the answer is truncated. */
  treeEntries: number;
  compareFiles: number;
  commentsPerThread: number;
}

export interface SandboxOptions {
  /** The clock behind stamps and rate limits, in milliseconds. Tokens expire by the real one. */
  now?: () => number;
  /** Added to every call: half before it takes effect and half after. */
  latencyMs?: number;
  /** How far reads trail writes. Off unless given. */
  lag?: LagOption;
  /** With `false`, the GraphQL endpoint answers 404. */
  graphql?: boolean;
  /** Default: a free one. */
  port?: number;
  limits?: Partial<Limits>;
  /** Off unless given; `true` means GitHub's own figures. */
  rateLimits?: boolean | Partial<RateLimits>;
  /** What the App is granted. Replaces the default set. */
  permissions?: Permissions;
  /** The webhooks that the App subscribes to. */
  events?: string[];
  /** Keep the bodies of calls and deliveries in their logs. */
  recordBodies?: boolean;
  /** Move each review's `commit_id` to the new head after a force push, as GitHub sometimes does. */
  repointReviews?: boolean;
  /** The status with which a ruleset refuses a change to a ref. */
  ruleRefusalStatus?: 409 | 422;
}

export const defaultLimits: Limits = { treeEntries: 100_000, compareFiles: 300, commentsPerThread: 2500 };

export const defaultRateLimits: RateLimits = {
  callsPerHour: 5000,
  writesPerMinute: 80,
  writesPerHour: 500,
  status: 403,
};

export const defaultPermissions: Permissions = {
  issues: "write",
  pull_requests: "write",
  checks: "write",
  contents: "write",
  metadata: "read",
  merge_queues: "read",
  statuses: "read",
};

export const defaultEvents = [
  "issues",
  "issue_comment",
  "pull_request",
  "pull_request_review",
  "pull_request_review_comment",
  "push",
  "status",
  "check_run",
  "check_suite",
  "merge_group",
  "repository",
];
