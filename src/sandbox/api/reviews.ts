import { found } from "../errors.ts";
import type { ReviewComment } from "../model/repo.ts";
import { reviewCommentJson, reviewJson } from "../shapes/reviews.ts";
import type { Exchange, Handlers } from "./exchange.ts";
import { addReaction, listComments } from "./issues.ts";

function commentIn(call: Exchange): ReviewComment {
  return found(call.repo.reviewComments.get(call.id("comment_id")));
}

export const reviewHandlers: Handlers = {
  "pulls/list-reviews": (call) => call.page(call.listed(call.pull.reviews)).map(reviewJson),

  "pulls/list-review-comments": (call) => listComments(call, call.pull.reviewComments).map(reviewCommentJson),

  "pulls/list-review-comments-for-repo": (call) =>
    listComments(call, [...call.repo.reviewComments.values()]).map(reviewCommentJson),

  "pulls/get-review-comment": (call) => reviewCommentJson(commentIn(call)),

  "reactions/create-for-pull-request-review-comment": (call) => addReaction(call, commentIn(call)),
};
