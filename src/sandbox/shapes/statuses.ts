import type { Repo } from "../model/repo.ts";
import type { CommitStatus } from "../model/values.ts";
import { userJson } from "./accounts.ts";
import { commitJson } from "./commits.ts";

/** The form in a combined status, which does not say who posted it. */
export function simpleStatusJson(repo: Repo, status: CommitStatus): object {
  const { id, sha, context, state, description, targetUrl, createdAt } = status;
  return {
    ...{ id, node_id: `S_${id}`, url: `${repo.apiUrl}/statuses/${sha}`, context, state, description },
    ...{ target_url: targetUrl, avatar_url: null, created_at: createdAt, updated_at: createdAt },
  };
}

export function statusJson(repo: Repo, status: CommitStatus): object {
  return { ...simpleStatusJson(repo, status), creator: userJson(repo.world, status.creator) };
}

export function statusEventJson(repo: Repo, status: CommitStatus): object {
  const { sha } = status;
  const branches = [...repo.refs].filter(([ref, tip]) => tip === sha && ref.startsWith("refs/heads/"));
  return {
    ...simpleStatusJson(repo, status),
    sha,
    name: repo.fullName,
    commit: commitJson(repo, repo.git.commit(sha)),
    branches: branches.map(([ref]) => ({
      name: ref.slice("refs/heads/".length),
      commit: { sha, url: `${repo.apiUrl}/commits/${sha}` },
      protected: false,
    })),
  };
}
