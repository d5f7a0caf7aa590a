import type { Installation, Repo } from "../model/repo.ts";
import { installationJson, userJson } from "../shapes/accounts.ts";

function repoSummary(repo: Repo): object {
  return { id: repo.id, node_id: `R_${repo.id}`, name: repo.name, full_name: repo.fullName, private: repo.isPrivate };
}

function send(installation: Installation, event: string, fields: () => object): void {
  const { world, account } = installation;
  world.webhooks.send(event, () => ({
    ...fields(),
    installation: installationJson(installation),
    sender: userJson(world, account),
  }));
}

export function announceInstallation(installation: Installation, action: string): void {
  send(installation, "installation", () => ({ action, repositories: [...installation.repos].map(repoSummary) }));
}

function announceRepos(installation: Installation, action: "added" | "removed", repo: Repo): void {
  send(installation, "installation_repositories", () => ({
    action,
    repository_selection: "selected",
    repositories_added: action === "added" ? [repoSummary(repo)] : [],
    repositories_removed: action === "removed" ? [repoSummary(repo)] : [],
    requester: null,
  }));
}

/** Takes the repository from any other installation, and sends no webhook of its own. */
export function takeRepo(installation: Installation, repo: Repo): void {
  if (repo.installation) removeRepo(repo.installation, repo);
  repo.installation = installation;
  installation.repos.add(repo);
}

export function addRepo(installation: Installation, repo: Repo): void {
  takeRepo(installation, repo);
  announceRepos(installation, "added", repo);
}

export function removeRepo(installation: Installation, repo: Repo): void {
  if (!installation.repos.delete(repo)) return;
  repo.installation = undefined;
  announceRepos(installation, "removed", repo);
}
