import { sameName } from "../../protocol/identity/roster.ts";
import { mayHoldRequest } from "../../syntax/prefilter.ts";
import type { RepoClient } from "../client/client.ts";
import { unlessStatus } from "../client/errors.ts";
import { diffItem, type Incoming, keyOf, placeOfPull, reviewItems } from "../webhooks/inbox-payloads.ts";
import {
  type CommentData,
  commentSchema,
  issueEventSchema,
  type ReviewData,
  readable,
  reviewSchema,
} from "../webhooks/schemas.ts";
import type { Seen } from "./seen.ts";
import { type Listed, unseenTexts } from "./unseen-edits.ts";

function listedReview(repo: number, pull: number, review: ReviewData, seen: Seen): Listed {
  const { id, node_id: node, body: text, user: author, state } = review;
  const at = review.submitted_at ?? 0;
  const mayHaveHeldOne = state === "commented" && text !== "" && seen.isAgent(author);
  return {
    ...{ kind: "review", repo, id, node, text, author, place: placeOfPull(pull), createdAt: at, updatedAt: at },
    // A review has no stamp that an edit would move.
    seemsUnedited: !mayHoldRequest(text),
    isWorthAsking: mayHoldRequest(text) || mayHaveHeldOne,
    first: (body, edited) => reviewItems(repo, pull, { ...review, body }, undefined, edited),
  };
}

function listedOnDiff(
  repo: number,
  pull: number,
  comment: CommentData,
  review: ReviewData | undefined,
  seen: Seen,
): Listed {
  const { id, node_id: node, body: text, user: author, updated_at: updatedAt } = comment;
  const createdAt = Math.max(comment.created_at, review?.submitted_at ?? 0);
  const seemsUnedited = updatedAt <= createdAt;
  return {
    ...{ kind: "diff", repo, id, node, text, author, place: placeOfPull(pull), createdAt, updatedAt, seemsUnedited },
    isWorthAsking: mayHoldRequest(text) || (!seemsUnedited && seen.isAgent(author)),
    first: async (body, edited = false) => [
      await diffItem(repo, pull, { ...comment, body, created_at: createdAt }, { edited }),
    ],
  };
}

/** What the inbox lacks of a pull request's reviews and the comments on its diff. It needs the reviews of those comments. */
export async function unseenReviews(
  client: RepoClient,
  pull: number,
  listed: { reviews: unknown[]; comments: unknown[] },
  seen: Seen,
): Promise<Incoming[]> {
  const [repo, bot] = [client.address.id, await client.github.botLogin()];
  const reviews = readable(reviewSchema, listed.reviews, seen.skipped);
  const byId = new Map(reviews.map((review) => [review.id, review]));
  const isSubmitted = ({ state, submitted_at }: ReviewData): boolean => state !== "pending" && Boolean(submitted_at);
  const texts = reviews.filter(isSubmitted).map((review) => listedReview(repo, pull, review, seen));
  for (const comment of readable(commentSchema, listed.comments, seen.skipped).sort((a, b) => a.id - b.id)) {
    const review = byId.get(comment.pull_request_review_id ?? 0);
    if (!sameName(comment.user.login, bot) && (!review || isSubmitted(review)))
      texts.push(listedOnDiff(repo, pull, comment, review, seen));
  }
  const dismissed = reviews.filter(({ state }) => state === "dismissed");
  const known = await seen.acts(dismissed.map(({ id }) => keyOf("dismissal", repo, id)));
  const unheard = dismissed.filter(({ id }) => !known.has(keyOf("dismissal", repo, id)));
  const items = (await Promise.all(unheard.map((review) => reviewItems(repo, pull, review)))).flat();
  const found = [...(await unseenTexts(client, texts, seen)), ...items.filter(({ body }) => body.kind === "dismissal")];
  return [...new Map(found.map((item) => [item.key, item])).values()];
}

export async function listReviews(client: RepoClient, pull_number: number): Promise<unknown[]> {
  const listing = client.list((rest, page) => rest.pulls.listReviews({ ...page, pull_number }));
  return (await client.unlessGone(`the reviews of ${pull_number}`, listing)) ?? [];
}

export async function readReviews(client: RepoClient, pull_number: number, seen: Seen): Promise<Incoming[]> {
  const [reviews, comments = []] = await Promise.all([
    listReviews(client, pull_number),
    client.ifOffered(
      "comments on a diff",
      () => client.list((rest, page) => rest.pulls.listReviewComments({ ...page, pull_number })),
      `the comments on the diff of ${pull_number}`,
    ),
  ]);
  return unseenReviews(client, pull_number, { reviews, comments }, seen);
}

/** By review id, the state that each dismissed review had before. Only the events of the pull request still show it. */
export async function readDismissedStates(client: RepoClient, issue_number: number): Promise<Map<number, string>> {
  const listing = client.list((rest, page) => rest.issues.listEvents({ ...page, issue_number }));
  const events = readable(issueEventSchema, (await unlessStatus(listing, 403, 404, 410)) ?? [], () => {});
  const dismissed = events.flatMap(({ dismissed_review }) => dismissed_review ?? []);
  return new Map(dismissed.map(({ review_id, state }) => [review_id, state]));
}
