import { Post } from "../model/post.ts";
import { Comment, Pull, type Review, ReviewComment } from "../model/repo.ts";

const prefixes = {
  Issue: "I",
  PullRequest: "PR",
  IssueComment: "IC",
  PullRequestReview: "PRR",
  PullRequestReviewComment: "PRRC",
};

/** Its type in GraphQL. */
export function typeOf(post: Post | Review): keyof typeof prefixes {
  if (!(post instanceof Post)) return "PullRequestReview";
  if (post instanceof ReviewComment) return "PullRequestReviewComment";
  if (post instanceof Comment) return "IssueComment";
  return post instanceof Pull ? "PullRequest" : "Issue";
}

export function nodeId(post: Post | Review): string {
  return `${prefixes[typeOf(post)]}_${post.id}`;
}
