import type { RepoClient } from "../github/client.ts";
import { readPull } from "../github/pulls.ts";
import type { PullSnapshot } from "../protocol/pull.ts";
import { type Thread, threadKey } from "../protocol/values.ts";
import { clientFor, type Runtime } from "./runtime.ts";

/**
 * One pass over what is due in a workspace. All of it had arrived before the pass began, so whatever the pass reads
 * from GitHub is fresh for all of it, and is read once.
 */
export class Round {
  /** The inbox items that it has taken up. */
  readonly taken = new Set<number>();
  /** What its own reads added to the inbox: acts by their keys, and pull requests by their threads. */
  readonly turnedUp = new Set<string | undefined>();
  /** By thread, the stamp of a label whose webhook came before the reads, which therefore began after it was applied. */
  readonly announced = new Map<string | undefined, number>();
  readonly #read = new Map<string, Promise<unknown>>();

  constructor(
    readonly runtime: Runtime,
    readonly workspace: number,
  ) {}

  once<Result>(name: string, read: () => Promise<Result>): Promise<Result> {
    const known = this.#read.get(name);
    if (known) return known as Promise<Result>;
    const reading = read();
    this.#read.set(name, reading);
    reading.catch(() => this.#read.delete(name));
    return reading;
  }

  forgetReads(): void {
    this.#read.clear();
    this.turnedUp.clear();
  }

  has(name: string): boolean {
    return this.#read.has(name);
  }

  client(repo: number): Promise<RepoClient> {
    return this.once(`client ${repo}`, () => clientFor(this.runtime, repo));
  }

  /** A content repository that is archived or out of reach. Its gates fail, so that the rest of the work can go on. */
  async isAway(repo: number): Promise<boolean> {
    return repo !== this.workspace && (await this.client(repo)).address.active === false;
  }

  /** Notes a pull request that was read along with others. Undefined has it read again when it is next needed. */
  sawPull(key: string, snapshot: PullSnapshot | undefined): void {
    if (snapshot) this.#read.set(`pull ${key}`, Promise.resolve(snapshot));
    else this.#read.delete(`pull ${key}`);
  }

  /** `trusted` stands in for a read: a webhook's copy of a pull request that agrees with what is stored. */
  async pull(pull: Thread, trusted?: PullSnapshot): Promise<PullSnapshot | undefined> {
    const name = `pull ${threadKey(pull)}`;
    const isTrusted = trusted && threadKey(trusted) === threadKey(pull) && !this.has(name);
    if (isTrusted && !(await this.isAway(pull.repo))) return trusted;
    return this.once(name, async () => readPull(await this.client(pull.repo), pull.number));
  }
}
