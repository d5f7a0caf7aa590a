import { z } from "zod";
import { sameName } from "../protocol/roster.ts";
import type { RepoClient } from "./client.ts";
import {
  type CommentData,
  commentSchema,
  type IssueData,
  type IssueEventData,
  issueEventSchema,
  issueSchema,
  reviewSchema,
} from "./payloads.ts";
import { commentNews, eventNews, issueNews, keyOf, type News, news, reviewNews } from "./signals.ts";
import { hasStatus, ifPresent } from "./trouble.ts";

/** Tells which of these acts the inbox already has, so that they need not be read into news again. */
export type Known = (keys: string[]) => Promise<Set<string | null>>;

export interface History {
  issue: IssueData;
  comments: CommentData[];
  events: IssueEventData[];
}

// Labels given at creation move an issue's stamp a little.
const creationSlackMs = 2000;

/** REST does not say whether an issue's body was edited, so any change that nothing else explains is taken for an edit. */
function mayBeEdited({ issue, comments, events }: History): boolean {
  const explained = [
    issue.created_at,
    ...comments.map((each) => each.updated_at),
    ...events.map((each) => each.created_at),
  ];
  return !explained.some((at) => Math.abs(issue.updated_at - at) <= creationSlackMs);
}

export async function unseenIn(client: RepoClient, histories: History[], known: Known): Promise<News[]> {
  const repo = client.address.id;
  const bot = await client.github.botLogin();
  const candidates: { key: string; read: () => Promise<News | undefined> }[] = [];
  for (const history of histories) {
    const { issue, comments, events } = history;
    if (!issue.pull_request && !sameName(issue.user.login, bot)) {
      candidates.push({
        key: keyOf("issue", repo, issue.number),
        read: () => issueNews(repo, issue, { edited: mayBeEdited(history) }),
      });
    }
    for (const comment of comments.filter(({ user }) => !sameName(user.login, bot)).toSorted((a, b) => a.id - b.id)) {
      candidates.push({
        key: keyOf("comment", repo, comment.id),
        read: () => commentNews(repo, issue, comment, { edited: comment.updated_at !== comment.created_at }),
      });
    }
    for (const event of events.filter(({ actor }) => !sameName(actor.login, bot)).toSorted((a, b) => a.id - b.id)) {
      candidates.push({ key: keyOf("event", repo, event.id), read: () => eventNews(repo, issue, event) });
    }
  }
  const seen = await known(candidates.map(({ key }) => key));
  const found: News[] = [];
  for (const { key, read } of candidates) found.push(...[seen.has(key) ? [] : ((await read()) ?? [])].flat());
  return found;
}

export async function unseenReviews(
  client: RepoClient,
  pull: number,
  listed: unknown[],
  known: Known,
): Promise<News[]> {
  const repo = client.address.id;
  const reviews = z.array(reviewSchema).parse(listed);
  const lastKey = ({ id, state }: (typeof reviews)[number]): string =>
    keyOf(state === "dismissed" ? "dismissal" : "review", repo, id);
  const seen = await known(reviews.map(lastKey));
  const unseen = reviews.filter((review) => !seen.has(lastKey(review)));
  return (await Promise.all(unseen.map((review) => reviewNews(repo, pull, review)))).flat();
}

export async function readReviews(client: RepoClient, pull_number: number, known: Known): Promise<News[]> {
  const listed = await ifPresent(client.list((rest, page) => rest.pulls.listReviews({ ...page, pull_number })));
  return unseenReviews(client, pull_number, listed ?? [], known);
}

/** The comments and events of one issue or pull request that the inbox lacks. */
export async function readThread(client: RepoClient, issue_number: number, known: Known): Promise<News[]> {
  const { id: repo, name } = client.address;
  const place = { number: issue_number, isPull: false, title: "" };
  const gone = news(
    repo,
    client.github.now(),
    { kind: "issue-news", ...place, sender: { id: 0, login: "ghost" }, news: "deleted" },
    `deleted:${repo}:${issue_number}`,
  );
  try {
    const [issue, comments, events] = await Promise.all([
      client.read((rest, where) => rest.issues.get({ ...where, issue_number })),
      client.list((rest, page) => rest.issues.listComments({ ...page, issue_number })),
      client.list((rest, page) => rest.issues.listEvents({ ...page, issue_number })),
    ]);
    // GitHub follows a transferred issue to its new repository.
    if (issue.number !== issue_number && !issue.repository_url.endsWith(name)) return [gone];
    const history = {
      issue: issueSchema.parse(issue),
      comments: z.array(commentSchema).parse(comments),
      events: z.array(issueEventSchema).parse(events),
    };
    return await unseenIn(client, [history], known);
  } catch (error) {
    // A 404 is also what a lost installation gives, and then nothing may be taken as read.
    const isReachable = async (): Promise<boolean> =>
      Boolean(await ifPresent(client.read((rest, where) => rest.repos.get(where))));
    if (hasStatus(error, 410) || (hasStatus(error, 404) && (await isReachable()))) return [gone];
    throw error;
  }
}
