import type { Commit, GitObjects } from "./objects.ts";

export interface Divergence {
  mergeBase: Commit | undefined;
  /** Commits that only the head has, oldest first. */
  ahead: Commit[];
  behind: number;
}

const BASE = 1;
const HEAD = 2;
const BOTH = BASE | HEAD;

/** Walks back from both commits, deepest first, only as far as they differ. */
export function diverge(git: GitObjects, base: string | undefined, head: string): Divergence {
  const frontier = new Map<Commit, number>();
  const reach = (sha: string, side: number): void => {
    const commit = git.commit(sha);
    frontier.set(commit, (frontier.get(commit) ?? 0) | side);
  };
  if (base) reach(base, BASE);
  reach(head, HEAD);

  const result: Divergence = { mergeBase: undefined, ahead: [], behind: 0 };
  while (frontier.size > 0 && !(result.mergeBase && [...frontier.values()].every((side) => side === BOTH))) {
    const [commit, side] = [...frontier].reduce((a, b) => (b[0].depth > a[0].depth ? b : a));
    frontier.delete(commit);
    if (side === BOTH) result.mergeBase ??= commit;
    else if (side === HEAD) result.ahead.push(commit);
    else result.behind++;
    for (const parent of commit.parents) reach(parent, side);
  }
  result.ahead.reverse();
  return result;
}
