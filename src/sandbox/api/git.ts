import { z } from "zod";
import { signatureOf } from "../acts/commits.ts";
import { pushRef } from "../acts/refs.ts";
import { found, HttpError } from "../errors.ts";
import { type Edit, type Entry, folderOf, modes, type Signature } from "../git/objects.ts";
import type { Repo } from "../model/repo.ts";
import { toStamp } from "../model/values.ts";
import { encodePath, gitCommitJson } from "../shapes/commits.ts";
import { base64Lines } from "./contents.ts";
import type { Handlers } from "./exchange.ts";

const person = z.object({ name: z.string(), email: z.string(), date: z.iso.datetime({ offset: true }).optional() });
const newCommit = z.object({
  message: z.string(),
  tree: z.string(),
  parents: z.array(z.string()).default([]),
  author: person.optional(),
  committer: person.optional(),
});
const treeItem = z.object({
  path: z.string().refine((path) => !/(^|\/)(\.{0,2}|\.git)(\/|$)/i.test(path), "contains a malformed path component"),
  mode: z.enum([...Object.values(modes), "100755"]),
  sha: z.string().nullish(),
  content: z.string().optional(),
});
const newTree = z.object({ base_tree: z.string().optional(), tree: z.array(treeItem).min(1) });
const newBlob = z.object({ content: z.string(), encoding: z.enum(["utf-8", "base64"]).default("utf-8") });
const newRef = z.object({ ref: z.string().regex(/^refs(\/[^\s~^:?*[\\/]+){2,}$/), sha: z.string() });
const refUpdate = z.object({ sha: z.string(), force: z.boolean().optional() });

const objectTypes: Record<string, string> = { [modes.folder]: "tree", [modes.submodule]: "commit" };

function refJson(repo: Repo, ref: string): object {
  const sha = ref.startsWith("refs/pull/") ? repo.head(ref) : found(repo.refs.get(ref));
  const object = { type: "commit", sha, url: `${repo.apiUrl}/git/commits/${sha}` };
  return { ref, node_id: `REF_${ref}`, url: `${repo.apiUrl}/git/${encodePath(ref)}`, object };
}

/** The tree that a tree's hash, a commit's hash, a branch or `<ref>:<folder>` names. */
function treeNamed(repo: Repo, name: string): string | undefined {
  const [ref = "", ...folder] = name.split(":");
  const root = repo.git.trees.has(ref) ? ref : repo.resolve(ref)?.tree;
  return root && folderOf(repo.git.find(root, folder.join(":")));
}

function treeJson(repo: Repo, sha: string, entries: [string, Entry][]): object {
  const { treeEntries } = repo.world.limits;
  const tree = entries.slice(0, treeEntries).map(([path, entry]) => {
    const type = objectTypes[entry.mode] ?? "blob";
    const url = `${repo.apiUrl}/git/${type}s/${entry.sha}`;
    return { path, ...entry, type, size: repo.git.blobs.get(entry.sha)?.length, url };
  });
  return { sha, url: `${repo.apiUrl}/git/trees/${sha}`, tree, truncated: entries.length > treeEntries };
}

function toEdit({ git }: Repo, base: string | undefined, { path, mode, sha, content }: z.infer<typeof treeItem>): Edit {
  if (content !== undefined && sha === undefined) return [path, { mode, sha: git.addBlob(Buffer.from(content)) }];
  if (content !== undefined || sha === undefined)
    throw new HttpError(422, "Must supply either tree.sha or tree.content.");
  if (sha === null) {
    found(base === undefined ? undefined : git.find(base, path), "GitRPC::BadObjectState", 422);
    return [path, null];
  }
  const exists = mode === modes.submodule || (mode === modes.folder ? git.trees : git.blobs).has(sha);
  if (!exists) throw new HttpError(422, `tree.sha ${sha} is not a valid ${objectTypes[mode] ?? "blob"}`);
  return [path, { mode, sha }];
}

export const gitHandlers: Handlers = {
  "git/get-ref": (call) => refJson(call.repo, `refs/${call.param("ref")}`),

  "git/create-ref": (call) => {
    const { ref, sha } = call.body(newRef);
    if (call.repo.refs.has(ref)) throw new HttpError(422, "Reference already exists");
    pushRef(call.repo, call.actor, ref, sha);
    return call.created(refJson(call.repo, ref));
  },

  "git/update-ref": (call) => {
    const ref = `refs/${call.param("ref")}`;
    const { sha, force } = call.body(refUpdate);
    found(call.repo.refs.get(ref), "Reference does not exist", 422);
    pushRef(call.repo, call.actor, ref, sha, { force });
    return refJson(call.repo, ref);
  },

  "git/get-commit": (call) => gitCommitJson(call.repo, call.repo.git.commit(call.param("commit_sha"))),

  "git/create-commit": (call) => {
    const { repo } = call;
    const { message, tree, parents, author, committer = author } = call.body(newCommit);
    found(repo.git.trees.get(tree), "Tree SHA does not exist", 422);
    for (const sha of parents)
      found(repo.git.commits.get(sha), "Parent SHA does not exist or is not a commit object", 422);
    const own = signatureOf(repo, call.actor);
    const sign = (given: typeof author): Signature =>
      given ? { ...given, date: toStamp(Date.parse(given.date ?? own.date)) } : own;
    const commit = repo.git.addCommit({ message, tree, parents, author: sign(author), committer: sign(committer) });
    return call.created(gitCommitJson(repo, commit));
  },

  "git/get-tree": (call) => {
    const { repo } = call;
    const sha = found(treeNamed(repo, call.param("tree_sha")));
    // Any value turns recursion on, even "false".
    return treeJson(repo, sha, [...(call.query("recursive") === undefined ? repo.git.tree(sha) : repo.git.walk(sha))]);
  },

  "git/create-tree": (call) => {
    const { repo } = call;
    const { base_tree: given, tree } = call.body(newTree);
    const base = given && found(treeNamed(repo, given), "base_tree is not a valid tree oid", 422);
    const edits = tree.map((item) => toEdit(repo, base, item));
    const sha = repo.git.editTree(base, edits);
    return call.created(treeJson(repo, sha, [...repo.git.tree(sha)]));
  },

  "git/get-blob": (call) => {
    const sha = call.param("file_sha");
    const blob = call.repo.git.blob(sha);
    if (call.wantsRaw) return blob;
    const url = `${call.repo.apiUrl}/git/blobs/${sha}`;
    return { sha, node_id: `B_${sha}`, url, size: blob.length, content: base64Lines(blob), encoding: "base64" };
  },

  "git/create-blob": (call) => {
    const { content, encoding } = call.body(newBlob);
    const sha = call.repo.git.addBlob(Buffer.from(content, encoding));
    return call.created({ sha, url: `${call.repo.apiUrl}/git/blobs/${sha}` });
  },
};
