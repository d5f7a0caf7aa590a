import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { commitId, type Git, GitError, gitAt, layOut } from "./git.ts";

export interface Remote {
  url: string;
  /** Asked for only when something must be fetched. */
  token(): Promise<string>;
  /** Called after a failure, since the token may have been revoked. */
  forgetToken(): void;
}

/** The objects of one repository, shared by all the jobs on it, so that a job costs a fetch and not a clone. */
export class Mirror {
  readonly objects: string;
  readonly #repository: string;
  readonly #git: Git;
  #lastFetch: Promise<unknown> = Promise.resolve();

  constructor(readonly folder: string) {
    this.#repository = join(folder, "mirror.git");
    this.objects = join(this.#repository, "objects");
    this.#git = gitAt(this.#repository);
  }

  /** One fetch at a time, since jobs that start together mostly need the same commits. */
  fetch(remote: Remote, commits: string[], signal?: AbortSignal): Promise<void> {
    const fetching = this.#lastFetch.then(() => this.#fetch(remote, [...new Set(commits.map(commitId))], signal));
    this.#lastFetch = fetching.catch(remote.forgetToken);
    return fetching;
  }

  async #fetch({ url, token }: Remote, commits: string[], signal?: AbortSignal): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await layOut(this.#repository, { HEAD: "ref: refs/heads/none\n" });
    // A fetch that was cut off may have left a commit without its files, so its mere presence proves nothing.
    if (await this.#succeeds(["rev-list", "--quiet", "--objects", ...commits, "--not", "--all"])) return;
    const credential = Buffer.from(`x-access-token:${await token()}`).toString("base64");
    await this.#git(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", url, ...commits], {
      config: {
        "http.extraHeader": `Authorization: Basic ${credential}`,
        "http.lowSpeedLimit": "1",
        "http.lowSpeedTime": "60",
      },
      signal,
      timeout: 3_600_000,
    });
    // These only tell the next fetch what is here, so losing a race for them to another runner is harmless.
    const updates = commits.map((commit, index) => `update refs/latest/${index} ${commit}\n`);
    await this.#succeeds(["update-ref", "--stdin"], updates.join(""));
  }

  #succeeds(args: string[], input?: string): Promise<boolean> {
    return this.#git(args, { input }).then(
      () => true,
      (error) => (error instanceof GitError ? false : Promise.reject(error)),
    );
  }
}
