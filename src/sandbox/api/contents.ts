import { posix } from "node:path";
import { z } from "zod";
import { pushFiles } from "../acts/commits.ts";
import { found, HttpError } from "../errors.ts";
import { diffCommit, diffTrees, findRenames } from "../git/diff.ts";
import { diverge } from "../git/history.ts";
import { type Entry, modes } from "../git/objects.ts";
import type { Repo } from "../model/repo.ts";
import { links } from "../shapes/accounts.ts";
import { changeJson, commitJson, encodePath, gitCommitJson } from "../shapes/commits.ts";
import type { Handlers } from "./exchange.ts";

const MAX_INLINE_BYTES = 1024 * 1024;
const MAX_LISTED_ENTRIES = 1000;
const MAX_UNPAGED_COMMITS = 250;
const FILES_PER_COMMIT_PAGE = 300;

const fileWrite = z.object({
  message: z.string(),
  content: z.base64(),
  sha: z.string().optional(),
  branch: z.string().optional(),
});

const contentTypes: Record<string, string> = {
  [modes.folder]: "dir",
  [modes.symlink]: "symlink",
  [modes.submodule]: "submodule",
};

/** GitHub breaks its base64 into lines. */
export function base64Lines(content: Buffer): string {
  return content.toString("base64").replace(/.{1,60}/g, "$&\n");
}

function entryJson(repo: Repo, ref: string, path: string, { mode, sha }: Entry): object {
  const self = `${repo.apiUrl}/contents/${encodePath(path)}?ref=${encodeURIComponent(ref)}`;
  const git = `${repo.apiUrl}/git/${mode === modes.folder ? "trees" : "blobs"}/${sha}`;
  const html = `${repo.htmlUrl}/blob/${encodePath(`${ref}/${path}`)}`;
  return {
    type: contentTypes[mode] ?? "file",
    name: posix.basename(path),
    path,
    sha,
    size: repo.git.blobs.get(sha)?.length ?? 0,
    ...{ url: self, git_url: git, html_url: html, download_url: null, _links: { self, git, html } },
  };
}

/** A link to a plain file reads as that file. */
function followLink({ git }: Repo, tree: string, path: string, entry: Entry): Entry {
  if (entry.mode !== modes.symlink) return entry;
  const target = git.find(tree, posix.join(posix.dirname(path), git.blob(entry.sha).toString()));
  return target && !(target.mode in contentTypes) ? target : entry;
}

export const contentHandlers: Handlers = {
  "repos/get-content": (call) => {
    const { repo } = call;
    const { git } = repo;
    const ref = call.query("ref") ?? repo.defaultBranch;
    const path = call.param("path");
    if (repo.refs.size === 0) throw new HttpError(404, "This repository is empty.");
    const { tree } = git.commit(repo.head(ref));
    const entry = followLink(repo, tree, path, found(git.find(tree, path)));
    if (entry.mode === modes.folder) {
      const listed = [...git.tree(entry.sha)].slice(0, MAX_LISTED_ENTRIES);
      return listed.map(([name, child]) => entryJson(repo, ref, posix.join(path, name), child));
    }
    const json = entryJson(repo, ref, path, entry);
    if (entry.mode === modes.submodule) return { ...json, submodule_git_url: `${repo.htmlUrl}.git` };
    const content = git.blob(entry.sha);
    if (call.wantsRaw) return content;
    if (entry.mode === modes.symlink) return { ...json, target: content.toString() };
    if (content.length > MAX_INLINE_BYTES) return { ...json, content: "", encoding: "none" };
    return { ...json, content: base64Lines(content), encoding: "base64" };
  },

  // The only call that can make a repository's first commit.
  "repos/create-or-update-file-contents": (call) => {
    const { repo } = call;
    const path = call.param("path");
    const { message, content, sha, branch = repo.defaultBranch } = call.body(fileWrite);
    const tip = repo.resolve(`refs/heads/${branch}`);
    if (!tip && repo.refs.size > 0) throw new HttpError(404, `Branch ${branch} not found`);
    const present = tip && repo.git.find(tip.tree, path);
    if (present && !sha) throw new HttpError(422, 'Invalid request.\n\n"sha" wasn\'t supplied.');
    if (present && present.sha !== sha) throw new HttpError(409, `${path} does not match ${sha}`);
    const commit = pushFiles(repo, call.actor, branch, { [path]: Buffer.from(content, "base64") }, { message });
    const entry = found(repo.git.find(commit.tree, path));
    const file = {
      ...entryJson(repo, branch, path, entry),
      download_url: `${repo.htmlUrl}/raw/${commit.sha}/${encodePath(path)}`,
    };
    const json = { content: file, commit: gitCommitJson(repo, commit) };
    return present ? json : call.created(json);
  },

  "repos/get-commit": (call) => {
    const { repo } = call;
    const commit = found(repo.resolve(call.param("ref")), `No commit found for SHA: ${call.param("ref")}`, 422);
    const size = call.query("per_page") ? call.pageSize : FILES_PER_COMMIT_PAGE;
    const changes = call.page(findRenames(diffCommit(repo.git, commit)), size);
    return { ...commitJson(repo, commit), files: changes.map((change) => changeJson(repo, commit.sha, change)) };
  },

  "repos/compare-commits-with-basehead": (call) => {
    const { repo, world } = call;
    const [from = "", to = ""] = call.param("basehead").split("...");
    const [base, head] = [found(repo.resolve(from)), found(repo.resolve(to))];
    const { ahead, behind, mergeBase } = diverge(repo.git, base.sha, head.sha);
    const ancestor = found(mergeBase, `No common ancestor between ${from} and ${to}.`);
    const isPaged = call.query("page") ?? call.query("per_page");
    const commits = isPaged ? call.page(ahead) : ahead.slice(-MAX_UNPAGED_COMMITS);
    const changes = findRenames(diffTrees(repo.git, ancestor.tree, head.tree)).slice(0, world.limits.compareFiles);
    const [whenAhead, otherwise] = behind > 0 ? ["diverged", "behind"] : ["ahead", "identical"];
    const range = `compare/${base.sha}...${head.sha}`;
    return {
      url: `${repo.apiUrl}/${range}`,
      ...links(`${repo.htmlUrl}/${range}`, "html permalink diff patch"),
      base_commit: commitJson(repo, base),
      merge_base_commit: commitJson(repo, ancestor),
      status: ahead.length > 0 ? whenAhead : otherwise,
      ahead_by: ahead.length,
      behind_by: behind,
      total_commits: ahead.length,
      commits: commits.map((commit) => commitJson(repo, commit)),
      ...(call.pageNumber === 1 && { files: changes.map((change) => changeJson(repo, head.sha, change)) }),
    };
  },
};
