import { LRUCache } from "lru-cache";
import { type Config, rosterPath } from "../../protocol/identity/roster.ts";
import type { Tree } from "../../protocol/model/facts.ts";
import { sortedFiles } from "../../protocol/model/paths.ts";
import type { Change } from "../../protocol/model/pull.ts";
import type { Account, DiffSize, Files } from "../../protocol/model/values.ts";
import { brokenConfig, maxConfigBytes } from "../../syntax/roster-file.ts";
import { holdsSecret, redactPaths } from "../../text/secrets.ts";
import type { RepoClient } from "../client/client.ts";
import { ifPresent, unlessStatus } from "../client/errors.ts";
import { Blobs, bytesOf, contentIn, pointerKind } from "./blobs.ts";
import { configIn } from "./roster-file.ts";

const maxTreeFiles = 500_000;
const maxCommits = 10_000;
// A comparison lists no more files than this, and does not say when it has stopped.
const comparedFiles = 300;
const plainFile = "100644";

export interface Comparison {
  files: Files;
  commits: { sha: string; message: string; author?: string; authorId?: number }[];
  /** The base is an ancestor of the head. */
  forward: boolean;
  size?: DiffSize;
}

export function changedBetween(before: Tree, after: Tree): Files {
  const paths = new Set([...before.keys(), ...after.keys()]);
  const changed = [...paths].filter((path) => before.get(path) !== after.get(path));
  return sortedFiles(changed.map((path) => [path, after.get(path) ?? null]));
}

/** Undefined if the branch is not there, or the repository has no commits, for which GitHub answers 409. */
export function unlessEmpty<Result>(reading: Promise<Result>): Promise<Result | undefined> {
  return unlessStatus(reading, 404, 409);
}

function authorsOf(commits: Comparison["commits"]): Account[] {
  const accounts = commits.flatMap(({ author: login, authorId: id }) => (login && id ? { id, login } : []));
  return [...new Map(accounts.map((account) => [account.id, account])).values()];
}

/** Reads what a commit holds. That never changes, so it is cached by hash. */
export class Git {
  readonly blobs = new Blobs();
  /** The roster file of each commit, as `configAt` has proven it. */
  readonly configs = new LRUCache<string, Config>({ max: 500 });
  readonly #trees = new LRUCache<string, Tree>({
    max: 2000,
    maxSize: 200_000,
    sizeCalculation: (tree) => tree.size + 5,
  });
  /** Rosters, by repository and hash, that have been seen to be no link. */
  readonly #plainRosters = new LRUCache<string, true>({ max: 1000 });
  readonly #readingTrees = new Map<string, Promise<Tree | undefined>>();

  async #walk(client: RepoClient, tree_sha: string, folder: string, files: Map<string, string>): Promise<boolean> {
    const whole = await client.read((rest, where) => rest.git.getTree({ ...where, tree_sha, recursive: "1" }));
    const level = whole.truncated
      ? await client.read((rest, where) => rest.git.getTree({ ...where, tree_sha }))
      : whole;
    if (level.truncated) return false;
    for (const { path, type, sha, mode } of level.tree) {
      if (type !== "tree") files.set(folder + path, mode === plainFile ? sha : `${sha}:${mode}`);
      else if (whole.truncated && !(await this.#walk(client, sha, `${folder}${path}/`, files))) return false;
    }
    return files.size <= maxTreeFiles;
  }

  async #readTree(client: RepoClient, commit: string, key: string): Promise<Tree | undefined> {
    const files = new Map<string, string>();
    if (!(await this.#walk(client, commit, "", files))) return undefined;
    const paths = await redactPaths([...files.keys()]);
    const tree = new Map([...files.values()].map((blob, index) => [paths[index] ?? "", blob]));
    // A file that is named like another's redacted name would hide it.
    if (tree.size < files.size) return undefined;
    this.#trees.set(key, tree);
    return tree;
  }

  /** Undefined if it can't be read whole. Throws if GitHub does not know the commit. */
  async knownTree(client: RepoClient, commit: string): Promise<Tree | undefined> {
    const key = `${client.address.id}:${commit}`;
    const known = this.#trees.get(key) ?? this.#readingTrees.get(key);
    if (known) return known;
    const reading = this.#readTree(client, commit, key).finally(() => this.#readingTrees.delete(key));
    this.#readingTrees.set(key, reading);
    return reading;
  }

  tree(client: RepoClient, commit: string): Promise<Tree | undefined> {
    return ifPresent(this.knownTree(client, commit));
  }

  async #tip(client: RepoClient, branch: string): Promise<string> {
    return (await client.read((rest, where) => rest.git.getRef({ ...where, ref: `heads/${branch}` }))).object.sha;
  }

  tip(client: RepoClient, branch: string): Promise<string | undefined> {
    return unlessEmpty(this.#tip(client, branch));
  }

  /** The head against its merge base with `base`. Undefined if that can't be read whole. */
  compare(client: RepoClient, base: string, head: string): Promise<Comparison | undefined> {
    return ifPresent(this.#compare(client, base, head));
  }

  async #compare(client: RepoClient, base: string, head: string): Promise<Comparison | undefined> {
    const page = (number: number) =>
      client.read((rest, where) =>
        rest.repos.compareCommitsWithBasehead({ ...where, basehead: `${base}...${head}`, per_page: 100, page: number }),
      );
    const [first, tree] = await Promise.all([page(1), this.knownTree(client, head)]);
    if (!tree || first.total_commits > maxCommits) return undefined;
    const commits = [...first.commits];
    for (let number = 2; commits.length < first.total_commits; number++) {
      const more = (await page(number)).commits;
      if (more.length === 0) return undefined;
      commits.push(...more);
    }
    let files: Files;
    let size: DiffSize | undefined;
    if (first.files && first.files.length < comparedFiles) {
      const listed = first.files;
      const total = (of: "additions" | "deletions"): number => listed.reduce((sum, file) => sum + file[of], 0);
      size = { files: listed.length, added: total("additions"), removed: total("deletions") };
      const paths = first.files
        .flatMap((file) => [file.filename, file.status === "renamed" ? (file.previous_filename ?? []) : []])
        .flat();
      files = sortedFiles([...new Set(await redactPaths(paths))].map((path) => [path, tree.get(path) ?? null]));
    } else {
      const before = await this.knownTree(client, first.merge_base_commit.sha);
      if (!before) return undefined;
      files = changedBetween(before, tree);
    }
    const listed = commits.map(({ sha, commit, author }) => ({
      sha,
      message: commit.message,
      author: author?.login,
      authorId: author?.id,
    }));
    return { files, size, commits: listed, forward: first.merge_base_commit.sha === base };
  }

  /** Throws if GitHub does not know the base or the head, which may only be new. */
  async change(client: RepoClient, span: { base: string; baseCommit?: string; head: string }): Promise<Change> {
    // By its hash, since a tag may share the branch's name.
    const base = span.baseCommit ?? (await this.#tip(client, span.base));
    const comparison = await this.#compare(client, base, span.head);
    if (!comparison) return { whole: false, files: [], commits: [], leaks: [] };
    const { files, commits } = comparison;
    const leaks: string[] = [];
    for (const { sha, message } of commits) if (await holdsSecret(message)) leaks.push(sha);
    const change: Change = {
      whole: true,
      files,
      commits: commits.map(({ sha }) => sha),
      against: base,
      size: comparison.size,
      authors: authorsOf(commits),
      leaks,
    };
    const blob = files.find(([path]) => path === rosterPath)?.[1];
    if (!blob) return change;
    const config = await configIn(await this.blobs.content(client, blob));
    return { ...change, rosterFault: config.kind === "broken" ? config.fault : null };
  }

  /** GitHub answers for a link with the file that it points to, so only the tree tells the two apart. */
  async #isLink(client: RepoClient, sha: string, commit: string | undefined): Promise<boolean> {
    const key = `${client.address.id}:${sha}`;
    if (this.#plainRosters.has(key)) return false;
    const tip = commit ?? (await this.tip(client, client.address.defaultBranch));
    const entry = tip === undefined ? undefined : (await this.tree(client, tip))?.get(rosterPath);
    if (entry?.startsWith(sha) && !pointerKind(entry)) this.#plainRosters.set(key, true);
    return pointerKind(entry ?? "") === "link";
  }

  /** The paidan.yml of a commit or, with none, of the default branch. */
  async config(client: RepoClient, commit?: string): Promise<Config> {
    const file = await ifPresent(
      client.read((rest, where) =>
        rest.repos.getContent({ ...where, path: rosterPath, ...(commit && { ref: commit }) }),
      ),
    );
    if (!file) return { kind: "absent" };
    if ("target" in file) return configIn({ cause: "link" });
    if (!("content" in file) || file.size > maxConfigBytes) {
      const size = `${maxConfigBytes / 1024} KB`;
      return brokenConfig(1, { zh: `应为不超过 ${size} 的文件`, en: `expected a file of at most ${size}` });
    }
    return configIn((await this.#isLink(client, file.sha, commit)) ? { cause: "link" } : contentIn(bytesOf(file)));
  }
}
