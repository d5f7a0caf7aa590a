import type { GitRepo } from "./git-repo.ts";
import { type Account, type Reaction, type Revision, type Stamp, toStamp } from "./values.ts";
/** What issues, pull requests and comments have in common. */
export abstract class Post<Home extends GitRepo = GitRepo> {
  readonly id: number;
  readonly createdAt: Stamp;
  readonly reactionRecords: Reaction[] = [];
  readonly edits: Revision[] = [];
  updatedAt: Stamp;

  constructor(
    readonly repo: Home,
    readonly author: Account,
    public body: string,
  ) {
    this.id = repo.world.nextId();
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
export function revise(post: Pick<Post, "body" | "edits">, editor: Account, body: string, at: Stamp): { from: string } {
  const from = post.body;
  post.edits.push({ editor, at, from });
  post.body = body;
  return { from };
}
