import type { RepoClient } from "../../github/client/client.ts";
import { hasStatus, ifPresent } from "../../github/client/errors.ts";
import { checkName, enforcementOf } from "../../github/read/queries.ts";
import { fallbackBranch } from "../../ledger/segments.ts";
import { agentsOf, type Roster, rosterPath } from "../../protocol/identity/roster.ts";
import { labels } from "../init/repository.ts";
import { isPlaceholder } from "../init/roster.ts";
import { type Finding, fault, ok, warning } from "./findings.ts";

function applyIn({ address }: RepoClient): string {
  return `In a clone, with an admin's token in GITHUB_TOKEN, run: paidan init --apply --repo ${address.name}`;
}

export async function checkGate(repo: RepoClient): Promise<Finding[]> {
  const branch = repo.address.defaultBranch;
  const enforcement = await enforcementOf(repo, branch);
  if (enforcement === "pinned") return [ok("gate", `${branch} requires the ${checkName} check from this App.`)];
  const message =
    enforcement === "none"
      ? `${branch} does not require the ${checkName} check, so nothing stops a merge.`
      : `${branch} requires a ${checkName} check, but it is not pinned to this App.`;
  return [fault("gate", message, applyIn(repo))];
}

export async function checkLabels(repo: RepoClient): Promise<Finding[]> {
  const present = await repo.list((rest, page) => rest.issues.listLabelsForRepo(page));
  const missing = labels
    .map(({ name }) => name)
    .filter((name) => !present.some((it) => it.name?.toLowerCase() === name));
  return missing.length === 0
    ? [ok("labels", "The labels that people apply exist.")]
    : [warning("labels", `These labels don't exist yet: ${missing.join(", ")}.`, applyIn(repo))];
}

export async function checkLogins(repo: RepoClient, roster: Roster): Promise<Finding[]> {
  const logins = new Set(agentsOf(roster).flatMap(({ login }) => login?.toLowerCase() ?? []));
  const unknown: string[] = [];
  for (const username of logins) {
    const exists =
      !isPlaceholder(username) && (await ifPresent(repo.read((rest) => rest.users.getByUsername({ username }))));
    if (!exists) unknown.push(username);
  }
  if (unknown.length === 0) return [ok("logins", "Every login on the roster exists.")];
  const remedy = `Correct or remove them in ${rosterPath}. An App's login ends in [bot].`;
  return [fault("logins", `GitHub has no such accounts: ${unknown.join(", ")}.`, remedy)];
}

/** Rules that refuse any direct commit. */
const blockingRules = [
  "update",
  "pull_request",
  "merge_queue",
  "required_status_checks",
  "required_deployments",
  "workflows",
  "code_scanning",
];

/** Asks whether the App could commit to a branch, without committing. */
export async function checkRecords(repo: RepoClient, branch: string, isHub: boolean): Promise<Finding[]> {
  const [rules, classic] = await Promise.all([
    repo
      .list((rest, page) => rest.repos.getBranchRules({ ...page, branch }))
      .catch((error: unknown) => {
        // A plan without rulesets refuses the question.
        if (hasStatus(error, 403, 404)) return [];
        throw error;
      }),
    ifPresent(repo.read((rest, where) => rest.repos.getBranch({ ...where, branch }))),
  ]);
  const blocking = rules.filter(({ type }) => blockingRules.includes(type) || (type === "creation" && !classic));
  const elsewhere = isHub ? ` Or set records.branch in ${rosterPath} to a branch with no rules.` : "";
  const result = branch === fallbackBranch ? "" : ` They go to ${fallbackBranch} instead.`;
  const findings: Finding[] = [];
  for (const ruleset_id of new Set(blocking.flatMap((rule) => rule.ruleset_id ?? []))) {
    const ruleset = await repo.read((rest, where) => rest.repos.getRepoRuleset({ ...where, ruleset_id }));
    const bypass: string | undefined = ruleset.current_user_can_bypass;
    if (bypass === "always" || bypass === "exempt") continue;
    const remedy = `Add the App to that ruleset's bypass list, as "Always allow".${elsewhere}`;
    findings.push(
      bypass === undefined
        ? warning("records", `GitHub does not say whether the App may bypass the ruleset "${ruleset.name}".`, remedy)
        : fault("records", `The ruleset "${ruleset.name}" refuses the App's commits to ${branch}.${result}`, remedy),
    );
  }
  const replace = `Replace it with a ruleset that the App may bypass.${elsewhere}`;
  if (classic?.protection?.required_status_checks?.contexts?.length) {
    findings.push(fault("records", `Classic protection refuses the App's commits to ${branch}.${result}`, replace));
  } else if (classic?.protection?.enabled) {
    findings.push(warning("records", `${branch} has classic protection, which may refuse the App's commits.`, replace));
  }
  if (
    rules.some(
      (rule) => rule.type === "required_status_checks" && rule.parameters?.strict_required_status_checks_policy,
    )
  ) {
    const message = `Pull requests must be up to date with ${branch}, so each records commit makes them all stale.`;
    findings.push(warning("records", message, `Switch that rule off.${elsewhere}`));
  }
  return findings.length > 0 ? findings : [ok("records", `No rule stops the App from committing to ${branch}.`)];
}
