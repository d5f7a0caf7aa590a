import { sameName } from "../../protocol/identity/roster.ts";
import type { PullSnapshot } from "../../protocol/model/pull.ts";
import type { Instant } from "../../protocol/model/values.ts";
import { perPage, type RepoClient } from "../client/client.ts";
import { ifPresent, unlessStatus } from "../client/errors.ts";
import { branchDigest, type Incoming, keyOf } from "../webhooks/inbox-payloads.ts";
import {
  type CommentData,
  commentSchema,
  type IssueData,
  type IssueEventData,
  issueEventSchema,
  issueSchema,
  readable,
} from "../webhooks/schemas.ts";
import type { EtagCursors, PagedRead } from "./etag-cursors.ts";
import { unlessEmpty } from "./git.ts";
import { isElsewhere, seemsElsewhere } from "./issues.ts";
import { shownIn } from "./pulls.ts";
import { listReviews, unseenReviews } from "./reviews.ts";
import type { Seen } from "./seen.ts";
import { type History, unseenIn } from "./thread-history.ts";

export interface Activity {
  incoming: Incoming[];
  /** The pull requests that changed, each with when it last did. */
  pulls: { number: number; updatedAt: Instant }[];
  /** The issues that it lists. */
  issues: number[];
  /** How much was listed, and the latest stamp in it. */
  size: number;
  latest: Instant;
}

function extentOf(items: { updated_at: string }[]): Pick<Activity, "size" | "latest"> {
  return { size: items.length, latest: Math.max(0, ...items.map(({ updated_at }) => Date.parse(updated_at) || 0)) };
}

/** One sweep's reads of a repository. An answer that is as it was at the last sweep is not gone through again. */
export class ActivityReader {
  constructor(
    private readonly client: RepoClient,
    private readonly cursors: EtagCursors,
    /** With another `ignoreBefore`, the same answers must be read again. */
    private readonly seen: Seen,
  ) {}

  /** Of the default branch, unless another is named. */
  async tip(branch?: string): Promise<string | undefined> {
    const ref = `heads/${branch ?? this.client.address.defaultBranch}`;
    const reading = this.cursors.read(
      branch === undefined ? "tip" : `tip ${branchDigest(branch)}`,
      (rest, condition) => rest.git.getRef({ ...this.client.where, ...condition, ref }),
      ({ data }) => data.object.sha,
    );
    return (await unlessEmpty(reading))?.summary;
  }

  async openPulls(): Promise<PullSnapshot[]> {
    const { summaries } = await this.cursors.list(
      "pulls",
      (rest, page) => rest.pulls.list({ ...this.client.where, ...page, state: "open" }),
      // A summary may hold no user's text.
      async (pulls) =>
        (await shownIn(this.client, pulls, this.seen.skipped)).map(({ snapshot }) => ({
          ...snapshot,
          headRef: undefined,
        })),
    );
    return summaries.flat();
  }

  /** A pull request's reviews and the comments on its diff. `missed` is told if GitHub denies having them. */
  async reviews(pull_number: number, missed: () => void): Promise<Incoming[]> {
    const { client, cursors, seen } = this;
    const changed = async (list: string, request: PagedRead<unknown>): Promise<unknown[]> => {
      const listing = cursors.list(`${list} ${pull_number} ${seen.ignoreBefore}`, request, () => null);
      const listed = await unlessStatus(listing, 403, 404, 410);
      if (!listed) {
        cursors.forget(`${list} ${pull_number}`);
        missed();
      }
      return listed?.fresh ?? [];
    };
    const [reviews, comments] = await Promise.all([
      changed("reviews", (rest, page) => rest.pulls.listReviews({ ...client.where, ...page, pull_number })),
      changed("diff", (rest, page) => rest.pulls.listReviewComments({ ...client.where, ...page, pull_number })),
    ]);
    // A comment counts from when its review was submitted, and that may be on a page that has not changed.
    const isAtHand = comments.length === 0 || (reviews.length > 0 && reviews.length < perPage);
    return unseenReviews(
      client,
      pull_number,
      { reviews: isAtHand ? reviews : await listReviews(client, pull_number), comments },
      seen,
    );
  }

  /** Whether a commit's check runs or statuses differ from what the last sweep saw. */
  async checksChanged(ref: string): Promise<boolean> {
    const { client, cursors } = this;
    // The gate also counts runs that GitHub's `latest` leaves out, so a change to one of those must show here.
    const runs: PagedRead<unknown> = async (rest, page) => {
      const { data, headers } = await rest.checks.listForRef({ ...client.where, ...page, ref, filter: "all" });
      return { data: data.check_runs, headers };
    };
    const statuses: PagedRead<unknown> = (rest, page) =>
      rest.repos.listCommitStatusesForRef({ ...client.where, ...page, ref });
    const listings = Object.entries({ runs, statuses }).map(([name, list]) =>
      cursors.list(`${name} ${ref}`, list, () => null),
    );
    const lists = await Promise.all(listings.map((listing) => unlessStatus(listing, 403, 404, 422)));
    return lists.some((list) => list !== undefined && list.fresh.length > 0);
  }

  /** Keeps the place in what this sweep leaves unread: the reviews of these pull requests, and these issues. */
  leaveOut(pulls: number[], issues?: number[]): void {
    const ofIssues = issues ? ["open tasks", ...issues.map((number) => `issue ${number}`)] : [];
    this.cursors.keep(new Set([...pulls.flatMap((number) => [`reviews ${number}`, `diff ${number}`]), ...ofIssues]));
  }

  /** The open issues that have the label `task`, none of which can be gone. */
  async labelledTasks(): Promise<number[]> {
    const open = { ...this.client.where, state: "open", labels: "task", sort: "created", direction: "asc" } as const;
    const { summaries } = await this.cursors.list(
      "open tasks",
      (rest, page) => rest.issues.listForRepo({ ...open, ...page }),
      (issues) => issues.map(({ number }) => number),
    );
    return summaries.flat();
  }

  /** No list tells of an issue that was deleted or transferred: it just drops out of them. */
  async mayBeGone(issue_number: number): Promise<boolean> {
    const { client } = this;
    const reading = this.cursors.read(
      `issue ${issue_number}`,
      (rest, condition) => rest.issues.get({ ...client.where, ...condition, issue_number }),
      ({ data }) => data.number !== issue_number || seemsElsewhere(client, data),
    );
    return (await ifPresent(reading))?.summary ?? true;
  }

  /** All that has happened since a time. Newest first, so that nothing slips between two pages. */
  async since(from: Instant): Promise<Activity> {
    const { client, cursors } = this;
    const span = `${from} ${this.seen.ignoreBefore}`;
    const since = new Date(from).toISOString().replace(/\.\d+Z$/, "Z");
    const recent = { ...client.where, since, sort: "updated", direction: "desc" } as const;
    const isRecent = ({ created_at }: { created_at: string }): boolean => !(Date.parse(created_at) < from);
    const [comments, events, issues] = await Promise.all([
      cursors.list(
        `comments ${span}`,
        (rest, page) => rest.issues.listCommentsForRepo({ ...recent, ...page }),
        extentOf,
      ),
      cursors.list(
        `events ${span}`,
        (rest, page) => rest.issues.listEventsForRepo({ ...client.where, ...page }),
        (page) => ({ size: page.filter(isRecent).length, latest: 0 }),
        (page) => !page.every(isRecent),
      ),
      cursors.list(
        `issues ${span}`,
        (rest, page) => rest.issues.listForRepo({ ...recent, ...page, state: "all" }),
        (page) => ({
          ...extentOf(page),
          numbers: page.map(({ number }) => number),
          pulls: page
            .filter((issue) => issue.pull_request)
            .map(({ number, updated_at }) => ({ number, updatedAt: Date.parse(updated_at) })),
        }),
      ),
    ]);
    const extents = [...comments.summaries, ...events.summaries, ...issues.summaries];
    return {
      incoming: await this.#incomingIn(issues.fresh, comments.fresh, events.fresh.filter(isRecent)),
      pulls: issues.summaries.flatMap(({ pulls }) => pulls),
      issues: issues.summaries.flatMap(({ numbers }) => numbers),
      size: extents.reduce((sum, { size }) => sum + size, 0),
      latest: Math.max(from, ...extents.map(({ latest }) => latest)),
    };
  }

  async #incomingIn(listedIssues: unknown[], listedComments: unknown[], listedEvents: unknown[]): Promise<Incoming[]> {
    const { client, seen } = this;
    const events: (IssueEventData & { issue: IssueData })[] = [];
    for (const event of readable(issueEventSchema, listedEvents, seen.skipped))
      if (event.issue && !(await isElsewhere(client, event.issue))) events.push({ ...event, issue: event.issue });
    const histories = new Map<number, History>();
    for (const issue of [...events.map((event) => event.issue), ...readable(issueSchema, listedIssues, seen.skipped)])
      histories.set(issue.number, { issue, comments: [], events: [] });
    for (const event of events) histories.get(event.issue.number)?.events.push(event);
    await this.#addComments(histories, readable(commentSchema, listedComments, seen.skipped));
    return unseenIn(client, [...histories.values()], seen);
  }

  /** A comment's issue may be missing from the list of issues, which can lag, or be on a page that has not changed. */
  async #addComments(histories: Map<number, History>, comments: CommentData[]): Promise<void> {
    const { client, seen } = this;
    const numberOf = ({ issue_url }: CommentData): number => Number(issue_url.split("/").at(-1));
    const key = ({ id }: CommentData): string => keyOf("comment", client.address.id, id);
    const bot = await client.github.botLogin();
    const strays = comments.filter((each) => !histories.has(numberOf(each)) && !sameName(each.user.login, bot));
    const [known, notes] = await Promise.all([seen.acts(strays.map(key)), seen.texts(strays.map(key))]);
    const isNews = (each: CommentData): boolean =>
      !known.has(key(each)) || each.updated_at > Math.max(each.created_at, notes.get(key(each))?.at ?? 0);
    for (const issue_number of new Set(strays.filter(isNews).map(numberOf))) {
      const found = await ifPresent(client.read((rest, where) => rest.issues.get({ ...where, issue_number })));
      const [issue] = readable(issueSchema, found ? [found] : [], seen.skipped);
      if (!issue) this.cursors.forget("comments");
      else if (!(await isElsewhere(client, issue))) histories.set(issue_number, { issue, comments: [], events: [] });
    }
    for (const comment of comments) histories.get(numberOf(comment))?.comments.push(comment);
  }
}
