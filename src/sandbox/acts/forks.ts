import type { Account } from "../model.ts";
import { Refusal } from "../refusal.ts";
import { Repo } from "../repo.ts";

/** The account's fork, made if it has none. The App is not installed on it. */
export function forkRepo(repo: Repo, actor: Account): Repo {
  if (!repo.grants(actor, "read") && repo.isPrivate) throw new Refusal(404, "Not Found");
  const earlier = repo.forks.find(({ owner }) => owner === actor);
  if (earlier) return earlier;
  const settings = { defaultBranch: repo.defaultBranch, private: repo.isPrivate, defaultRole: "read" } as const;
  const fork = new Repo(repo.world, actor, repo.name, settings, repo);
  for (const [ref, sha] of repo.refs) fork.refs.set(ref, sha);
  repo.forks.push(fork);
  return fork;
}
