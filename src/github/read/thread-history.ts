import { sameName } from "../../protocol/identity/roster.ts";
import type { Instant } from "../../protocol/model/values.ts";
import { mayHoldRequest } from "../../syntax/prefilter.ts";
import type { RepoClient } from "../client/client.ts";
import { patienceMs } from "../client/lag-tolerance.ts";
import {
  commentItem,
  eventItem,
  type Incoming,
  isDiscussion,
  issueItem,
  keyOf,
  type Place,
  placeOf,
  toIncoming,
} from "../webhooks/inbox-payloads.ts";
import {
  type CommentData,
  commentSchema,
  type IssueData,
  type IssueEventData,
  issueEventSchema,
  readable,
} from "../webhooks/schemas.ts";
import { readIssue } from "./issues.ts";
import type { Seen } from "./seen.ts";
import { type Listed, unseenTexts } from "./unseen-edits.ts";

export interface History {
  issue: IssueData;
  comments: CommentData[];
  events: IssueEventData[];
}

// Labels given at creation move an issue's stamp a little.
const creationSlackMs = 2000;
const miscountMs = 30_000;

/** Whatever moves an issue's stamp hides an edit made before it, so a later comment or label explains nothing. */
function seemsUnedited({ issue, events }: History): boolean {
  const { created_at: createdAt, updated_at: updatedAt } = issue;
  const wasLabelled = events.some(({ event, created_at }) => event === "labeled" && created_at === updatedAt);
  return updatedAt <= createdAt || (updatedAt - createdAt <= creationSlackMs && wasLabelled && issue.comments === 0);
}

function listedBody(repo: number, history: History, place: Place, seen: Seen): Listed {
  const { issue } = history;
  const { number: id, node_id: node, body: text, user: author, created_at: createdAt, updated_at: updatedAt } = issue;
  const isPlain = seemsUnedited(history);
  return {
    ...{ kind: "issue", repo, id, node, text, author, place, createdAt, updatedAt, seemsUnedited: isPlain },
    // Stamps can't show an edit made in the second of the opening, and a dispatch is rare enough to ask about.
    isWorthAsking: mayHoldRequest(text) || (!isPlain && (isDiscussion(issue) || seen.isAgent(author))),
    first: async (body, edited = false) => [await issueItem(repo, { ...issue, body }, { edited })],
  };
}

function listedComment(repo: number, issue: IssueData, comment: CommentData, place: Place, seen: Seen): Listed {
  const { id, node_id: node, body: text, user: author, created_at: createdAt, updated_at: updatedAt } = comment;
  const isPlain = updatedAt <= createdAt;
  return {
    ...{ kind: "comment", repo, id, node, text, author, place, createdAt, updatedAt, seemsUnedited: isPlain },
    // Stamps can't show an edit made in the comment's own second. And an agent's command may have been edited out.
    isWorthAsking: mayHoldRequest(text) || (!isPlain && (isDiscussion(issue) || seen.isAgent(author))),
    first: async (body, edited = false) => [await commentItem(repo, issue, { ...comment, body }, { edited })],
  };
}

export async function unseenIn(client: RepoClient, histories: History[], seen: Seen): Promise<Incoming[]> {
  const repo = client.address.id;
  const bot = await client.github.botLogin();
  const texts: Listed[] = [];
  const happened: { key: string; issue: IssueData; event: IssueEventData }[] = [];
  for (const history of histories) {
    const { issue, comments, events } = history;
    const place = await placeOf(issue);
    if (!issue.pull_request && !sameName(issue.user.login, bot)) texts.push(listedBody(repo, history, place, seen));
    for (const comment of comments.filter(({ user }) => !sameName(user.login, bot)).sort((a, b) => a.id - b.id))
      texts.push(listedComment(repo, issue, comment, place, seen));
    for (const event of events.filter(({ actor }) => !sameName(actor.login, bot)).sort((a, b) => a.id - b.id))
      happened.push({ key: keyOf("event", repo, event.id), issue, event });
  }
  const found = await unseenTexts(client, texts, seen);
  const known = await seen.acts(happened.map(({ key }) => key));
  for (const { key, issue, event } of happened) {
    const item = known.has(key) ? undefined : await eventItem(repo, issue, event);
    if (item) found.push(item);
  }
  return found;
}

interface ThreadUpdates {
  incoming: Incoming[];
  /** The stamp of the last event that is not the bot's own. */
  lastEventAt: Instant;
}

/**
 * Waits while a list lacks comments that its issue counts. On a busy thread each read lacks different ones, so the
 * wait begins anew with each. A count that never agrees with the list is believed to be wrong in the end.
 */
function awaitWholeList({ github, address }: RepoClient, number: number, listed: number, counted: number): void {
  const isShort = `${address.name}#${number} counts more comments than it lists`;
  if (listed >= counted) github.tolerance.drop(isShort);
  else if (!github.tolerance.hasLasted(isShort, miscountMs))
    github.tolerance.waitOut(`${isShort}, ${counted} in all`, patienceMs.absence);
}

/** The comments and events of one issue or pull request that the inbox lacks. */
export async function readThread(client: RepoClient, issue_number: number, seen: Seen): Promise<ThreadUpdates> {
  const { github, address } = client;
  const listComments = (): Promise<unknown[]> =>
    client.list((rest, page) => rest.issues.listComments({ ...page, issue_number }));
  const lists = Promise.all([
    listComments(),
    client.list((rest, page) => rest.issues.listEvents({ ...page, issue_number })),
  ]);
  // They fail along with an issue that is gone.
  lists.catch(() => {});
  const issue = await readIssue(client, issue_number);
  if (!issue) {
    const said = { number: issue_number, isPull: false, title: "", sender: { id: 0, login: "ghost" } };
    const key = `deleted:${address.id}:${issue_number}`;
    const gone = toIncoming(address.id, github.now(), { kind: "issue-news", ...said, news: "deleted" }, key);
    return { incoming: [gone], lastEventAt: gone.at };
  }
  const [firstListed, listedEvents] = await lists;
  // A comment may have come between the two reads.
  const listedComments = firstListed.length < issue.comments ? await listComments() : firstListed;
  awaitWholeList(client, issue_number, listedComments.length, issue.comments);
  const comments = readable(commentSchema, listedComments, seen.skipped);
  const events = readable(issueEventSchema, listedEvents, seen.skipped);
  const bot = await github.botLogin();
  const lastEventAt = events.findLast(({ actor }) => !sameName(actor.login, bot))?.created_at ?? 0;
  return { incoming: await unseenIn(client, [{ issue, comments, events }], seen), lastEventAt };
}
