import { announce } from "../acts/announce.ts";
import { HttpError } from "../errors.ts";
import { diverge } from "../git/history.ts";
import { type Commit, modes } from "../git/objects.ts";
import type { RepoSettings } from "../model/git-repo.ts";
import { Repo } from "../model/repo.ts";
import type { Account, Role } from "../model/values.ts";
import type { World } from "../model/world.ts";

const DAY_MS = 86_400_000;

export interface CheckRequirement {
  /** Only the App's own run counts. Default: true. */
  pinned?: boolean;
  /** The App may push past the rule. Default: true. Classic protection can't allow that. */
  appMayBypass?: boolean;
  branch?: string;
  /** Use classic branch protection, not a ruleset. */
  classic?: boolean;
}

/** A repository, with the ways in which a test or the demo reads it and changes its settings. */
export class RepoFacade extends Repo {
  constructor(
    override readonly world: World,
    owner: Account,
    name: string,
    settings: RepoSettings,
    parent?: Repo,
  ) {
    super(world, owner, name, settings, parent);
    world.nameRepo(this, name);
  }

  /** A file's text, or undefined if the file or the branch is missing. */
  read(path: string, ref = this.defaultBranch): string | undefined {
    const commit = this.resolve(ref);
    const entry = commit && this.git.find(commit.tree, path);
    return entry && this.git.blobs.get(entry.sha)?.toString();
  }

  paths(ref = this.defaultBranch): string[] {
    const entries = [...this.git.walk(this.git.commit(this.head(ref)).tree)];
    return entries.filter(([, { mode }]) => mode !== modes.folder).map(([path]) => path);
  }

  /** Newest first. */
  log(ref = this.defaultBranch): Commit[] {
    return diverge(this.git, undefined, this.head(ref)).ahead.reverse();
  }

  /** Deletes the check runs that started more than so many days ago, as GitHub does in time. */
  deleteOldChecks(days = 90): void {
    const cutoff = this.world.now() - days * DAY_MS;
    for (const [sha, runs] of this.checkRunsBySha) {
      for (const { id, startedAt } of runs) if (Date.parse(startedAt) <= cutoff) this.checkRuns.delete(id);
      this.checkRunsBySha.set(
        sha,
        runs.filter(({ id }) => this.checkRuns.has(id)),
      );
    }
  }

  setRole(user: Account, role: Role): void {
    this.roles.set(user.id, role);
  }

  requireCheck(name: string, requirement: CheckRequirement = {}): void {
    const { pinned = true, appMayBypass = true, branch = this.defaultBranch, classic } = requirement;
    const { appId } = this.world.app;
    const check = { context: name, ...(pinned && { integration_id: appId }) };
    if (classic) {
      this.classicProtection.set(branch, [...(this.classicProtection.get(branch) ?? []), check]);
      return;
    }
    const parameters = { required_status_checks: [check], strict_required_status_checks_policy: false };
    this.rulesets.push({
      id: this.world.nextId(),
      name: `Require ${name} on ${branch}`,
      target: "branch",
      enforcement: "active",
      bypass_actors: appMayBypass ? [{ actor_id: appId, actor_type: "Integration", bypass_mode: "always" }] : [],
      conditions: { ref_name: { include: [`refs/heads/${branch}`], exclude: [] } },
      rules: [{ type: "required_status_checks", parameters }],
    });
  }

  /** A workflow's token: it reads this repository and nothing else. */
  workflowToken(): string {
    return this.world.issueToken({ kind: "workflow", repo: this });
  }

  /** The old name redirects until another repository takes it. */
  rename(name: string): void {
    const changes = { repository: { name: { from: this.name } } };
    this.world.nameRepo(this, name);
    announce(this, this.owner, "repository", () => ({ action: "renamed", changes }));
  }

  archive(): void {
    this.archived = true;
    announce(this, this.owner, "repository", () => ({ action: "archived" }));
  }

  unarchive(): void {
    this.archived = false;
    announce(this, this.owner, "repository", () => ({ action: "unarchived" }));
  }
}

/** The account's fork, made if it has none. The App is not installed on it. */
export function forkRepo(world: World, repo: Repo, actor: Account): RepoFacade {
  if (!repo.grants(actor, "read") && repo.isPrivate) throw new HttpError(404, "Not Found");
  const earlier = repo.forks.find(({ owner }) => owner === actor);
  if (earlier instanceof RepoFacade) return earlier;
  const settings = { defaultBranch: repo.defaultBranch, private: repo.isPrivate, defaultRole: "read" } as const;
  const fork = new RepoFacade(world, actor, repo.name, settings, repo);
  for (const [ref, sha] of repo.refs) fork.refs.set(ref, sha);
  repo.forks.push(fork);
  return fork;
}
