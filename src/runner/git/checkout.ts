import { copyFile, lstat, mkdir, open, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { commitId, type Git, gitAt, itemsOf, layOut } from "./git.ts";

export interface FileContent {
  path: string;
  /** In base64. Null stands for a file that is deleted. */
  content: string | null;
  executable: boolean;
}

/** Overrides any `.gitattributes`, so that bytes are checked out, compared and shown as they are. */
const plainBytes = "* -text -ident !filter !working-tree-encoding !diff !merge\n";

function borrowObjects(repository: string, objects: string, head: string): Promise<void> {
  return layOut(repository, {
    HEAD: `${head}\n`,
    "objects/info/alternates": `${objects}\n`,
    "info/attributes": plainBytes,
  });
}

/**
 * Removes a folder that a program has worked in, and may have made read-only. No step follows a link. Node's own `rm`
 * starts on every file at once, which for a large checkout takes tens of MB and holds up all other jobs' files.
 */
export async function removeFolder(folder: string): Promise<void> {
  const stats = await lstat(folder).catch(() => undefined);
  if (!stats) return;
  // chmod would follow a link that stands in the folder's place.
  if (!stats.isDirectory()) return rm(folder, { force: true });
  await execa("rm", ["-rf", "--", folder]).catch(async () => {
    await execa("chmod", ["-R", "--", "u+rwX", folder], { reject: false });
    await rm(folder, { recursive: true, force: true, maxRetries: 2 });
  });
}

/**
 * A working folder for one run. It has two repositories. The program gets the `.git` inside, and may do what it likes
 * with it. The runner reads the folder only through the one beside it, whose index says what the folder began as.
 */
export class Checkout {
  readonly tree: string;
  readonly git: Git;
  readonly #repository: string;

  constructor(readonly folder: string) {
    this.tree = join(folder, "checkout");
    this.#repository = join(folder, "runner.git");
    this.git = gitAt(this.#repository, this.tree);
  }

  get index(): string {
    return join(this.#repository, "index");
  }

  /** Writes the commit's files, or only those that differ if the folder already holds another commit's. */
  async fill(objects: string, commit: string): Promise<void> {
    await mkdir(this.tree, { recursive: true });
    await borrowObjects(this.#repository, objects, commitId(commit));
    await this.git(["read-tree", "-u", "--reset", commit]);
  }

  async addProgramsRepository(objects: string, commit: string): Promise<void> {
    await borrowObjects(join(this.tree, ".git"), objects, commit);
    await copyFile(this.index, join(this.tree, ".git/index"));
  }

  /** Must come before git reads the folder, once a program has been started in it. */
  dropSettings(): Promise<void> {
    return layOut(this.#repository, { "info/attributes": plainBytes });
  }

  /** The paths that `to` has changed since it parted from `from`. */
  async pathsChanged(from: string, to: string): Promise<string[]> {
    if (from === to) return [];
    return itemsOf(
      await this.git(["diff", "--name-only", "--no-renames", "-z", `${commitId(from)}...${commitId(to)}`]),
    );
  }

  /** The paths that are not the same in the two commits. */
  async pathsDiffering(one: string, other: string): Promise<string[]> {
    return itemsOf(await this.git(["diff", "--name-only", "--no-renames", "-z", commitId(one), commitId(other)]));
  }

  /** The first `maxBytes` of that change, as a patch. */
  async diff(from: string, to: string, maxBytes: number): Promise<{ text: string; isWhole: boolean }> {
    const path = join(this.#repository, "review.diff");
    await this.git(["diff", `--output=${path}`, `${commitId(from)}...${commitId(to)}`]);
    const file = await open(path);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(maxBytes + 1)).finally(() => file.close());
    return { text: buffer.toString("utf8", 0, Math.min(bytesRead, maxBytes)), isWhole: bytesRead <= maxBytes };
  }

  /** Merges the commit into the folder, and gives the paths that are left with conflicts. */
  async merge(commit: string): Promise<string[]> {
    try {
      await this.git(["merge", "--quiet", "--no-commit", "--no-ff", commitId(commit)]);
      return [];
    } catch (error) {
      const conflicts = itemsOf(await this.git(["diff", "--name-only", "--diff-filter=U", "-z"]));
      if (conflicts.length === 0) throw error;
      await this.countAsUnchanged(conflicts);
      return conflicts;
    }
  }

  async has(path: string): Promise<boolean> {
    return (await lstat(join(this.tree, path)).catch(() => undefined)) !== undefined;
  }

  /** A link in the way is replaced and never followed, since a repository's links may point anywhere. */
  async write({ path, content, executable }: FileContent): Promise<void> {
    const names = path.split("/");
    if (names.some((name) => /^(\.{0,2}|\.git)$/i.test(name)))
      throw new Error(`${path} is not a path in a repository.`);
    let folder = this.tree;
    for (const name of names.slice(0, -1)) {
      folder = join(folder, name);
      if ((await lstat(folder).catch(() => undefined))?.isDirectory()) continue;
      if (content === null) return;
      await rm(folder, { force: true });
      await mkdir(folder);
    }
    const file = join(this.tree, path);
    await rm(file, { recursive: true, force: true });
    if (content !== null) await writeFile(file, content, { encoding: "base64", mode: executable ? 0o755 : 0o644 });
  }

  async countAsUnchanged(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    const input = paths.map((path) => `${path}\0`).join("");
    await this.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input });
  }
}
