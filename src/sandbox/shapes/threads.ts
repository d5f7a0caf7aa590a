import { countLines, diffTrees, findRenames, mergeTrees } from "../git/diff.ts";
import { diverge } from "../git/history.ts";
import type { GitRepo } from "../model/git-repo.ts";
import type { Post } from "../model/post.ts";
import { type Comment, type IssueEvent, Pull, type Repo, type Thread } from "../model/repo.ts";
import { type Account, type Label, reactionNames } from "../model/values.ts";
import { unmetChecks } from "../rules.ts";
import { appJson, links, repoJson, userJson } from "./accounts.ts";
import { nodeId } from "./nodes.ts";

export function association(repo: GitRepo, author: Account): string {
  if (author === repo.owner) return "OWNER";
  return author.type === "User" && repo.grants(author, "triage") ? "COLLABORATOR" : "NONE";
}

function issueUrl({ repo, number }: Thread): string {
  return `${repo.apiUrl}/issues/${number}`;
}

export function pullUrl({ repo, number }: Pull): string {
  return `${repo.apiUrl}/pulls/${number}`;
}

export function labelJson(repo: Repo, label: Label): object {
  const url = `${repo.apiUrl}/labels/${encodeURIComponent(label.name)}`;
  return { ...label, node_id: `LA_${label.id}`, url, default: false, archived_at: null, archived_by: null };
}

export function labelsJson({ repo, labelRecords }: Thread): object[] {
  return [...labelRecords].map((label) => labelJson(repo, label));
}

export function postJson(post: Post): object {
  const { id, repo, author, body, createdAt, updatedAt } = post;
  return {
    id,
    node_id: nodeId(post),
    body: body || null,
    user: userJson(repo.world, author),
    author_association: association(repo, author),
    created_at: createdAt,
    updated_at: updatedAt,
  };
}

export function reactionCounts({ reactions }: Post, url: string): object {
  const counts = reactionNames.map((name) => [name, reactions.filter((content) => content === name).length]);
  return { url: `${url}/reactions`, total_count: reactions.length, ...Object.fromEntries(counts) };
}

function threadJson(thread: Thread): object {
  return {
    ...postJson(thread),
    number: thread.number,
    title: thread.title,
    state: thread.state,
    locked: thread.locked,
    labels: labelsJson(thread),
    closed_at: thread.closedAt,
    html_url: thread.htmlUrl,
    comments_url: `${issueUrl(thread)}/comments`,
    ...{ assignee: null, assignees: [], milestone: null, active_lock_reason: null },
  };
}

export function issueJson(thread: Thread): object {
  const { repo, closedBy } = thread;
  const url = issueUrl(thread);
  return {
    ...threadJson(thread),
    url,
    repository_url: repo.apiUrl,
    ...links(url, "events labels"),
    comments: thread.comments.length,
    state_reason: thread.stateReason,
    closed_by: closedBy && userJson(repo.world, closedBy),
    performed_via_github_app: appJson(repo.world, thread.author),
    reactions: reactionCounts(thread, url),
    ...(thread instanceof Pull && {
      draft: thread.draft,
      pull_request: {
        url: pullUrl(thread),
        html_url: thread.htmlUrl,
        merged_at: thread.merge?.at ?? null,
        ...links(thread.htmlUrl, "diff patch"),
      },
    }),
  };
}

export function commentJson(comment: Comment): object {
  const url = `${comment.repo.apiUrl}/issues/comments/${comment.id}`;
  return {
    ...postJson(comment),
    url,
    html_url: comment.htmlUrl,
    issue_url: issueUrl(comment.thread),
    performed_via_github_app: appJson(comment.repo.world, comment.author),
    reactions: reactionCounts(comment, url),
  };
}

export function eventJson({ id, thread: { repo }, event, actor, createdAt, details }: IssueEvent): object {
  return {
    id,
    node_id: `E_${id}`,
    url: `${repo.apiUrl}/issues/events/${id}`,
    event,
    actor: userJson(repo.world, actor),
    commit_id: null,
    commit_url: null,
    created_at: createdAt,
    performed_via_github_app: appJson(repo.world, actor),
    ...details,
  };
}

function sideJson(repo: Repo, ref: string, sha: string): object {
  return {
    repo: repoJson(repo),
    user: userJson(repo.world, repo.owner),
    label: `${repo.owner.login}:${ref}`,
    ref,
    sha,
  };
}

/** The shorter form, used in lists and in review webhooks. */
export function pullSummaryJson(pull: Pull, headSha = pull.shownSha): object {
  const { repo, headRepo } = pull;
  const url = pullUrl(pull);
  const related = ["comments", "commits", "statuses", "review_comments", "review_comment"];
  return {
    ...threadJson(pull),
    url,
    issue_url: issueUrl(pull),
    ...links(pull.htmlUrl, "diff patch"),
    ...links(url, "commits review_comment review_comments statuses"),
    _links: {
      self: { href: url },
      html: { href: pull.htmlUrl },
      issue: { href: issueUrl(pull) },
      ...Object.fromEntries(related.map((name) => [name, { href: `${url}/${name}` }])),
    },
    head: sideJson(headRepo, pull.head, headSha),
    base: sideJson(repo, pull.base, pull.baseSha),
    draft: pull.draft,
    merge_commit_sha: pull.merge?.sha ?? null,
    merged_at: pull.merge?.at ?? null,
    ...{ auto_merge: null, requested_reviewers: [], requested_teams: [] },
  };
}

function mergeability({ repo, state, base }: Pull, headSha: string): object {
  if (state === "closed") return { mergeable: null, mergeable_state: "unknown" };
  if (!mergeTrees(repo.git, repo.head(base), headSha)) return { mergeable: false, mergeable_state: "dirty" };
  return { mergeable: true, mergeable_state: unmetChecks(repo, base, headSha).length > 0 ? "blocked" : "clean" };
}

export function pullJson(pull: Pull, headSha = pull.shownSha): object {
  const { git, world } = pull.repo;
  const { mergeBase, ahead } = diverge(git, pull.baseSha, headSha);
  const changes = findRenames(diffTrees(git, mergeBase?.tree, git.commit(headSha).tree));
  return {
    ...pullSummaryJson(pull, headSha),
    ...countLines(git, changes),
    ...mergeability(pull, headSha),
    changed_files: changes.length,
    commits: ahead.length,
    comments: pull.comments.length,
    merged: pull.merged,
    merged_by: pull.merge ? userJson(world, pull.merge.by) : null,
    review_comments: pull.reviewComments.length,
    maintainer_can_modify: false,
  };
}
