import type { Pull, ReviewComment } from "../model/repo.ts";
import { found } from "../refusal.ts";
import { reviewCommentJson, reviewJson } from "../shapes/reviews.ts";
import type { Exchange, Handlers } from "./exchange.ts";
import { addReaction, listComments } from "./issues.ts";

function pullIn(call: Exchange): Pull {
  return call.repo.pull(call.id("pull_number"));
}

function commentIn(call: Exchange): ReviewComment {
  return found(call.repo.reviewComments.get(call.id("comment_id")));
}

export const reviewHandlers: Handlers = {
  "pulls/list-reviews": (call) => call.page(call.listed(pullIn(call).reviews)).map(reviewJson),

  "pulls/list-review-comments": (call) => listComments(call, pullIn(call).reviewComments).map(reviewCommentJson),

  "pulls/list-review-comments-for-repo": (call) =>
    listComments(call, [...call.repo.reviewComments.values()]).map(reviewCommentJson),

  "pulls/get-review-comment": (call) => reviewCommentJson(commentIn(call)),

  "reactions/create-for-pull-request-review-comment": (call) => addReaction(call, commentIn(call)),
};
