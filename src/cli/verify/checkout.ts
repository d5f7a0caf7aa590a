import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { lstat, readdir, readFile, readlink } from "node:fs/promises";
import { join } from "node:path";
import { blobHash } from "../../github/read/blobs.ts";

// GitHub refuses a larger blob, so such a file can only be in Git LFS.
const maxBlobBytes = 100 * 1024 * 1024;

/** The paths of a checkout's files and links. No link is followed, and a submodule counts as one file. */
export async function pathsIn(root: string, folder = ""): Promise<string[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true });
  if (folder !== "" && entries.some(({ name }) => name === ".git")) return [folder.slice(0, -1)];
  const paths: string[][] = [];
  for (const entry of entries.filter(({ name }) => name !== ".git")) {
    const path = folder + entry.name;
    paths.push(entry.isDirectory() ? await pathsIn(root, `${path}/`) : [path]);
  }
  return paths.flat();
}

async function lfsPointer(file: string, size: number): Promise<Buffer> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return Buffer.from(`version https://git-lfs.github.com/spec/v1\noid sha256:${hash.digest("hex")}\nsize ${size}\n`);
}

/**
 * The blobs that git could have checked out as this file, written as the ledger writes them. Git itself is not asked,
 * since the clone's own attributes could have it overlook a change.
 */
export async function blobsOf(root: string, path: string): Promise<string[]> {
  const file = join(root, path);
  const stats = await lstat(file);
  if (stats.isSymbolicLink()) return [`${blobHash(await readlink(file, { encoding: "buffer" }))}:120000`];
  if (!stats.isFile()) return [];
  const bytes = stats.size > maxBlobBytes ? undefined : await readFile(file);
  const withUnixLines =
    bytes && !bytes.includes(0) && Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  const hashes = [bytes, withUnixLines, await lfsPointer(file, stats.size)].flatMap((each) =>
    each ? [blobHash(each)] : [],
  );
  // Windows keeps no mode.
  const modes = process.platform === "win32" ? ["", ":100755"] : [stats.mode & 0o100 ? ":100755" : ""];
  return hashes.flatMap((hash) => modes.map((mode) => hash + mode));
}
