import { found } from "../errors.ts";
import { applyChanges, diffCommit, mergeTrees } from "../git/diff.ts";
import { diverge } from "../git/history.ts";
import { type Commit, type Edit, modes, type Signature } from "../git/objects.ts";
import type { Repo } from "../model/repo.ts";
import type { Account } from "../model/values.ts";
import { type PushOptions, pushRef } from "./refs.ts";

/** By path: the new content, content with a git mode (for a submodule, a commit hash), or null to delete. */
export type Files = Record<string, string | Buffer | { content: string; mode: string } | null>;

export interface CommitOptions extends PushOptions {
  message?: string;
  /** The commit or branch to build on. Default: the branch itself or, if it is new, the default branch. */
  from?: string;
}

export function signatureOf(repo: Repo, account: Account): Signature {
  const { id, login } = account;
  return { name: login, email: `${id}+${login}@users.noreply.github.com`, date: repo.world.stamp(), account };
}

export function commitAs(repo: Repo, actor: Account, tree: string, parents: string[], message: string): Commit {
  const signature = signatureOf(repo, actor);
  return repo.git.addCommit({ tree, parents, message, author: signature, committer: signature });
}

export function pushFiles(repo: Repo, actor: Account, branch: string, files: Files, options: CommitOptions): Commit {
  const { git } = repo;
  const ref = `refs/heads/${branch}`;
  const parent = options.from ? git.commit(repo.head(options.from)) : (repo.resolve(ref) ?? repo.resolve("HEAD"));
  const edits = Object.entries(files).map(([path, file]): Edit => {
    if (file === null) return [path, null];
    const { content, mode } = typeof file === "object" && "mode" in file ? file : { content: file, mode: modes.file };
    return [path, { mode, sha: mode === modes.submodule ? String(content) : git.addBlob(Buffer.from(content)) }];
  });
  const message = options.message ?? `Update ${branch}`;
  const commit = commitAs(repo, actor, git.editTree(parent?.tree, edits), parent ? [parent.sha] : [], message);
  pushRef(repo, actor, ref, commit.sha, options);
  return commit;
}

/** Replays on `onto` the commits that only `head` has, leaving out merges. Undefined on a conflict. */
export function replayCommits(repo: Repo, actor: Account, onto: string, head: string): Commit | undefined {
  const { git } = repo;
  let tip = git.commit(onto);
  for (const commit of diverge(git, onto, head).ahead) {
    if (commit.parents.length > 1) continue;
    const tree = applyChanges(git, tip.tree, diffCommit(git, commit));
    if (!tree) return undefined;
    tip = git.addCommit({ ...commit, tree, parents: [tip.sha], committer: signatureOf(repo, actor) });
  }
  return tip;
}

/** Replays the branch's own commits on another, and force-pushes. */
export function rebaseBranch(repo: Repo, actor: Account, branch: string, onto: string): Commit {
  const replayed = replayCommits(repo, actor, repo.head(onto), repo.head(branch));
  const tip = found(replayed, `Could not apply the commits of ${branch}`, 409);
  pushRef(repo, actor, `refs/heads/${branch}`, tip.sha, { force: true });
  return tip;
}

export function mergeBranch(repo: Repo, actor: Account, branch: string, from: string, source = repo): Commit {
  const [ours, theirs] = [repo.head(branch), source.head(from)];
  const tree = found(mergeTrees(repo.git, ours, theirs), "Merge conflict", 409);
  const commit = commitAs(repo, actor, tree, [ours, theirs], `Merge branch '${from}' into ${branch}`);
  pushRef(repo, actor, `refs/heads/${branch}`, commit.sha);
  return commit;
}
