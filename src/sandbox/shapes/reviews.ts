import type { Review, ReviewComment } from "../model/repo.ts";
import { userJson } from "./accounts.ts";
import { nodeId } from "./nodes.ts";
import { association, postJson, pullUrl, reactionCounts } from "./threads.ts";

export function reviewJson(review: Review): object {
  const { id, pull, author, state, body, commitId, submittedAt } = review;
  const page = `${pull.htmlUrl}#pullrequestreview-${id}`;
  return {
    id,
    node_id: nodeId(review),
    user: userJson(pull.repo.world, author),
    author_association: association(pull.repo, author),
    state,
    body,
    commit_id: commitId,
    submitted_at: submittedAt,
    html_url: page,
    pull_request_url: pullUrl(pull),
    _links: { html: { href: page }, pull_request: { href: pullUrl(pull) } },
  };
}

export function reviewCommentJson(comment: ReviewComment): object {
  const { id, repo, thread, review, path, line, commitId, replyTo, htmlUrl } = comment;
  const url = `${repo.apiUrl}/pulls/comments/${id}`;
  return {
    ...postJson(comment),
    url,
    html_url: htmlUrl,
    pull_request_url: pullUrl(thread),
    pull_request_review_id: review.id,
    in_reply_to_id: replyTo?.id,
    ...{ path, line, original_line: line, side: "RIGHT", subject_type: "line", diff_hunk: `@@ -0,0 +${line} @@` },
    // A comment follows the head for as long as its line does.
    commit_id: thread.shownSha,
    original_commit_id: commitId,
    reactions: reactionCounts(comment, url),
    _links: { self: { href: url }, html: { href: htmlUrl }, pull_request: { href: pullUrl(thread) } },
  };
}
