import { found, HttpError } from "../errors.ts";
import type { Commit } from "../git/objects.ts";
import { GitRepo, type RepoSettings } from "./git-repo.ts";
import { Post } from "./post.ts";
import type { Site } from "./site.ts";
import type {
  Account,
  CheckRunState,
  CloseReason,
  InstallationState,
  Label,
  PullFields,
  ReviewState,
  Stamp,
} from "./values.ts";
// A repository and what it holds refer to one another, so they are declared together.

export class Repo extends GitRepo {
  readonly forks: Repo[] = [];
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
  /** The `repository_dispatch` events that it has been sent. */
  readonly dispatches: { type: string; payload: Record<string, unknown> }[] = [];
  mergeQueue: MergeGroup[] = [];
  installation: Installation | undefined;

  /** A fork shares its parent's objects, as on GitHub. */
  constructor(
    override readonly world: Site & { repos: ReadonlyMap<string, Repo> },
    owner: Account,
    name: string,
    settings: RepoSettings,
    readonly parent?: Repo,
  ) {
    super(world, owner, name, settings, parent?.git);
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
    if (thread.deleted) throw new HttpError(410, "This issue was deleted");
    return thread;
  }

  pull(number: number): Pull {
    const thread = this.threads[number - 1];
    return found(thread instanceof Pull ? thread : undefined);
  }

  /** Also reads `pull/N/head`. */
  override resolve(ref: string): Commit | undefined {
    const pull = this.threads[Number(/^(?:refs\/)?pull\/(\d+)\/head$/.exec(ref)?.[1]) - 1];
    return pull instanceof Pull ? this.git.commit(pull.shownSha) : super.resolve(ref);
  }

  /** The newest run of that name on a commit: the App's own, unless another bot is named. */
  check(ref: string, name: string, from: Account = this.world.bot): CheckRun | undefined {
    return this.checkRunsBySha.get(this.head(ref))?.findLast((run) => run.name === name && run.author === from);
  }
}

export class Comment extends Post<Repo> {
  constructor(
    readonly thread: Thread,
    author: Account,
    body: string,
  ) {
    super(thread.repo, author, body);
    this.skewStamp();
  }

  get htmlUrl(): string {
    return `${this.thread.htmlUrl}#issuecomment-${this.id}`;
  }
}

/** A comment on a line of the diff. */
export class ReviewComment extends Post<Repo> {
  readonly thread: Pull;
  readonly review: Review;
  readonly commitId: string;
  readonly path: string;
  readonly line: number;
  readonly replyTo: ReviewComment | undefined;

  constructor(review: Review, body: string, place: Pick<ReviewComment, "path" | "line" | "replyTo">) {
    super(review.pull.repo, review.author, body);
    this.thread = review.pull;
    this.review = review;
    this.commitId = review.commitId;
    this.path = place.path;
    this.line = place.line;
    this.replyTo = place.replyTo;
    this.skewStamp();
  }

  get htmlUrl(): string {
    return `${this.thread.htmlUrl}#discussion_r${this.id}`;
  }
}

/** An issue, or the conversation of a pull request. */
export class Thread extends Post<Repo> {
  readonly number: number;
  readonly comments: Comment[] = [];
  readonly events: IssueEvent[] = [];
  readonly labelRecords = new Set<Label>();
  title: string;
  state: "open" | "closed" = "open";
  stateReason: CloseReason | "reopened" | null = null;
  closedAt: Stamp | null = null;
  closedBy: Account | null = null;
  /** Set it to refuse the App's comments and reactions. */
  locked = false;
  /** Set it to refuse all comments, as if the thread had reached GitHub's limit. */
  full = false;
  /** Gone from this repository, by deletion or by transfer. */
  deleted = false;
  movedTo: Thread | undefined;

  constructor(repo: Repo, author: Account, title: string, body: string) {
    super(repo, author, body);
    this.title = title;
    this.number = repo.threads.push(this);
  }

  get labels(): string[] {
    return [...this.labelRecords].map(({ name }) => name);
  }

  get htmlUrl(): string {
    return `${this.repo.htmlUrl}/${this instanceof Pull ? "pull" : "issues"}/${this.number}`;
  }
}

export class Pull extends Thread {
  readonly head: string;
  readonly headRepo: Repo;
  readonly reviews: Review[] = [];
  readonly reviewComments: ReviewComment[] = [];
  /** The pushes that moved its head, oldest first. */
  readonly pushes: { id: number; before: string }[] = [];
  base: string;
  headSha: string;
  /** As on GitHub, this lags behind the base branch until the pull request itself changes. */
  baseSha: string;
  draft: boolean;
  merge: { sha: string; by: Account; at: Stamp } | undefined;

  constructor(repo: Repo, author: Account, fields: Required<PullFields>, headRepo: Repo) {
    super(repo, author, fields.title, fields.body);
    this.head = fields.head;
    this.base = fields.base;
    this.draft = fields.draft;
    this.headRepo = headRepo;
    this.headSha = headRepo.head(this.head);
    this.baseSha = repo.head(this.base);
  }

  /** The head that GitHub shows, which can trail the branch. */
  get shownSha(): string {
    const { lag } = this.repo.world;
    const late = lag.recent("headsMs", this.pushes).find(({ id }) => lag.holdsBack(id));
    return late && this.state === "open" ? late.before : this.headSha;
  }

  get merged(): boolean {
    return this.merge !== undefined;
  }

  /** The run of that name that counts on the present head: the App's own, unless another bot is named. */
  check(name: string, from?: Account): CheckRun | undefined {
    return this.repo.check(this.headSha, name, from);
  }
}

export interface Review extends ReviewState {
  pull: Pull;
}

export interface CheckRun extends CheckRunState {
  repo: Repo;
}

export interface Installation extends InstallationState {
  readonly world: Site;
  readonly repos: Set<Repo>;
}

export interface IssueEvent {
  id: number;
  thread: Thread;
  event: string;
  actor: Account;
  createdAt: Stamp;
  /** The fields that only this kind of event has, under GitHub's names. */
  details: object;
}

export interface MergeGroup {
  pull: Pull;
  /** The pull request's head when it joined the queue. */
  pullSha: string;
  headSha: string;
  headRef: string;
  baseSha: string;
  baseBranch: string;
}
