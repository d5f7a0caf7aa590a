import { createHash } from "node:crypto";
import { found } from "../errors.ts";
import type { Account, Stamp } from "../model/values.ts";

export const NO_COMMIT = "0".repeat(40);
export const modes = { file: "100644", symlink: "120000", folder: "040000", submodule: "160000" } as const;

export interface Entry {
  mode: string;
  sha: string;
}
export type Tree = ReadonlyMap<string, Entry>;
/** A path with what it should now hold; null removes it. */
export type Edit = readonly [path: string, entry: Entry | null];

export interface Signature {
  name: string;
  email: string;
  date: Stamp;
  account?: Account | undefined;
}

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  message: string;
  author: Signature;
  committer: Signature;
  /** Greater than every ancestor's, which lets a walk through history stop early. */
  depth: number;
  /** What git sent, for a pushed commit. Its time zone or a signature is in the hash, but not in the fields above. */
  raw?: Buffer;
}

type CommitFields = Omit<Commit, "sha" | "depth" | "raw">;

function hash(kind: string, content: Buffer): string {
  return createHash("sha1").update(`${kind} ${content.length}\0`).update(content).digest("hex");
}

function signatureLine({ name, email, date }: Signature): string {
  return `${name} <${email}> ${Date.parse(date) / 1000} +0000`;
}

function sortKey([name, entry]: [string, Entry]): Buffer {
  return Buffer.from(entry.mode === modes.folder ? `${name}/` : name);
}

export function commitBytes({ tree, parents, author, committer, message }: CommitFields): Buffer {
  const header = [
    `tree ${tree}`,
    ...parents.map((parent) => `parent ${parent}`),
    `author ${signatureLine(author)}`,
    `committer ${signatureLine(committer)}`,
  ];
  return Buffer.from(`${header.join("\n")}\n\n${message}`);
}

/** The entries must be in git's order, as those of a stored tree are. */
export function treeBytes(tree: Tree): Buffer {
  const rows = [...tree].flatMap(([name, { mode, sha }]) => [
    Buffer.from(`${mode.replace(/^0/, "")} ${name}\0`),
    Buffer.from(sha, "hex"),
  ]);
  return Buffer.concat(rows);
}

/** One repository's blobs, trees and commits, under the hashes that git itself would give them. */
export class GitObjects {
  readonly blobs = new Map<string, Buffer>();
  readonly trees = new Map<string, Tree>();
  readonly commits = new Map<string, Commit>();

  blob(sha: string): Buffer {
    return found(this.blobs.get(sha));
  }

  /** No hash stands for the empty tree. */
  tree(sha: string | undefined): Tree {
    return sha === undefined ? new Map() : found(this.trees.get(sha));
  }

  commit(sha: string): Commit {
    return found(this.commits.get(sha));
  }

  addBlob(content: Buffer): string {
    const sha = hash("blob", content);
    this.blobs.set(sha, content);
    return sha;
  }

  addCommit(fields: CommitFields, raw?: Buffer): Commit {
    const { tree, parents, author, committer, message } = fields;
    const sha = hash("commit", raw ?? commitBytes(fields));
    const depth = Math.max(0, ...parents.map((parent) => this.commit(parent).depth)) + 1;
    const commit = { tree, parents, author, committer, message, sha, depth, ...(raw && { raw }) };
    this.commits.set(sha, commit);
    return commit;
  }

  /** Stores a changed copy of a tree. Folders left empty disappear. */
  editTree(base: string | undefined, edits: Iterable<Edit>): string {
    const entries = new Map(this.tree(base));
    const deeper = new Map<string, Edit[]>();
    for (const [path, entry] of edits) {
      const slash = path.indexOf("/");
      if (slash >= 0) {
        const name = path.slice(0, slash);
        if (!deeper.has(name)) deeper.set(name, []);
        deeper.get(name)?.push([path.slice(slash + 1), entry]);
      } else if (entry) entries.set(path, entry);
      else entries.delete(path);
    }
    for (const [name, inner] of deeper) {
      const folder = folderOf(entries.get(name));
      const sha = this.editTree(folder, inner);
      if (this.tree(sha).size > 0) entries.set(name, { mode: modes.folder, sha });
      else if (folder) entries.delete(name);
    }
    return this.addTree(entries);
  }

  find(tree: string, path: string): Entry | undefined {
    let entry: Entry | undefined = { mode: modes.folder, sha: tree };
    for (const name of path.split("/").filter(Boolean)) entry = this.tree(folderOf(entry)).get(name);
    return entry;
  }

  /** Every entry at every depth, each folder before what it holds. */
  *walk(tree: string, prefix = ""): Generator<[string, Entry]> {
    for (const [name, entry] of this.tree(tree)) {
      yield [prefix + name, entry];
      if (entry.mode === modes.folder) yield* this.walk(entry.sha, `${prefix}${name}/`);
    }
  }

  addTree(entries: Tree): string {
    const sorted = [...entries]
      .map((item) => ({ item, key: sortKey(item) }))
      .sort((a, b) => a.key.compare(b.key))
      .map(({ item }) => item);
    const tree = new Map(sorted);
    const sha = hash("tree", treeBytes(tree));
    this.trees.set(sha, tree);
    return sha;
  }
}

export function folderOf(entry: Entry | undefined): string | undefined {
  return entry?.mode === modes.folder ? entry.sha : undefined;
}
