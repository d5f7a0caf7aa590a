import type { Repo } from "../model/repo.ts";
import type { Account } from "../model/values.ts";
import { found, Refusal } from "../refusal.ts";
import { bypassMode, rulesetsFor } from "../rules.ts";
import { deleteBranch } from "./refs.ts";

function enforceProtection(repo: Repo, actor: Account, branch: string): void {
  const rules = rulesetsFor(repo, branch)
    .filter((ruleset) => !["always", "exempt"].includes(bypassMode(repo, ruleset, actor)))
    .flatMap((ruleset) => ruleset.rules);
  if (rules.some(({ type }) => type === "deletion")) {
    throw new Refusal(422, "Repository rule violations found\n\nCannot delete this branch\n\n");
  }
  if (repo.classicProtection.has(branch)) {
    throw new Refusal(422, `Protected branch update failed for refs/heads/${branch}. Cannot delete this branch`);
  }
}

/** Deletes a branch or a tag, unless it is protected. */
export function deleteRef(repo: Repo, actor: Account, ref: string): void {
  repo.admit(actor, "write");
  found(repo.refs.get(ref), "Reference does not exist", 422);
  const branch = /^refs\/heads\/(.+)/.exec(ref)?.[1];
  if (branch === undefined) repo.refs.delete(ref);
  else {
    enforceProtection(repo, actor, branch);
    deleteBranch(repo, actor, branch);
  }
}
