import type { Account, CheckRun, CloseReason, IssueEvent, Label, Reaction, Review, Stamp } from "./model.ts";
import type { Repo } from "./repo.ts";

/** What issues, pull requests and comments have in common. */
export abstract class Post {
  readonly id: number;
  readonly repo: Repo;
  readonly author: Account;
  readonly createdAt: Stamp;
  readonly reactionRecords: Reaction[] = [];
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
    this.updatedAt = this.repo.world.stamp();
  }
}

export class Comment extends Post {
  readonly thread: Thread;

  constructor(thread: Thread, author: Account, body: string) {
    super(thread.repo, author, body);
    this.thread = thread;
  }

  get htmlUrl(): string {
    return `${this.thread.htmlUrl}#issuecomment-${this.id}`;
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
  deleted = false;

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
  head: string;
  base?: string;
  title?: string;
  body?: string;
  draft?: boolean;
}

export class Pull extends Thread {
  readonly head: string;
  readonly reviews: Review[] = [];
  base: string;
  headSha: string;
  /** As on GitHub, this lags behind the base branch until the pull request itself changes. */
  baseSha: string;
  draft: boolean;
  merge: { sha: string; by: Account; at: Stamp } | undefined;

  constructor(repo: Repo, author: Account, fields: Required<PullFields>) {
    super(repo, author, fields.title, fields.body);
    this.head = fields.head;
    this.base = fields.base;
    this.draft = fields.draft;
    this.headSha = repo.head(this.head);
    this.baseSha = repo.head(this.base);
  }

  get merged(): boolean {
    return this.merge !== undefined;
  }

  /** The run of that name that counts on the present head: the App's own, unless another bot is named. */
  check(name: string, from?: Account): CheckRun | undefined {
    return this.repo.check(this.headSha, name, from);
  }
}
