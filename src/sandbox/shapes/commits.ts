import { type Change, countLines, diffCommit } from "../git/diff.ts";
import type { Commit, Signature } from "../git/objects.ts";
import type { CheckRun, Repo } from "../model/repo.ts";
import { appJson, userJson } from "./accounts.ts";

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

function signatureJson({ name, email, date }: Signature): object {
  return { name, email, date };
}

function commitLinks(repo: Repo, sha: string, collection: string): object {
  return { sha, url: `${repo.apiUrl}/${collection}/${sha}`, html_url: `${repo.htmlUrl}/commit/${sha}` };
}

function commitContent(repo: Repo, commit: Commit): object {
  return {
    author: signatureJson(commit.author),
    committer: signatureJson(commit.committer),
    message: commit.message,
    tree: { sha: commit.tree, url: `${repo.apiUrl}/git/trees/${commit.tree}` },
    url: `${repo.apiUrl}/git/commits/${commit.sha}`,
    verification: { verified: false, reason: "unsigned", signature: null, payload: null, verified_at: null },
  };
}

export function gitCommitJson(repo: Repo, commit: Commit): object {
  return {
    ...commitContent(repo, commit),
    ...commitLinks(repo, commit.sha, "git/commits"),
    node_id: `C_${commit.sha}`,
    parents: commit.parents.map((sha) => commitLinks(repo, sha, "git/commits")),
  };
}

export function commitJson(repo: Repo, commit: Commit): object {
  const accountJson = ({ account }: Signature): object | null => (account ? userJson(repo.world, account) : null);
  return {
    ...commitLinks(repo, commit.sha, "commits"),
    node_id: `C_${commit.sha}`,
    comments_url: `${repo.apiUrl}/commits/${commit.sha}/comments`,
    commit: { ...commitContent(repo, commit), comment_count: 0 },
    author: accountJson(commit.author),
    committer: accountJson(commit.committer),
    parents: commit.parents.map((sha) => commitLinks(repo, sha, "commits")),
  };
}

function statusOf({ before, after, renamedFrom }: Change): string {
  if (renamedFrom) return "renamed";
  if (!before) return "added";
  return after ? "modified" : "removed";
}

export function changeJson(repo: Repo, head: string, change: Change): object {
  const lines = countLines(repo.git, [change]);
  const path = encodePath(change.path);
  return {
    sha: (change.after ?? change.before)?.sha,
    filename: change.path,
    previous_filename: change.renamedFrom,
    status: statusOf(change),
    ...lines,
    changes: lines.additions + lines.deletions,
    blob_url: `${repo.htmlUrl}/blob/${head}/${path}`,
    raw_url: `${repo.htmlUrl}/raw/${head}/${path}`,
    contents_url: `${repo.apiUrl}/contents/${path}?ref=${head}`,
  };
}

/** A commit as webhooks describe it. */
export function simpleCommitJson({ sha, tree, message, author, committer }: Commit): object {
  const person = ({ name, email, account }: Signature): object => ({ name, email, username: account?.login });
  return {
    id: sha,
    tree_id: tree,
    message,
    timestamp: committer.date,
    author: person(author),
    committer: person(committer),
  };
}

export function pushedCommitJson(repo: Repo, commit: Commit): object {
  const changes = diffCommit(repo.git, commit);
  const paths = (status: string): string[] =>
    changes.filter((each) => statusOf(each) === status).map(({ path }) => path);
  return {
    ...simpleCommitJson(commit),
    distinct: true,
    url: `${repo.htmlUrl}/commit/${commit.sha}`,
    added: paths("added"),
    modified: paths("modified"),
    removed: paths("removed"),
  };
}

function pullsAt({ repo, headSha }: CheckRun): { head: { ref: string } }[] {
  const home = { id: repo.id, url: repo.apiUrl, name: repo.name };
  return [...repo.openPulls]
    .filter((pull) => pull.headSha === headSha && pull.headRepo === repo)
    .map((pull) => ({
      id: pull.id,
      number: pull.number,
      url: `${repo.apiUrl}/pulls/${pull.number}`,
      head: { ref: pull.head, sha: pull.headSha, repo: home },
      base: { ref: pull.base, sha: pull.baseSha, repo: home },
    }));
}

export function checkSuiteJson(run: CheckRun): object {
  const pulls = pullsAt(run);
  return {
    id: run.suiteId,
    node_id: `CS_${run.suiteId}`,
    url: `${run.repo.apiUrl}/check-suites/${run.suiteId}`,
    head_sha: run.headSha,
    head_branch: pulls[0]?.head.ref ?? null,
    head_commit: simpleCommitJson(run.repo.git.commit(run.headSha)),
    status: run.status,
    conclusion: run.conclusion,
    pull_requests: pulls,
    app: appJson(run.repo.world, run.author),
    created_at: run.startedAt,
    updated_at: run.completedAt ?? run.startedAt,
  };
}

export function checkRunJson(run: CheckRun): object {
  const { id, repo, name, status, conclusion, title, summary, text } = run;
  const url = `${repo.apiUrl}/check-runs/${id}`;
  return {
    id,
    node_id: `CR_${id}`,
    url,
    name,
    status,
    conclusion,
    head_sha: run.headSha,
    external_id: run.externalId,
    html_url: `${repo.htmlUrl}/runs/${id}`,
    details_url: run.detailsUrl,
    started_at: run.startedAt,
    completed_at: run.completedAt,
    output: { title, summary, text, annotations_count: run.annotations.length, annotations_url: `${url}/annotations` },
    check_suite: { id: run.suiteId },
    app: appJson(repo.world, run.author),
    pull_requests: pullsAt(run),
  };
}
