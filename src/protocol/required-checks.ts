import type { Draft } from "./draft.ts";
import type { Pull } from "./pull.ts";
import type { UnmetCheck } from "./verdict.ts";

/** Those of `requireChecks` that are not green on the pull request's head. */
export async function unmetChecks(draft: Draft, pull: Pull): Promise<UnmetCheck[]> {
  const { requireChecks } = await draft.roster();
  const green = requireChecks.length > 0 ? await draft.facts.greenChecks(pull.repo, pull.head) : [];
  return requireChecks.filter((check) => !green.includes(check)).map((check) => ({ check, state: "pending" }));
}
