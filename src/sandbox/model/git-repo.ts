import { found, HttpError } from "../errors.ts";
import { type Commit, GitObjects } from "../git/objects.ts";
import type { Site } from "./site.ts";
import {
  type Account,
  type Activity,
  type CommitStatus,
  type RequiredCheck,
  type Role,
  type Ruleset,
  roles,
  type Stamp,
} from "./values.ts";
export interface RepoSettings {
  defaultBranch?: string;
  private?: boolean;
  /** The role of everyone who was given none. Default: write. */
  defaultRole?: Role;
}

/** The part of a repository that knows nothing of issues and pull requests: its name, refs, protection and roles. */
export class GitRepo {
  readonly id: number;
  readonly defaultBranch: string;
  readonly isPrivate: boolean;
  readonly defaultRole: Role;
  readonly createdAt: Stamp;
  /** From full names, such as `refs/heads/main`, to commits. */
  readonly refs = new Map<string, string>();
  readonly activity: Activity[] = [];
  /** By commit, oldest first. */
  readonly statuses = new Map<string, CommitStatus[]>();
  readonly rulesets: Ruleset[] = [];
  readonly classicProtection = new Map<string, RequiredCheck[]>();
  readonly roles = new Map<number, Role>();
  archived = false;

  constructor(
    readonly world: Site,
    readonly owner: Account,
    public name: string,
    settings: RepoSettings,
    readonly git = new GitObjects(),
  ) {
    this.id = world.nextId();
    this.defaultBranch = settings.defaultBranch ?? "main";
    this.isPrivate = settings.private ?? true;
    this.defaultRole = settings.defaultRole ?? "write";
    this.createdAt = world.stamp();
  }

  get fullName(): string {
    return `${this.owner.login}/${this.name}`;
  }

  get apiUrl(): string {
    return `${this.world.url}/repos/${this.fullName}`;
  }

  get htmlUrl(): string {
    return `${this.world.url}/${this.fullName}`;
  }

  /** The commit that a hash, branch or tag names. */
  resolve(ref: string): Commit | undefined {
    const name = ref === "HEAD" ? this.defaultBranch : ref;
    const named = ["", "refs/", "refs/tags/", "refs/heads/"]
      .map((prefix) => this.refs.get(prefix + name))
      .find(Boolean);
    return this.git.commits.get(ref) ?? this.git.commits.get(named ?? "");
  }

  head(ref = this.defaultBranch): string {
    return found(this.resolve(ref), `No commit found for the ref ${ref}`).sha;
  }

  roleOf(user: Account): Role {
    return this.roles.get(user.id) ?? (user === this.owner ? "admin" : this.defaultRole);
  }

  /** The App's rights come from its permissions, which the API checks. */
  grants(user: Account, needed: Role): boolean {
    if (user === this.world.bot) return needed !== "admin";
    return roles.indexOf(this.roleOf(user)) >= roles.indexOf(needed);
  }

  /** Refuses a change that the repository's state, or this user's role, does not allow. */
  requireRole(user: Account, needed: Role): void {
    if (this.archived) throw new HttpError(403, "Repository was archived so is read-only.");
    if (!this.grants(user, needed))
      throw new HttpError(403, `${user.login} needs the ${needed} role in ${this.fullName}`);
  }

  /** Authors may change what they wrote, whatever their role. */
  requireAuthorOr(user: Account, author: Account, needed: Role): void {
    this.requireRole(user, user === author ? "read" : needed);
  }
}
