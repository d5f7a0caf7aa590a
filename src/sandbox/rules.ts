import picomatch from "picomatch";
import { HttpError } from "./errors.ts";
import type { CheckRun, Repo } from "./model/repo.ts";
import type { Account, CommitStatus, RequiredCheck, Rule, Ruleset } from "./model/values.ts";

const ADMIN_ROLE_ID = 5;
const passing = ["success", "neutral", "skipped"];

export function rulesetsFor(repo: Repo, branch: string): Ruleset[] {
  const matches = (pattern: string): boolean =>
    pattern === "~ALL" ||
    (pattern === "~DEFAULT_BRANCH"
      ? branch === repo.defaultBranch
      : picomatch.isMatch(`refs/heads/${branch}`, pattern));
  return repo.rulesets.filter(
    ({ enforcement, target, conditions: { ref_name: names } }) =>
      enforcement === "active" && target === "branch" && names?.include.some(matches) && !names.exclude.some(matches),
  );
}

export function bypassMode(repo: Repo, ruleset: Ruleset, actor: Account | undefined): string {
  const entry = ruleset.bypass_actors.find(({ actor_type: type, actor_id: id }) => {
    if (!actor) return false;
    if (type === "Integration") return id === actor.app?.id;
    return type === "RepositoryRole" && id === ADMIN_ROLE_ID && repo.grants(actor, "admin");
  });
  return entry?.bypass_mode === "pull_request" ? "pull_requests_only" : (entry?.bypass_mode ?? "never");
}

/** Of each check suite's runs under one name, only the newest counts. */
export function latestRuns(runs: CheckRun[]): CheckRun[] {
  return [...new Map(runs.map((run) => [`${run.suiteId} ${run.name}`, run])).values()];
}

/** The newest of each context, whoever posted it. Contexts ignore letter case. */
export function latestStatuses(statuses: CommitStatus[]): CommitStatus[] {
  return [...new Map(statuses.map((status) => [status.context.toLowerCase(), status])).values()];
}

function isMet(repo: Repo, sha: string, { context, integration_id: appId }: RequiredCheck): boolean {
  const newest = repo.checkRunsBySha
    .get(sha)
    ?.findLast((run) => run.name === context && (appId === undefined || run.author.app?.id === appId));
  const status = appId === undefined ? repo.statuses.get(sha)?.findLast((each) => each.context === context) : undefined;
  const results = [newest && (newest.conclusion ?? "pending"), status?.state].filter((result) => result !== undefined);
  return results.length > 0 && results.every((result) => passing.includes(result));
}

function checksIn(rules: Rule[]): RequiredCheck[] {
  return rules.flatMap(({ parameters }) => parameters?.required_status_checks ?? []);
}

function unmet(repo: Repo, sha: string, checks: RequiredCheck[]): string[] {
  return checks
    .filter((check) => !isMet(repo, sha, check))
    .map(({ context }) => `Required status check "${context}" is expected.`);
}

/** One sentence for each check that stops this commit from being merged into the branch. */
export function unmetChecks(repo: Repo, branch: string, sha: string): string[] {
  const rules = rulesetsFor(repo, branch).flatMap((ruleset) => ruleset.rules);
  return unmet(repo, sha, [...checksIn(rules), ...(repo.classicProtection.get(branch) ?? [])]);
}

function rulesBinding(repo: Repo, actor: Account, branch: string): Rule[] {
  return rulesetsFor(repo, branch)
    .filter((ruleset) => !["always", "exempt"].includes(bypassMode(repo, ruleset, actor)))
    .flatMap((ruleset) => ruleset.rules);
}

/** Refuses a direct push that the branch's rulesets or classic protection forbid. */
export function enforceRules(repo: Repo, actor: Account, branch: string, sha: string, forced: boolean): void {
  const exists = repo.refs.has(`refs/heads/${branch}`);
  const rules = rulesBinding(repo, actor, branch);
  const broken: Record<string, string | false> = {
    creation: !exists && "Cannot create ref due to creations being restricted.",
    update: exists && "Cannot update this protected ref.",
    pull_request: exists && "Changes must be made through a pull request.",
    merge_queue: exists && "Changes must be made through the merge queue.",
    non_fast_forward: forced && "Cannot force-push to this branch.",
  };
  const violations = [...rules.flatMap(({ type }) => broken[type] || []), ...unmet(repo, sha, checksIn(rules))];
  if (violations.length > 0) {
    const status = repo.world.options.ruleRefusalStatus ?? 422;
    throw new HttpError(status, `Repository rule violations found\n\n${violations.join("\n\n")}\n\n`);
  }
  const classic = unmet(repo, sha, repo.classicProtection.get(branch) ?? []);
  if (classic.length > 0) {
    throw new HttpError(422, `Protected branch update failed for refs/heads/${branch}. ${classic.join(" ")}`);
  }
}

export function enforceDeletionRules(repo: Repo, actor: Account, branch: string): void {
  if (rulesBinding(repo, actor, branch).some(({ type }) => type === "deletion")) {
    throw new HttpError(422, "Repository rule violations found\n\nCannot delete this branch\n\n");
  }
  if (repo.classicProtection.has(branch)) {
    throw new HttpError(422, `Protected branch update failed for refs/heads/${branch}. Cannot delete this branch`);
  }
}
