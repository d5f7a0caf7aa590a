import { diverge } from "./git/history.ts";
import { type Commit, GitObjects, modes } from "./git/objects.ts";
import type { Installation } from "./installation.ts";
import type {
  Account,
  Activity,
  CheckRun,
  CommitStatus,
  IssueEvent,
  Label,
  MergeGroup,
  RequiredCheck,
  Review,
  Role,
  Ruleset,
  Stamp,
} from "./model.ts";
import { roles } from "./model.ts";
import { found, Refusal } from "./refusal.ts";
import { type Comment, Pull, type ReviewComment, type Thread } from "./thread.ts";
import type { World } from "./world.ts";

const DAY_MS = 86_400_000;

export interface RepoSettings {
  defaultBranch?: string;
  private?: boolean;
  /** The role of everyone who was given none. Default: write. */
  defaultRole?: Role;
}

export interface CheckRequirement {
  /** Only the App's own run counts. Default: true. */
  pinned?: boolean;
  /** The App may push past the rule. Default: true. Classic protection can't allow that. */
  appMayBypass?: boolean;
  branch?: string;
  /** Use classic branch protection, not a ruleset. */
  classic?: boolean;
}

export class Repo {
  readonly world: World;
  readonly id: number;
  readonly owner: Account;
  readonly defaultBranch: string;
  readonly isPrivate: boolean;
  readonly defaultRole: Role;
  readonly createdAt: Stamp;
  /** A fork shares its parent's objects, as on GitHub. */
  readonly git: GitObjects;
  readonly parent: Repo | undefined;
  readonly forks: Repo[] = [];
  /** From full names, such as `refs/heads/main`, to commits. */
  readonly refs = new Map<string, string>();
  readonly activity: Activity[] = [];
  /** In the order of their numbers, deleted ones included. */
  readonly threads: Thread[] = [];
  readonly openPulls = new Set<Pull>();
  readonly comments = new Map<number, Comment>();
  readonly reviews = new Map<number, Review>();
  readonly reviewComments = new Map<number, ReviewComment>();
  readonly events: IssueEvent[] = [];
  readonly labels = new Map<string, Label>();
  readonly checkRuns = new Map<number, CheckRun>();
  readonly checkRunsBySha = new Map<string, CheckRun[]>();
  /** By commit, oldest first. */
  readonly statuses = new Map<string, CommitStatus[]>();
  readonly rulesets: Ruleset[] = [];
  readonly classicProtection = new Map<string, RequiredCheck[]>();
  readonly roles = new Map<number, Role>();
  mergeQueue: MergeGroup[] = [];
  name: string;
  archived = false;
  installation: Installation | undefined;

  constructor(world: World, owner: Account, name: string, settings: RepoSettings, parent?: Repo) {
    this.git = parent?.git ?? new GitObjects();
    this.parent = parent;
    this.world = world;
    this.id = world.nextId();
    this.owner = owner;
    this.name = name;
    this.defaultBranch = settings.defaultBranch ?? "main";
    this.isPrivate = settings.private ?? true;
    this.defaultRole = settings.defaultRole ?? "write";
    this.createdAt = world.stamp();
    this.claimName(name);
    world.reposById.set(this.id, this);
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

  get issues(): Thread[] {
    return this.threads.filter((thread) => !thread.deleted && !(thread instanceof Pull));
  }

  get pulls(): Pull[] {
    return this.threads.filter((thread) => thread instanceof Pull);
  }

  /** The open pull requests, here or in the parent, whose head is this branch. */
  pullsFrom(branch: string): Pull[] {
    const open = [...this.openPulls, ...(this.parent?.openPulls ?? [])];
    return open.filter((pull) => pull.headRepo === this && pull.head === branch);
  }

  thread(number: number): Thread {
    const thread = found(this.threads[number - 1]);
    if (thread.deleted) throw new Refusal(410, "This issue was deleted");
    return thread;
  }

  pull(number: number): Pull {
    const thread = this.threads[number - 1];
    return found(thread instanceof Pull ? thread : undefined);
  }

  /** The commit that a hash, branch, tag or `pull/N/head` names. */
  resolve(ref: string): Commit | undefined {
    const pull = this.threads[Number(/^(?:refs\/)?pull\/(\d+)\/head$/.exec(ref)?.[1]) - 1];
    if (pull instanceof Pull) return this.git.commit(pull.shownSha);
    const name = ref === "HEAD" ? this.defaultBranch : ref;
    const named = ["", "refs/", "refs/tags/", "refs/heads/"]
      .map((prefix) => this.refs.get(prefix + name))
      .find(Boolean);
    return this.git.commits.get(ref) ?? this.git.commits.get(named ?? "");
  }

  head(ref = this.defaultBranch): string {
    return found(this.resolve(ref), `No commit found for the ref ${ref}`).sha;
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

  /** The newest run of that name on a commit: the App's own, unless another bot is named. */
  check(ref: string, name: string, from: Account = this.world.bot): CheckRun | undefined {
    return this.checkRunsBySha.get(this.head(ref))?.findLast((run) => run.name === name && run.author === from);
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

  roleOf(user: Account): Role {
    return this.roles.get(user.id) ?? (user === this.owner ? "admin" : this.defaultRole);
  }

  /** The App's rights come from its permissions, which the API checks. */
  grants(user: Account, needed: Role): boolean {
    if (user === this.world.bot) return needed !== "admin";
    return roles.indexOf(this.roleOf(user)) >= roles.indexOf(needed);
  }

  /** Refuses a change that the repository's state, or this user's role, does not allow. */
  admit(user: Account, needed: Role): void {
    if (this.archived) throw new Refusal(403, "Repository was archived so is read-only.");
    if (!this.grants(user, needed))
      throw new Refusal(403, `${user.login} needs the ${needed} role in ${this.fullName}`);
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
    this.claimName(name);
    this.world.announce(this, this.owner, "repository", () => ({ action: "renamed", changes }));
  }

  archive(): void {
    this.archived = true;
    this.world.announce(this, this.owner, "repository", () => ({ action: "archived" }));
  }

  unarchive(): void {
    this.archived = false;
    this.world.announce(this, this.owner, "repository", () => ({ action: "unarchived" }));
  }

  private claimName(name: string): void {
    const key = `${this.owner.login}/${name}`.toLowerCase();
    const holder = this.world.repos.get(key);
    if (holder !== this && holder?.fullName.toLowerCase() === key) throw new Refusal(422, `${key} already exists`);
    this.name = name;
    this.world.repos.set(key, this);
  }
}
