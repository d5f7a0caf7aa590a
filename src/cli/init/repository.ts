import type { Octokit, RestEndpointMethodTypes } from "@octokit/rest";
import type { Where } from "../../github/client/client.ts";
import { ifPresent } from "../../github/client/errors.ts";
import { checkName } from "../../github/read/queries.ts";
import { configIn } from "../../github/read/roster-file.ts";
import { type Config, rosterPath, sameName } from "../../protocol/identity/roster.ts";
import { decodeText } from "../../text/decode.ts";

type Fields = RestEndpointMethodTypes["repos"]["createRepoRuleset"]["parameters"];
export type Ruleset = Pick<Fields, "name" | "target" | "enforcement" | "bypass_actors" | "conditions" | "rules">;
type Rule = NonNullable<Ruleset["rules"]>[number];

const rulesetName = "paidan";
const defaultBranch = "~DEFAULT_BRANCH";

export const labels = [
  { name: "task", color: "1d76db", description: "A task for the agents" },
  { name: "@lock", color: "0e8a16", description: "Asks paidan to lock the current stage" },
  { name: "force-unlock", color: "d93f0b", description: "Asks paidan to force a lock open; this is recorded" },
];

// A check belongs to a commit, so without the first of these a commit that passed anywhere could be pushed directly.
const guards: Rule[] = [
  {
    type: "pull_request",
    parameters: {
      required_approving_review_count: 0,
      dismiss_stale_reviews_on_push: false,
      require_code_owner_review: false,
      require_last_push_approval: false,
      required_review_thread_resolution: false,
    },
  },
  { type: "non_fast_forward" },
  { type: "deletion" },
];

/** The ruleset that enforces the gate. Whatever else its owner has added to an existing one is kept. */
export function rulesetFor(appId: number, existing: Partial<Ruleset> = {}): Ruleset {
  const rules = existing.rules ?? [];
  const checks = rules.find((rule) => rule.type === "required_status_checks")?.parameters;
  const otherChecks = checks?.required_status_checks.filter(({ context }) => context !== checkName) ?? [];
  const otherActors = existing.bypass_actors?.filter(
    ({ actor_type, actor_id }) => actor_type !== "Integration" || actor_id !== appId,
  );
  const { include = [], exclude = [] } = existing.conditions?.ref_name ?? {};
  return {
    name: rulesetName,
    target: "branch",
    enforcement: "active",
    conditions: { ref_name: { include: [...new Set([...include, defaultBranch])], exclude } },
    bypass_actors: [...(otherActors ?? []), { actor_type: "Integration", actor_id: appId, bypass_mode: "always" }],
    rules: [
      {
        type: "required_status_checks",
        parameters: {
          // Each records commit would put every pull request out of date.
          strict_required_status_checks_policy: false,
          ...checks,
          required_status_checks: [...otherChecks, { context: checkName, integration_id: appId }],
        },
      },
      ...rules.filter(({ type }) => type !== "required_status_checks"),
      ...guards.filter((guard) => !rules.some(({ type }) => type === guard.type)),
    ],
  };
}

/** Gives the names of those that were missing. */
export async function createLabels(github: Octokit, where: Where): Promise<string[]> {
  const present = await github.paginate(github.rest.issues.listLabelsForRepo, { ...where, per_page: 100 });
  const missing = labels.filter((label) => !present.some(({ name }) => name.toLowerCase() === label.name));
  for (const label of missing) await github.rest.issues.createLabel({ ...where, ...label });
  return missing.map(({ name }) => name);
}

async function configOf(github: Octokit, where: Where): Promise<Config> {
  const file = (await ifPresent(github.rest.repos.getContent({ ...where, path: rosterPath })))?.data;
  if (!file || !("content" in file)) return { kind: "absent" };
  const text = decodeText(Buffer.from(file.content, "base64"));
  return configIn(text === undefined ? { cause: "encoding" } : { text });
}

/** Why the bot would post no passing check here yet, in which case requiring one would block even the fix. */
export async function whyUnready(github: Octokit, where: Where): Promise<string | undefined> {
  const config = await configOf(github, where);
  if (config.kind === "absent") return `${rosterPath} is not on the default branch yet`;
  if (config.kind === "broken") return `${rosterPath}:${config.fault.line} is broken (${config.fault.cause})`;
  if (config.kind === "roster") return undefined;
  const [owner = "", repo = ""] = config.hub.split("/");
  const hub = await configOf(github, { owner, repo });
  const name = `${where.owner}/${where.repo}`;
  const isListed = hub.kind === "roster" && hub.roster.repositories.some((listed) => sameName(listed, name));
  return isListed ? undefined : `this token finds no roster in ${config.hub} that lists ${name} under repositories`;
}

export interface Applied {
  created: boolean;
  active: boolean;
}

/** Without `activate`, a new ruleset starts switched off, and an existing one stays as on or off as it was. */
export async function applyRuleset(github: Octokit, where: Where, appId: number, activate: boolean): Promise<Applied> {
  const { repos } = github.rest;
  const listed = await github.paginate(repos.getRepoRulesets, { ...where, per_page: 100, includes_parents: false });
  const ruleset_id = listed.find(({ name }) => sameName(name, rulesetName))?.id;
  const existing = ruleset_id === undefined ? undefined : (await repos.getRepoRuleset({ ...where, ruleset_id })).data;
  const enforcement = activate ? "active" : (existing?.enforcement ?? "disabled");
  const ruleset = { ...where, ...rulesetFor(appId, existing as Partial<Ruleset> | undefined), enforcement };
  await (ruleset_id === undefined
    ? repos.createRepoRuleset(ruleset)
    : repos.updateRepoRuleset({ ...ruleset, ruleset_id }));
  return { created: !existing, active: enforcement === "active" };
}
