import { stateOf } from "../gate/required-checks.ts";
import { sameName } from "../identity/roster.ts";
import type { CheckReport } from "../model/facts.ts";
import type { Workspace } from "../model/workspace.ts";
import type { MergeMethod, Obstacle } from "./obstacles.ts";

// The App is let past a branch's rules so that it can commit the records. GitHub would therefore merge whatever the
// bot asked it to, and each rule has to be judged here.

export type BranchRule =
  /** With `app`, only that App's runs count. */
  | { kind: "check"; name: string; app?: number }
  | { kind: "up-to-date" }
  | { kind: "reviews"; approvals: number }
  | { kind: "methods"; allowed: MergeMethod[] }
  | { kind: "unjudged"; name: string };

/** What GitHub says of a pull request just before a merge. Undefined means that it could not be read. */
export interface MergeFacts {
  /** `clean`, `dirty`, `blocked` and so on, or `unknown` while GitHub works it out. */
  mergeState: string;
  rules?: BranchRule[];
  runs?: CheckReport[];
  statuses?: CheckReport[];
  /** The last word of each reviewer who may write to the repository. */
  reviews?: { by: string; approves: boolean }[];
  /** The head holds the base's tip. Read only where a rule asks for it. */
  isUpToDate?: boolean;
}

// `unstable` is a red or running check that no rule requires.
const mergeable = ["clean", "unstable", "has_hooks"];

function checkObstacles(workspace: Workspace, name: string, app: number | undefined, facts: MergeFacts): Obstacle[] {
  const { runs, statuses } = facts;
  if (!runs) return [{ code: "unknown", what: "checks" }];
  const reports = [
    ...runs.filter((run) => run.name === name && (app === undefined || run.app === app)),
    ...(app === undefined ? (statuses ?? []) : []).filter((status) => sameName(status.name, name)),
  ];
  // A branch's rule, unlike `requireChecks`, is met by a check that was skipped.
  const counted = reports.map((report) =>
    report.state === "skipped" ? { ...report, state: "success" as const } : report,
  );
  const state = app === undefined && !statuses ? "forbidden" : stateOf(workspace, counted);
  return state === "success" ? [] : [{ code: "check", check: name, state }];
}

function reviewObstacles(required: number, { reviews }: MergeFacts): Obstacle[] {
  if (!reviews) return [{ code: "unknown", what: "rules" }];
  const given = reviews.filter(({ approves }) => approves).length;
  const objectors = reviews.filter(({ approves }) => !approves);
  return [
    ...objectors.map(({ by }): Obstacle => ({ code: "changes-requested", by })),
    ...(given < required ? [{ code: "approvals" as const, required, given }] : []),
  ];
}

function ruleObstacles(workspace: Workspace, rule: BranchRule, method: MergeMethod, facts: MergeFacts): Obstacle[] {
  switch (rule.kind) {
    case "check":
      return checkObstacles(workspace, rule.name, rule.app, facts);
    case "up-to-date":
      if (facts.isUpToDate === undefined) return [{ code: "unknown", what: "branch" }];
      return facts.isUpToDate ? [] : [{ code: "behind" }];
    case "reviews":
      return reviewObstacles(rule.approvals, facts);
    case "methods":
      return rule.allowed.includes(method) ? [] : [{ code: "method", method }];
    case "unjudged":
      return [{ code: "unjudged-rule", rule: rule.name }];
  }
}

function stateObstacles(mergeState: string): Obstacle[] {
  if (mergeable.includes(mergeState)) return [];
  if (mergeState === "blocked" || mergeState === "behind" || mergeState === "draft") return [{ code: mergeState }];
  return [{ code: "unknown", what: "mergeability" }];
}

/** Empty only if every rule is known to be met, and GitHub itself sees nothing in the way. */
export function obstaclesUnderRules(workspace: Workspace, method: MergeMethod, facts: MergeFacts): Obstacle[] {
  if (!facts.rules) return [{ code: "unknown", what: "rules" }];
  const found = facts.rules.flatMap((rule) => ruleObstacles(workspace, rule, method, facts));
  const distinct = new Map(found.map((obstacle) => [JSON.stringify(obstacle), obstacle]));
  return found.length > 0 ? [...distinct.values()] : stateObstacles(facts.mergeState);
}
