import { LRUCache } from "lru-cache";

/** A push, as its webhook told of it. `branch` is a digest of the name, and `repo` may be a fork. */
export interface Move {
  repo: number;
  branch: string;
  before: string;
  after: string;
}

type Branch = Pick<Move, "repo" | "branch">;

// After this long, GitHub's reads are believed over a webhook, since the next push's may have been lost.
const trustedMs = 30_000;
const movesKept = 20;

/** The pushes of the last moments, which GitHub's reads may not show yet. */
export class Pushes {
  readonly #heard = new LRUCache<string, (Move & { at: number })[]>({ max: 2000 });

  constructor(private readonly now: () => number) {}

  #recent({ repo, branch }: Branch): (Move & { at: number })[] {
    return (this.#heard.get(`${repo} ${branch}`) ?? []).filter(({ at }) => Math.abs(this.now() - at) < trustedMs);
  }

  note(move: Move, at: number): void {
    const others = this.#recent(move).filter(({ before, after }) => before !== move.before || after !== move.after);
    const moves = [...others, { ...move, at }].sort((a, b) => a.at - b.at);
    this.#heard.set(`${move.repo} ${move.branch}`, moves.slice(-movesKept));
  }

  /** Where these pushes took the branch from `commit`. If they go round in a circle, the read has to decide. */
  follow(branch: Branch, commit: string): string {
    const next = new Map(this.#recent(branch).map(({ before, after }) => [before, after]));
    const passed = new Set<string>();
    let tip = commit;
    for (; next.has(tip); tip = next.get(tip) ?? tip) {
      if (passed.has(tip)) return commit;
      passed.add(tip);
    }
    return tip;
  }

  heardAt(branch: Branch, commit: string): number | undefined {
    return this.#recent(branch).findLast(({ after }) => after === commit)?.at;
  }

  /** Whether the last push that was heard of took the branch from one commit to the other. */
  endedWith(branch: Branch, before: string, after: string): boolean {
    const last = this.#recent(branch).at(-1);
    return last?.before === before && last.after === after;
  }
}
