import { diverge } from "./history.ts";
import { type Commit, type Entry, folderOf, type GitObjects, modes } from "./objects.ts";

export interface Change {
  path: string;
  before: Entry | undefined;
  after: Entry | undefined;
  renamedFrom?: string;
}

function same(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.sha === b?.sha && a?.mode === b?.mode;
}

function fileOf(entry: Entry | undefined): Entry | undefined {
  return entry?.mode === modes.folder ? undefined : entry;
}

export function diffTrees(git: GitObjects, from: string | undefined, to: string | undefined, prefix = ""): Change[] {
  if (from === to) return [];
  const [old, current] = [git.tree(from), git.tree(to)];
  return [...new Set([...old.keys(), ...current.keys()])].sort().flatMap((name) => {
    const [before, after] = [fileOf(old.get(name)), fileOf(current.get(name))];
    const inside = diffTrees(git, folderOf(old.get(name)), folderOf(current.get(name)), `${prefix}${name}/`);
    return same(before, after) ? inside : [{ path: prefix + name, before, after }, ...inside];
  });
}

/** What a commit changed, against its first parent. */
export function diffCommit(git: GitObjects, { parents: [parent], tree }: Commit): Change[] {
  return diffTrees(git, parent && git.commit(parent).tree, tree);
}

/** Joins the removal and the addition of one blob into a rename. */
export function findRenames(changes: Change[]): Change[] {
  const removed = new Map<string | undefined, Change>();
  for (const change of changes) if (!change.after) removed.set(change.before?.sha, change);
  const moved = new Set<Change>();
  return changes
    .map((change) => {
      const source = change.before ? undefined : removed.get(change.after?.sha);
      if (!source || moved.has(source)) return change;
      moved.add(source);
      return { ...change, before: source.before, renamedFrom: source.path };
    })
    .filter((change) => !moved.has(change));
}

/** Counts lines without regard to their order, so a moved line is no change. */
export function countLines(git: GitObjects, changes: Change[]): { additions: number; deletions: number } {
  const total = { additions: 0, deletions: 0 };
  for (const { before, after } of changes) {
    const balance = new Map<string, number>();
    const tally = (entry: Entry | undefined, step: number): void => {
      const text = (entry && git.blobs.get(entry.sha)?.toString()) ?? "";
      for (const line of text.match(/[^\n]*\n|[^\n]+/g) ?? []) balance.set(line, (balance.get(line) ?? 0) + step);
    };
    tally(before, -1);
    tally(after, 1);
    for (const count of balance.values()) total[count > 0 ? "additions" : "deletions"] += Math.abs(count);
  }
  return total;
}

/** Applies changes to another tree, path by path. Undefined means a conflict: that tree changed one of the paths too. */
export function applyChanges(git: GitObjects, tree: string, changes: Change[]): string | undefined {
  const clashes = ({ path, before, after }: Change): boolean => {
    const present = fileOf(git.find(tree, path));
    return !same(present, before) && !same(present, after);
  };
  if (changes.some(clashes)) return undefined;
  const needed = changes.filter(({ path, after }) => !same(fileOf(git.find(tree, path)), after));
  const merged = git.editTree(
    tree,
    needed.map(({ path, after }) => [path, after ?? null]),
  );
  // A file that takes the place of a folder, or the reverse, would remove paths that nobody meant to.
  const meant = new Set(needed.map(({ path }) => path));
  return diffTrees(git, tree, merged).every(({ path }) => meant.has(path)) ? merged : undefined;
}

export function mergeTrees(git: GitObjects, base: string, head: string): string | undefined {
  const { mergeBase } = diverge(git, base, head);
  return mergeBase && applyChanges(git, git.commit(base).tree, diffTrees(git, mergeBase.tree, git.commit(head).tree));
}
