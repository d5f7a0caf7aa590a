import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { HttpError } from "../errors.ts";
import { commitBytes, treeBytes } from "../git/objects.ts";
import type { Repo } from "../model/repo.ts";

/** Runs the git program on a repository, and gives what it printed. */
export type RunGit = (args: string[], input?: Buffer | string, env?: Record<string, string>) => Promise<Buffer>;

const settings = [
  "uploadpack.allowAnySHA1InWant=true",
  "uploadpack.allowFilter=true",
  "receive.advertiseAtomic=false",
  "receive.hideRefs=refs/pull",
].flatMap((setting) => ["-c", setting]);

function runnerIn(location: Record<string, string>): RunGit {
  return (args, input, extra) =>
    new Promise((resolve, reject) => {
      // With no HOME and no system file, nobody's own configuration of git changes what the sandbox does.
      const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", ...location, ...extra };
      const options = { cwd: location.GIT_DIR, env, encoding: "buffer", maxBuffer: Number.POSITIVE_INFINITY } as const;
      const child = execFile("git", ["--bare", ...settings, ...args], options, (error, stdout, stderr) => {
        if (!error) resolve(stdout);
        else if (error.code === "ENOENT") reject(new HttpError(500, "The sandbox needs the git program on its PATH."));
        else reject(new HttpError(422, `${stderr}`.trim()));
      });
      // Git may stop reading early, and then its exit code says why.
      child.stdin?.on("error", () => {}).end(input);
    });
}

/** A copy on disk of a repository's objects, for the git program to read. The objects in memory remain the truth. */
export class Mirror {
  private readonly repo: Repo;
  private readonly folder: string;
  private readonly objects: string;
  private readonly written = new Set<string>();

  constructor(repo: Repo, folder: string) {
    this.repo = repo;
    this.folder = folder;
    this.objects = join(folder, "objects");
    mkdirSync(this.objects, { recursive: true });
  }

  /** Each use has its own copy of the refs as they are now, so requests need not wait for one another. */
  async use<Result>(work: (git: RunGit) => Promise<Result>): Promise<Result> {
    this.writeObjects();
    const view = mkdtempSync(join(this.folder, "refs-"));
    try {
      this.writeRefs(view);
      return await work(runnerIn({ GIT_DIR: view, GIT_OBJECT_DIRECTORY: this.objects }));
    } finally {
      rmSync(view, { recursive: true, force: true });
    }
  }

  /** Notes objects that git has stored by itself. */
  holds(shas: string[]): void {
    for (const sha of shas) this.written.add(sha);
  }

  private writeRefs(view: string): void {
    const { refs, pulls, defaultBranch } = this.repo;
    const heads = pulls.map(({ number, headSha }) => [`refs/pull/${number}/head`, headSha]);
    mkdirSync(join(view, "refs"));
    writeFileSync(join(view, "HEAD"), `ref: refs/heads/${defaultBranch}\n`);
    writeFileSync(join(view, "packed-refs"), [...refs, ...heads].map(([ref, sha]) => `${sha} ${ref}\n`).join(""));
  }

  private writeObjects(): void {
    const { blobs, trees, commits } = this.repo.git;
    for (const [sha, blob] of blobs) this.write("blob", sha, () => blob);
    for (const [sha, tree] of trees) this.write("tree", sha, () => treeBytes(tree));
    for (const [sha, commit] of commits) this.write("commit", sha, () => commit.raw ?? commitBytes(commit));
  }

  private write(kind: string, sha: string, bytes: () => Buffer): void {
    if (this.written.has(sha)) return;
    const content = bytes();
    const folder = join(this.objects, sha.slice(0, 2));
    mkdirSync(folder, { recursive: true });
    const object = Buffer.concat([Buffer.from(`${kind} ${content.length}\0`), content]);
    writeFileSync(join(folder, sha.slice(2)), deflateSync(object));
    this.written.add(sha);
  }
}
