import type { Account, CheckRun, CloseReason, IssueEvent, Label, Reaction, Review, Revision, Stamp } from "./model.ts";
import { toStamp } from "./model.ts";
import type { Repo } from "./repo.ts";

/** What issues, pull requests and comments have in common. */
export abstract class Post {
  readonly id: number;
  readonly repo: Repo;
  readonly author: Account;
  readonly createdAt: Stamp;
  readonly reactionRecords: Reaction[] = [];
  readonly edits: Revision[] = [];
  updatedAt: Stamp;
  body: string;

  constructor(repo: Repo, author: Account, body: string) {
    this.id = repo.world.nextId();
    this.repo = repo;
    this.author = author;
    this.body = body;
    this.createdAt = repo.world.stamp();
    this.updatedAt = this.createdAt;
  }

  get reactions(): string[] {
    return this.reactionRecords.map(({ content }) => content);
  }

  touch(): void {
    const now = this.repo.world.stamp();
    if (now > this.updatedAt) this.updatedAt = now;
  }

  protected skewStamp(): void {
    if (this.repo.world.lag.skewsStamp(this.id)) this.updatedAt = toStamp(Date.parse(this.createdAt) + 1000);
  }
}

/** Replaces a text and keeps the old one in its history. Returns the change as webhooks give it. */
export function revise(post: Post | Review, editor: Account, body: string, at: Stamp): { from: string } {
  const from = post.body;
  post.edits.push({ editor, at, from });
  post.body = body;
  return { from };
}

export class Comment extends Post {
  readonly thread: Thread;

  constructor(thread: Thread, author: Account, body: string) {
    super(thread.repo, author, body);
    this.thread = thread;
    this.skewStamp();
  }

  get htmlUrl(): string {
    return `${this.thread.htmlUrl}#issuecomment-${this.id}`;
  }
}

/** A comment on a line of the diff. */
export class ReviewComment extends Post {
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
export class Thread extends Post {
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

export interface PullFields {
  /** A branch, or `login:branch` for one in that account's fork. */
  head: string;
  base?: string;
  title?: string;
  body?: string;
  draft?: boolean;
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
