import { z } from "zod";
import type { BranchRule, MergeFacts } from "../../protocol/merge/branch-rules.ts";
import { mergeMethods } from "../../protocol/merge/obstacles.ts";
import type { PullSnapshot } from "../../protocol/model/pull.ts";
import type { Account, Instant } from "../../protocol/model/values.ts";
import type { RepoClient } from "../client/client.ts";
import { hasStatus, ifPresent } from "../client/errors.ts";
import { snapshotOf } from "../webhooks/inbox-payloads.ts";
import { pullSchema } from "../webhooks/schemas.ts";

/** The rules that say nothing of merging a pull request into a branch that exists. */
const irrelevant = ["creation", "deletion", "non_fast_forward", "branch_name_pattern", "copilot_code_review"];

const checksSchema = z.looseObject({
  required_status_checks: z.array(z.object({ context: z.string(), integration_id: z.number().nullish() })),
  strict_required_status_checks_policy: z.boolean().optional(),
  do_not_enforce_on_create: z.unknown().optional(),
});
const reviewsSchema = z.looseObject({
  required_approving_review_count: z.number(),
  allowed_merge_methods: z.array(z.enum(mergeMethods)).optional(),
  // GitHub does the dismissing, so the list of reviews already shows it.
  dismiss_stale_reviews_on_push: z.unknown().optional(),
  dismissal_restriction: z.unknown().optional(),
  automatic_copilot_code_review_enabled: z.unknown().optional(),
});

/** Whatever else is switched on, such as reviews by code owners, or an option that GitHub adds later. */
function otherOptions(parameters: object, known: object): BranchRule[] {
  const isOn = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));
  return Object.entries(parameters).flatMap(([name, value]) =>
    name in known || !isOn(value) ? [] : [{ kind: "unjudged", name }],
  );
}

function checkRule(name: string, app: number | null | undefined): BranchRule {
  // Classic protection writes "any source" as -1.
  return { kind: "check", name, app: app && app > 0 ? app : undefined };
}

function rulesOf({ type, parameters }: { type: string; parameters?: unknown }): BranchRule[] {
  if (irrelevant.includes(type)) return [];
  if (type === "required_linear_history") return [{ kind: "methods", allowed: ["squash", "rebase"] }];
  const checks = type === "required_status_checks" && checksSchema.safeParse(parameters).data;
  if (checks) {
    return [
      ...checks.required_status_checks.map(({ context, integration_id }) => checkRule(context, integration_id)),
      ...(checks.strict_required_status_checks_policy ? [{ kind: "up-to-date" as const }] : []),
      ...otherOptions(checks, checksSchema.shape),
    ];
  }
  const reviews = type === "pull_request" && reviewsSchema.safeParse(parameters).data;
  if (!reviews) return [{ kind: "unjudged", name: type }];
  return [
    { kind: "reviews", approvals: reviews.required_approving_review_count },
    { kind: "methods", allowed: reviews.allowed_merge_methods ?? [...mergeMethods] },
    ...otherOptions(reviews, reviewsSchema.shape),
  ];
}

/** The rules of the branch's rulesets, and as much of its classic protection as an App may read. */
export async function readBranchRules(client: RepoClient, branch: string): Promise<BranchRule[]> {
  const { protected: isProtected, protection } = await client.read((rest, where) =>
    rest.repos.getBranch({ ...where, branch }),
  );
  const listed = await client
    .list((rest, page) => rest.repos.getBranchRules({ ...page, branch }))
    // A plan without rulesets refuses the question. Any other refusal leaves the rules unknown.
    .catch((error) => (hasStatus(error, 403) && !isProtected ? [] : Promise.reject(error)));
  const classic = protection?.required_status_checks?.checks ?? [];
  return [...listed.flatMap(rulesOf), ...classic.map(({ context, app_id }) => checkRule(context, app_id))];
}

/** What GitHub makes of merging the pull request. `unknown` if it speaks of another head or base. */
export async function readMergeState(client: RepoClient, { number, head, base }: PullSnapshot): Promise<string> {
  const pull = await client.read((rest, where) => rest.pulls.get({ ...where, pull_number: number }));
  const shown = await snapshotOf(client.address.id, pullSchema.parse(pull));
  const isSame = shown.state === "open" && shown.head === head && shown.base === base;
  return isSame && pull.mergeable === (pull.mergeable_state !== "dirty") ? pull.mergeable_state : "unknown";
}

/** GitHub counts a review only if its author may write. A request for changes that `alwaysHolds` counts anyway. */
export async function readCountedReviews(
  client: RepoClient,
  pull_number: number,
  matters: (author: Account, approves: boolean) => boolean,
  alwaysHolds: (author: Account, at: Instant) => boolean,
): Promise<MergeFacts["reviews"]> {
  const reviews = await client.list((rest, page) => rest.pulls.listReviews({ ...page, pull_number }));
  const verdicts = reviews.filter(({ state }) => state !== "COMMENTED" && state !== "PENDING");
  const counted: MergeFacts["reviews"] = [];
  for (const { user, state, submitted_at } of new Map(verdicts.map((review) => [review.user?.id, review])).values()) {
    const approves = state === "APPROVED";
    if (!user || state === "DISMISSED") continue;
    if (!approves && alwaysHolds(user, Date.parse(submitted_at ?? ""))) {
      counted.push({ by: user.login, approves });
      continue;
    }
    if (!matters(user, approves)) continue;
    const level = await ifPresent(
      client.read((rest, where) => rest.repos.getCollaboratorPermissionLevel({ ...where, username: user.login })),
    );
    // A right that can't be read goes against the merge.
    if (level ? ["admin", "write"].includes(level.permission) : !approves) counted.push({ by: user.login, approves });
  }
  return counted;
}
