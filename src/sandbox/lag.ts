import { createHash } from "node:crypto";

/** The ways in which GitHub's reads trail its writes. Each is off at 0. Times are by the sandbox's clock. */
export interface LagSettings {
  /** How long after a push a pull request shows its old head, in reads and in webhooks other than `synchronize`. */
  headsMs: number;
  /** How long after a ref has moved it reads as before, with the files, commits and checks that are asked for by it. */
  refsMs: number;
  /** How long lists leave out a new item. */
  listsMs: number;
  /** How long a new issue, pull request, comment or pushed commit answers 404 or 422. */
  newMs: number;
  /** The chance that a push or a read within one of those times does lag. Below 1, a stale read can follow a fresh one. */
  chance: number;
  /** The chance that any read of a repository answers 404 or 422. It never strikes one address twice running. */
  missing: number;
  /** The chance that a new comment's `updated_at` is a second after its `created_at`. */
  stamps: number;
  seed: number;
}

/** `true` is every kind at its usual size. In an object, what is left out is off. */
export type LagOption = boolean | Partial<LagSettings>;

type Delay = "headsMs" | "refsMs" | "listsMs" | "newMs";

const noLag: LagSettings = { headsMs: 0, refsMs: 0, listsMs: 0, newMs: 0, chance: 1, missing: 0, stamps: 0, seed: 0 };

export const usualLag: LagSettings = {
  headsMs: 3000,
  refsMs: 1500,
  listsMs: 2000,
  newMs: 1000,
  chance: 0.5,
  missing: 0.01,
  stamps: 0.2,
  seed: 0,
};

/** Knows what is new, by id, and decides what lags. Only what happens while lag is on can lag. */
export class Lag {
  private settings = noLag;
  private readonly now: () => number;
  /** When each recent id was given out, oldest first. */
  private readonly createdAt = new Map<number, number>();
  private readonly justMissed = new Set<string>();
  private reads = 0;

  constructor(now: () => number, option: LagOption = false) {
    this.now = now;
    this.set(option);
  }

  set(option: LagOption): void {
    this.settings = option === true ? usualLag : { ...noLag, ...(option || {}) };
  }

  note(id: number): void {
    const { headsMs, refsMs, listsMs, newMs } = this.settings;
    const longest = Math.max(headsMs, refsMs, listsMs, newMs);
    for (const [old, at] of this.createdAt) {
      if (at + longest > this.now()) break;
      this.createdAt.delete(old);
    }
    if (longest > 0) this.createdAt.set(id, this.now());
  }

  /** Makes something as good as old. */
  forget(id: number): void {
    this.createdAt.delete(id);
  }

  /** The end of a list in order of ids: the items that are new enough to lag in this way. */
  recent<T extends { id: number }>(delay: Delay, items: readonly T[]): T[] {
    return items.slice(items.findLastIndex(({ id }) => !this.isNew(delay, id)) + 1);
  }

  /** Whether this one read misses the thing with that id. */
  misses(delay: Delay, id: number): boolean {
    return this.isNew(delay, id) && this.roll(`read ${this.reads++}`, this.settings.chance);
  }

  /** Whether a push is slow to reach its pull request. All reads agree on that. */
  holdsBack(pushId: number): boolean {
    return this.roll(`push ${pushId}`, this.settings.chance);
  }

  skewsStamp(commentId: number): boolean {
    return this.roll(`stamp ${commentId}`, this.settings.stamps);
  }

  losesRead(path: string): boolean {
    if (this.justMissed.delete(path) || this.settings.missing === 0) return false;
    const lost = this.roll(`read ${this.reads++}`, this.settings.missing);
    if (lost) this.justMissed.add(path);
    return lost;
  }

  private isNew(delay: Delay, id: number): boolean {
    const span = this.settings[delay];
    return span > 0 && this.now() < (this.createdAt.get(id) ?? -Infinity) + span;
  }

  private roll(key: string, chance: number): boolean {
    if (chance <= 0 || chance >= 1) return chance >= 1;
    return createHash("sha1").update(`${this.settings.seed} ${key}`).digest().readUInt32BE() < chance * 2 ** 32;
  }
}
