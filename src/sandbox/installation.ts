import type { Account, Permissions, Stamp } from "./model.ts";
import type { Repo } from "./repo.ts";
import { installationJson, userJson } from "./shapes/accounts.ts";
import type { World } from "./world.ts";

/** The App, as installed on one account. */
export class Installation {
  readonly world: World;
  readonly id: number;
  readonly account: Account;
  readonly createdAt: Stamp;
  readonly repos = new Set<Repo>();
  /** What the owner accepted, which can be less than the App asks for. */
  permissions: Permissions;
  suspendedAt: Stamp | null = null;
  private acceptedEvents: string[] | undefined;

  constructor(world: World, account: Account, repos: Repo[]) {
    this.world = world;
    this.id = world.nextId();
    this.account = account;
    this.createdAt = world.stamp();
    this.permissions = { ...world.app.permissions };
    world.installations.set(this.id, this);
    for (const repo of repos) this.take(repo);
    this.announceChange("created");
  }

  get events(): string[] {
    return this.acceptedEvents ?? this.world.app.events;
  }

  /** The owner accepts these, in place of what was granted before. */
  accept({
    permissions = this.permissions,
    events = this.events,
  }: {
    permissions?: Permissions;
    events?: string[];
  }): void {
    this.permissions = { ...permissions };
    this.acceptedEvents = [...events];
    this.announceChange("new_permissions_accepted");
  }

  add(repo: Repo): void {
    this.take(repo);
    this.announceRepos("added", repo);
  }

  remove(repo: Repo): void {
    if (!this.repos.delete(repo)) return;
    repo.installation = undefined;
    this.announceRepos("removed", repo);
  }

  suspend(): void {
    this.suspendedAt = this.world.stamp();
    this.announceChange("suspend");
  }

  unsuspend(): void {
    this.suspendedAt = null;
    this.announceChange("unsuspend");
  }

  uninstall(): void {
    this.announceChange("deleted");
    this.world.installations.delete(this.id);
    for (const repo of this.repos) repo.installation = undefined;
    this.repos.clear();
  }

  /** A token as the App would get one, good for an hour of real time. */
  token(expiresAt = Date.now() + 3_600_000): string {
    return this.world.issueToken({ kind: "installation", installation: this, expiresAt });
  }

  private take(repo: Repo): void {
    repo.installation?.remove(repo);
    repo.installation = this;
    this.repos.add(repo);
  }

  private announceChange(action: string): void {
    this.announce("installation", () => ({ action, repositories: [...this.repos].map(repoSummary) }));
  }

  private announceRepos(action: "added" | "removed", repo: Repo): void {
    this.announce("installation_repositories", () => ({
      action,
      repository_selection: "selected",
      repositories_added: action === "added" ? [repoSummary(repo)] : [],
      repositories_removed: action === "removed" ? [repoSummary(repo)] : [],
      requester: null,
    }));
  }

  private announce(event: string, fields: () => object): void {
    const { world, account } = this;
    world.webhooks.send(event, () => ({
      ...fields(),
      installation: installationJson(this),
      sender: userJson(world, account),
    }));
  }
}

function repoSummary(repo: Repo): object {
  return { id: repo.id, node_id: `R_${repo.id}`, name: repo.name, full_name: repo.fullName, private: repo.isPrivate };
}
