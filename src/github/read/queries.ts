import { z } from "zod";
import type { Account } from "../../protocol/model/values.ts";
import type { RepoClient } from "../client/client.ts";
import { ifPresent, unlessStatus } from "../client/errors.ts";

export const checkName = "paidan";

export async function isMaintainer(client: RepoClient, { login: username, id }: Account): Promise<boolean> {
  const level = await ifPresent(
    client.read((rest, where) => rest.repos.getCollaboratorPermissionLevel({ ...where, username })),
  );
  // `permission` shows maintain as write; the real role is in `role_name`.
  const hasRole = level?.permission === "admin" || level?.role_name === "maintain";
  return hasRole && (level.user?.id ?? id) === id;
}

export function readCheckRuns(
  client: RepoClient,
  ref: string,
  filter: { check_name?: string; filter: "latest" | "all" },
) {
  return client.list(async (rest, page) => {
    const { data, headers } = await rest.checks.listForRef({ ...page, ref, ...filter });
    return { data: data.check_runs, headers };
  });
}

const rulesSchema = z.array(
  z.object({
    parameters: z
      .object({
        required_status_checks: z
          .array(z.object({ context: z.string(), integration_id: z.number().nullish() }))
          .optional(),
      })
      .optional(),
  }),
);

/** Whether a ruleset or classic protection requires the check on a branch, and from this App alone. */
export async function enforcementOf(client: RepoClient, branch: string): Promise<"pinned" | "unpinned" | "none"> {
  // A plan without rules refuses the question, which answers it.
  const orNone = <Result>(reading: Promise<Result>): Promise<Result | undefined> => unlessStatus(reading, 403, 404);
  const [rules, classic] = await Promise.all([
    orNone(client.list((rest, page) => rest.repos.getBranchRules({ ...page, branch }))),
    orNone(client.read((rest, where) => rest.repos.getBranch({ ...where, branch }))),
  ]);
  const byRules = rulesSchema.parse(rules ?? []).flatMap(({ parameters }) => parameters?.required_status_checks ?? []);
  const required = [
    ...byRules.map(({ context, integration_id }) => ({ context, app_id: integration_id })),
    ...(classic?.protection?.required_status_checks?.checks ?? []),
  ].filter(({ context }) => context === checkName);
  if (required.some(({ app_id }) => app_id === client.github.credentials.appId)) return "pinned";
  return required.length > 0 ? "unpinned" : "none";
}
