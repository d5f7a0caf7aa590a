import { found } from "../errors.ts";
import type { Repo } from "../model/repo.ts";
import type { Account, CommitStatus } from "../model/values.ts";
import { statusEventJson } from "../shapes/statuses.ts";
import { announce } from "./announce.ts";

/** Under the API's names. */
export interface StatusFields {
  context: string;
  state: CommitStatus["state"];
  description?: string | null | undefined;
  target_url?: string | null | undefined;
}

export function setStatus(repo: Repo, creator: Account, sha: string, fields: StatusFields): CommitStatus {
  const { world } = repo;
  const { context, state, description = null, target_url: targetUrl = null } = fields;
  repo.requireRole(creator, "write");
  found(repo.git.commits.get(sha), `No commit found for SHA: ${sha}`, 422);
  const status = { id: world.nextId(), sha, creator, context, state, description, targetUrl, createdAt: world.stamp() };
  repo.statuses.set(sha, [...(repo.statuses.get(sha) ?? []), status]);
  announce(repo, creator, "status", () => statusEventJson(repo, status));
  return status;
}
