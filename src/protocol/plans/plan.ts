import type { Problem } from "../model/problems.ts";
import type { Refusal } from "../model/refusals.ts";
import type { DispatchRequest } from "../model/requests.ts";

/** What one plan may hold. docs/how-to/plans.md states each of these. */
export const planLimits = {
  tasks: 500,
  bytes: 1024 * 1024,
  lines: 50_000,
  /** Entries of every 输入, 输出 and 依赖 together. */
  entries: 10_000,
  /** Characters of the title or a heading. GitHub takes 256 for an issue's title. */
  title: 200,
  /** Characters of a task's prose. GitHub takes 65,536 for an issue's body, and the bot adds some lines. */
  body: 50_000,
} as const;

/** Lines count from 1. */
export interface WrittenDispatch {
  request: DispatchRequest;
  line: number;
  /** The line of each field, by its Chinese key. */
  fieldLines: Partial<Record<string, number>>;
}

export interface WrittenTask {
  /** A digest of the plan's title and the heading. */
  id: string;
  heading: string;
  line: number;
  body: string;
  /** Empty if one of them can't be read, which is then among the plan's problems. */
  dispatches: WrittenDispatch[];
  /** A digest of the body and the dispatches. */
  digest: string;
}

/** A plan as it was read, before any rule has been applied. */
export interface Plan {
  title: string;
  tasks: WrittenTask[];
  problems: PlanProblem[];
}

export type PlanFault =
  | { code: "unreadable"; problem: Problem }
  /** The rules for dispatches refuse it. */
  | { code: "refused"; refusal: Refusal; requests: DispatchRequest[] }
  | { code: "no-tasks" }
  | { code: "plan-too-large" }
  | { code: "too-many-lines" }
  | { code: "too-many-entries" }
  | { code: "not-text" }
  | { code: "too-many-tasks" }
  | { code: "title-too-long" }
  | { code: "body-too-long" }
  /** A dispatch stands in a quote, or below a comment that is never closed. */
  | { code: "hidden-dispatch"; by: "quote" | "comment" }
  | { code: "repeated-heading"; firstLine: number }
  /** A dispatch that relies on a flow shares its heading with another. */
  | { code: "shared-heading" }
  | { code: "unknown-dependency"; name: string }
  | { code: "plan-cycle"; headings: string[] }
  /** Neither task depends on the other. */
  | { code: "clashing-outputs"; path: string; other: string; otherLine?: number }
  /** In COORDINATION.md: GitHub does not show it to be the controller's own. */
  | { code: "not-the-controllers"; login?: string };

/** `heading` is that of the task which it is in. */
export type PlanProblem = PlanFault & { line: number; heading?: string };

/** One task of a plan that was given, in the order of work. */
export interface PlanStep {
  id: string;
  heading: string;
  /** Headings of the plan, and issues from outside it such as `#2`. */
  waitsFor: string[];
  /** `changed`: it was ordered before, with another text or dispatch, and that order stands. */
  state: "new" | "known" | "changed";
  /** The length of the longest chain of tasks before it. */
  level: number;
}

export type PlanOutcome = { steps: PlanStep[] } | { problems: PlanProblem[] } | { refusal: Refusal };
