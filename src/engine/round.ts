import type { RepoClient } from "../github/client.ts";
import { greenChecks, isMaintainer, readPull } from "../github/queries.ts";
import { httpFailure, isPermanent } from "../github/trouble.ts";
import type { Facts } from "../protocol/facts.ts";
import type { Change, PullSnapshot } from "../protocol/pull.ts";
import { threadKey } from "../protocol/values.ts";
import { clientFor, type Runtime } from "./runtime.ts";

// GitHub fails for good on some very large comparisons. After this many tries the gate fails rather than hangs.
const triesBeforeUnreadable = 4;
const unreadable: Change = { whole: false, files: [], commits: [], leaks: [] };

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
  facts(attempts = 0, trusted?: PullSnapshot): Facts {
    const { git, store, now } = this.runtime;
    const read = <Result>(name: string, repo: number, ask: (client: RepoClient) => Promise<Result>): Promise<Result> =>
      this.once(name, async () => ask(await this.client(repo)));
    const orUnreadable = (error: unknown): Change => {
      const status = httpFailure(error)?.status;
      if (status === 422 || (status !== undefined && !isPermanent(error) && attempts >= triesBeforeUnreadable))
        return unreadable;
      throw error;
    };
    return {
      get now() {
        return now();
      },
      pull: async (pull) => {
        const name = `pull ${threadKey(pull)}`;
        const isTrusted = trusted && threadKey(trusted) === threadKey(pull) && !this.has(name);
        if (isTrusted && !(await this.isAway(pull.repo))) return trusted;
        return read(name, pull.repo, (client) => readPull(client, pull.number));
      },
      change: (repo, span) =>
        read(`change ${repo} ${JSON.stringify(span)}`, repo, (client) => git.change(client, span)).catch(orUnreadable),
      tree: async (repo, commit) =>
        (await this.isAway(repo))
          ? undefined
          : read(`tree ${repo} ${commit}`, repo, (client) => git.tree(client, commit)),
      tip: (repo, branch) => read(`tip ${repo} ${branch}`, repo, (client) => git.tip(client, branch)),
      measure: (repo, files, options) =>
        read(`measure ${repo} ${JSON.stringify([files, options])}`, repo, (client) =>
          git.measure(client, files, options),
        ),
      sha256: async (repo, blob) => git.sha256(await this.client(repo), blob),
      greenChecks: (repo, commit) => read(`checks ${repo} ${commit}`, repo, (client) => greenChecks(client, commit)),
      isMaintainer: (repo, account) =>
        read(`role ${repo} ${account.id}`, repo, (client) => isMaintainer(client, account)),
      hasToken: (agent) => store.tokens.exists(this.workspace, agent),
      clock: (task, owner) => store.clocks.read(this.workspace, task, owner),
    };
  }
}
