import { addRepo, announceInstallation, removeRepo, takeRepo } from "../acts/installations.ts";
import type { Installation, Repo } from "../model/repo.ts";
import type { Account, Permissions, Stamp } from "../model/values.ts";
import type { World } from "../model/world.ts";
/** An installation, with what its owner can do to it. */
export class InstallationFacade implements Installation {
  readonly id: number;
  readonly createdAt: Stamp;
  readonly repos = new Set<Repo>();
  permissions: Permissions;
  suspendedAt: Stamp | null = null;
  private acceptedEvents: string[] | undefined;

  constructor(
    readonly world: World,
    readonly account: Account,
    repos: Repo[],
  ) {
    this.id = world.nextId();
    this.createdAt = world.stamp();
    this.permissions = { ...world.app.permissions };
    world.installations.set(this.id, this);
    for (const repo of repos) takeRepo(this, repo);
    announceInstallation(this, "created");
  }

  get events(): string[] {
    return this.acceptedEvents ?? this.world.app.events;
  }

  /** The owner accepts these, in place of what was granted before. */
  accept({
    permissions = this.permissions,
    events = this.events,
  }: Partial<Pick<Installation, "permissions" | "events">>): void {
    this.permissions = { ...permissions };
    this.acceptedEvents = [...events];
    announceInstallation(this, "new_permissions_accepted");
  }

  add(repo: Repo): void {
    addRepo(this, repo);
  }

  remove(repo: Repo): void {
    removeRepo(this, repo);
  }

  suspend(): void {
    this.suspendedAt = this.world.stamp();
    announceInstallation(this, "suspend");
  }

  unsuspend(): void {
    this.suspendedAt = null;
    announceInstallation(this, "unsuspend");
  }

  uninstall(): void {
    announceInstallation(this, "deleted");
    this.world.installations.delete(this.id);
    for (const repo of this.repos) repo.installation = undefined;
    this.repos.clear();
  }

  /** A token as the App would get one, good for an hour of real time. */
  token(expiresAt = Date.now() + 3_600_000): string {
    return this.world.issueToken({ kind: "installation", installation: this, expiresAt });
  }
}
