import { createHash } from "node:crypto";
import { rosterPath } from "../../src/protocol/identity/roster.ts";
import { sortedFiles } from "../../src/protocol/model/paths.ts";
import { readConfig } from "../../src/syntax/roster-file.ts";

export const digest = (text, algorithm = "sha1") => createHash(algorithm).update(text).digest("hex");

/** Just enough of git for the rules. A blob is its own text, and null deletes a file. */
export class Repository {
  commits = new Map();
  tips = new Map();

  constructor(files = {}) {
    const root = this.commit(undefined, files);
    this.tips.set("main", root).set("next", root);
  }

  commit(parent, files, { leaks = false, merges } = {}) {
    const sha = digest(`${this.commits.size}`);
    const tree = new Map([...(this.tree(parent) ?? []), ...Object.entries(files)]);
    for (const [path, text] of tree) if (text === null) tree.delete(path);
    const history = new Set([parent, merges].flatMap((each) => this.commits.get(each)?.history ?? []));
    this.commits.set(sha, { tree, leaks, history: [...history, sha] });
    return sha;
  }

  tree(commit) {
    return this.commits.get(commit)?.tree;
  }

  change(base, head) {
    const [landed, history] = [new Set(this.commits.get(base).history), this.commits.get(head).history];
    const [before, after] = [this.tree(history.findLast((sha) => landed.has(sha))), this.tree(head)];
    const paths = [...new Set([...before.keys(), ...after.keys()])].filter(
      (path) => before.get(path) !== after.get(path),
    );
    const commits = history.filter((sha) => !landed.has(sha));
    const change = {
      whole: true,
      files: sortedFiles(paths.map((path) => [path, after.get(path) ?? null])),
      commits,
      leaks: commits.filter((sha) => this.commits.get(sha).leaks),
    };
    if (!paths.includes(rosterPath) || !after.has(rosterPath)) return change;
    return { ...change, rosterFault: readConfig(after.get(rosterPath)).fault ?? null };
  }

  /** A commit on top of `branch` that brings what `head` does. */
  replay(branch, head, options) {
    const tip = this.tips.get(branch);
    return this.commit(tip, Object.fromEntries(this.change(tip, head).files), options);
  }
}
