import { z } from "zod";
import type { PullSnapshot } from "../protocol/pull.ts";
import { sameName } from "../protocol/roster.ts";
import type { Instant } from "../protocol/values.ts";
import type { Bookmarks } from "./bookmarks.ts";
import type { RepoClient } from "./client.ts";
import { unlessEmpty } from "./git.ts";
import { type History, type Known, readThread, unseenIn, unseenReviews } from "./history.ts";
import { type CommentData, commentSchema, issueEventSchema, issueSchema } from "./payloads.ts";
import { snapshotsOf } from "./pulls.ts";
import { keyOf, type News } from "./signals.ts";
import { ifPresent } from "./trouble.ts";

export interface Activity {
  news: News[];
  /** The pull requests that changed, each with when it last did. */
  pulls: { number: number; updatedAt: Instant }[];
  /** How much was listed, and the latest stamp in it. */
  size: number;
  latest: Instant;
}

function extentOf(items: { updated_at: string }[]): Pick<Activity, "size" | "latest"> {
  return { size: items.length, latest: Math.max(0, ...items.map(({ updated_at }) => Date.parse(updated_at))) };
}

function isDeletion({ body }: News): boolean {
  return body.kind === "issue-news" && body.news === "deleted";
}

/** One sweep's reads of a repository. An answer that is as it was at the last sweep is not gone through again. */
export class ActivityReader {
  constructor(
    private readonly client: RepoClient,
    private readonly bookmarks: Bookmarks,
    private readonly known: Known,
    /** Acts stamped before this are dropped, so with another floor the same answers must be read again. */
    private readonly floor: Instant,
  ) {}

  async tip(): Promise<string | undefined> {
    const ref = `heads/${this.client.address.defaultBranch}`;
    const reading = this.bookmarks.read(
      "tip",
      (rest, condition) => rest.git.getRef({ ...this.client.where, ...condition, ref }),
      ({ data }) => data.object.sha,
    );
    return (await unlessEmpty(reading))?.gist;
  }

  async openPulls(): Promise<PullSnapshot[]> {
    const { gists } = await this.bookmarks.list(
      "pulls",
      (rest, page) => rest.pulls.list({ ...this.client.where, ...page, state: "open" }),
      (pulls) => snapshotsOf(this.client, pulls),
    );
    return gists.flat();
  }

  async reviews(pull_number: number): Promise<News[]> {
    const reading = this.bookmarks.list(
      `reviews ${pull_number} ${this.floor}`,
      (rest, page) => rest.pulls.listReviews({ ...this.client.where, ...page, pull_number }),
      () => null,
    );
    const listed = await ifPresent(reading);
    if (!listed) this.bookmarks.forget(`reviews ${pull_number}`);
    return unseenReviews(this.client, pull_number, listed?.fresh ?? [], this.known);
  }

  /** All that has happened since a time. Newest first, so that nothing slips between two pages. */
  async since(from: Instant): Promise<Activity> {
    const { client, bookmarks } = this;
    const span = `${from} ${this.floor}`;
    const since = new Date(from).toISOString().replace(/\.\d+Z$/, "Z");
    const recent = { ...client.where, since, sort: "updated", direction: "desc" } as const;
    const isRecent = ({ created_at }: { created_at: string }): boolean => Date.parse(created_at) >= from;
    const [comments, events, issues] = await Promise.all([
      bookmarks.list(
        `comments ${span}`,
        (rest, page) => rest.issues.listCommentsForRepo({ ...recent, ...page }),
        extentOf,
      ),
      bookmarks.list(
        `events ${span}`,
        (rest, page) => rest.issues.listEventsForRepo({ ...client.where, ...page }),
        (page) => ({ size: page.filter(isRecent).length, latest: 0 }),
        (page) => !page.every(isRecent),
      ),
      bookmarks.list(
        `issues ${span}`,
        (rest, page) => rest.issues.listForRepo({ ...recent, ...page, state: "all" }),
        (page) => ({
          ...extentOf(page),
          pulls: page
            .filter((issue) => issue.pull_request)
            .map(({ number, updated_at }) => ({ number, updatedAt: Date.parse(updated_at) })),
        }),
      ),
    ]);
    const extents = [...comments.gists, ...events.gists, ...issues.gists];
    return {
      news: await this.#newsIn(issues.fresh, comments.fresh, events.fresh.filter(isRecent)),
      pulls: issues.gists.flatMap(({ pulls }) => pulls),
      size: extents.reduce((sum, { size }) => sum + size, 0),
      latest: Math.max(from, ...extents.map(({ latest }) => latest)),
    };
  }

  async #newsIn(listedIssues: unknown[], listedComments: unknown[], listedEvents: unknown[]): Promise<News[]> {
    const { client, known } = this;
    const events = z.array(issueEventSchema).parse(listedEvents);
    const histories = new Map<number, History>();
    for (const issue of [...events.flatMap((event) => event.issue ?? []), ...z.array(issueSchema).parse(listedIssues)])
      histories.set(issue.number, { issue, comments: [], events: [] });
    for (const event of events) histories.get(event.issue?.number ?? 0)?.events.push(event);
    await this.#addComments(histories, z.array(commentSchema).parse(listedComments));
    const found: News[] = [];
    for (const item of await unseenIn(client, [...histories.values()], known)) {
      const { body } = item;
      // The comment or event that explains an issue's stamp may be on a page that has not changed.
      const seemsEdited = body.kind === "issue" && body.edited && body.text !== "" && item.at >= this.floor;
      const whole = seemsEdited ? await readThread(client, body.number, known) : [item];
      // An issue that was listed a moment ago and is missing now may only be slow to show.
      if (seemsEdited && whole.some(isDeletion)) this.bookmarks.forget("issues", "events", "comments");
      else found.push(...whole);
    }
    return found;
  }

  /** A comment's issue may be missing from the list of issues, which can lag, or be on a page that has not changed. */
  async #addComments(histories: Map<number, History>, comments: CommentData[]): Promise<void> {
    const { client } = this;
    const numberOf = ({ issue_url }: CommentData): number => Number(issue_url?.split("/").at(-1));
    const key = ({ id }: CommentData): string => keyOf("comment", client.address.id, id);
    const bot = await client.github.botLogin();
    const strays = comments.filter((each) => !histories.has(numberOf(each)) && !sameName(each.user.login, bot));
    const seen = await this.known(strays.map(key));
    for (const issue_number of new Set(strays.filter((each) => !seen.has(key(each))).map(numberOf))) {
      const issue = await ifPresent(client.read((rest, where) => rest.issues.get({ ...where, issue_number })));
      if (issue) histories.set(issue_number, { issue: issueSchema.parse(issue), comments: [], events: [] });
      else this.bookmarks.forget("comments");
    }
    for (const comment of comments) histories.get(numberOf(comment))?.comments.push(comment);
  }
}
