import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Measure } from "../protocol/expectations.ts";
import { maxMeasuredBytes, type Tree } from "../protocol/facts.ts";
import { sortedFiles } from "../protocol/paths.ts";
import type { Change } from "../protocol/pull.ts";
import { type Config, rosterPath } from "../protocol/roster.ts";
import type { Files } from "../protocol/values.ts";
import { maxConfigBytes, readConfig } from "../syntax/config.ts";
import { measure } from "../syntax/measure.ts";
import { holdsSecret, redact, redactPaths } from "../syntax/secrets.ts";
import type { RepoClient } from "./client.ts";
import { ifPresent, unlessStatus } from "./trouble.ts";

const maxTreeFiles = 500_000;
const maxCommits = 10_000;
// A comparison lists no more files than this, and does not say when it has stopped.
const comparedFiles = 300;
const plainFile = "100644";
const submodule = "160000";
const parallelReads = 8;

export interface Comparison {
  files: Files;
  commits: { sha: string; message: string; author?: string }[];
  /** The base is an ancestor of the head. */
  forward: boolean;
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

async function configIn(file: Buffer): Promise<Config> {
  // With its brackets, YAML would read the word as a list.
  return readConfig((await redact(file.toString())).replaceAll("[redacted]", "redacted"));
}

/** Reads what a commit holds. That never changes, so it is cached by hash. */
export class Git {
  readonly #trees = new LRUCache<string, Tree>({
    max: 2000,
    maxSize: 200_000,
    sizeCalculation: (tree) => tree.size + 5,
  });
  readonly #blobs = new LRUCache<string, Buffer>({
    // However small a Buffer is, it can keep 8 KB alive.
    max: 1000,
    maxSize: 8 * 1024 * 1024,
    sizeCalculation: (blob) => blob.length + 300,
  });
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
    if (!(await ifPresent(this.#walk(client, commit, "", files)))) return undefined;
    const paths = await redactPaths([...files.keys()]);
    const tree = new Map([...files.values()].map((blob, index) => [paths[index] ?? "", blob]));
    // A file that is named like another's redacted name would hide it.
    if (tree.size < files.size) return undefined;
    this.#trees.set(key, tree);
    return tree;
  }

  async tree(client: RepoClient, commit: string): Promise<Tree | undefined> {
    const key = `${client.address.id}:${commit}`;
    const known = this.#trees.get(key) ?? this.#readingTrees.get(key);
    if (known) return known;
    const reading = this.#readTree(client, commit, key).finally(() => this.#readingTrees.delete(key));
    this.#readingTrees.set(key, reading);
    return reading;
  }

  async blob(client: RepoClient, blob: string): Promise<Buffer> {
    const [file_sha = "", mode] = blob.split(":");
    const key = `${client.address.id}:${file_sha}`;
    const known = mode === submodule ? Buffer.alloc(0) : this.#blobs.get(key);
    if (known) return known;
    const { content } = await client.read((rest, where) => rest.git.getBlob({ ...where, file_sha }));
    const bytes = Buffer.from(content, "base64");
    this.#blobs.set(key, bytes);
    return bytes;
  }

  async sha256(client: RepoClient, blob: string): Promise<string> {
    return createHash("sha256")
      .update(await this.blob(client, blob))
      .digest("hex");
  }

  async tip(client: RepoClient, branch: string): Promise<string | undefined> {
    const reading = client.read((rest, where) => rest.git.getRef({ ...where, ref: `heads/${branch}` }));
    return (await unlessEmpty(reading))?.object.sha;
  }

  /** The head against its merge base with `base`. Undefined if that can't be read whole. */
  async compare(client: RepoClient, base: string, head: string): Promise<Comparison | undefined> {
    const page = (number: number) =>
      client.read((rest, where) =>
        rest.repos.compareCommitsWithBasehead({ ...where, basehead: `${base}...${head}`, per_page: 100, page: number }),
      );
    const [first, tree] = await Promise.all([ifPresent(page(1)), this.tree(client, head)]);
    if (!first || !tree || first.total_commits > maxCommits) return undefined;
    const commits = [...first.commits];
    for (let number = 2; commits.length < first.total_commits; number++) {
      const more = (await page(number)).commits;
      if (more.length === 0) return undefined;
      commits.push(...more);
    }
    let files: Files;
    if (first.files && first.files.length < comparedFiles) {
      const paths = first.files
        .flatMap((file) => [file.filename, file.status === "renamed" ? (file.previous_filename ?? []) : []])
        .flat();
      files = sortedFiles([...new Set(await redactPaths(paths))].map((path) => [path, tree.get(path) ?? null]));
    } else {
      const before = await this.tree(client, first.merge_base_commit.sha);
      if (!before) return undefined;
      files = changedBetween(before, tree);
    }
    const listed = commits.map(({ sha, commit, author }) => ({ sha, message: commit.message, author: author?.login }));
    return { files, commits: listed, forward: first.merge_base_commit.sha === base };
  }

  async change(client: RepoClient, span: { base: string; baseCommit?: string; head: string }): Promise<Change> {
    // By its hash, since a tag may share the branch's name. The tree is asked for now to save a round trip.
    const [base] = await Promise.all([span.baseCommit ?? this.tip(client, span.base), this.tree(client, span.head)]);
    const comparison = base === undefined ? undefined : await this.compare(client, base, span.head);
    if (!comparison) return { whole: false, files: [], commits: [], leaks: [] };
    const { files, commits } = comparison;
    const leaks: string[] = [];
    for (const { sha, message } of commits) if (await holdsSecret(message)) leaks.push(sha);
    const change: Change = { whole: true, files, commits: commits.map(({ sha }) => sha), leaks };
    const blob = files.find(([path]) => path === rosterPath)?.[1];
    if (!blob) return change;
    const config = await configIn(await this.blob(client, blob));
    return { ...change, rosterFault: config.kind === "broken" ? config.fault : null };
  }

  async measure(
    client: RepoClient,
    files: Files,
    options: { tokens: boolean; forbid: string[] },
  ): Promise<Measure | undefined> {
    const blobs = files.flatMap(([, blob]) => blob ?? []);
    const texts: string[] = [];
    let bytes = 0;
    for (let start = 0; start < blobs.length; start += parallelReads) {
      const read = await Promise.all(blobs.slice(start, start + parallelReads).map((blob) => this.blob(client, blob)));
      for (const content of read.filter((each) => !each.includes(0))) {
        bytes += content.length;
        if (bytes > maxMeasuredBytes) return undefined;
        texts.push(content.toString());
      }
    }
    return measure(texts, options);
  }

  /** The paidan.yml of the default branch. */
  async config(client: RepoClient): Promise<Config> {
    const file = await ifPresent(client.read((rest, where) => rest.repos.getContent({ ...where, path: rosterPath })));
    if (!file) return { kind: "absent" };
    if (!("content" in file) || file.size > maxConfigBytes) {
      return { kind: "broken", fault: { line: 1, cause: `expected a file of at most ${maxConfigBytes / 1024} KB` } };
    }
    return configIn(Buffer.from(file.content, "base64"));
  }
}
