import { HttpError } from "../errors.ts";
import type { Entry, Signature } from "../git/objects.ts";
import type { Repo } from "../model/repo.ts";
import { toStamp } from "../model/values.ts";
import type { RunGit } from "./mirror.ts";

const HASH_BYTES = 20;
const MAX_FILE_BYTES = 100 * 1024 * 1024;

/** Splits what `git cat-file --batch` printed. */
function* objectsIn(batch: Buffer): Generator<{ sha: string; kind: string; content: Buffer }> {
  for (let start = 0; start < batch.length; ) {
    const body = batch.indexOf("\n", start) + 1;
    const [sha = "", kind = "", size] = batch.toString("latin1", start, body - 1).split(" ");
    yield { sha, kind, content: batch.subarray(body, body + Number(size)) };
    start = body + Number(size) + 1;
  }
}

function addTree({ git }: Repo, sha: string, content: Buffer): void {
  const entries = new Map<string, Entry>();
  for (let start = 0; start < content.length; ) {
    const [space, end] = [content.indexOf(" ", start), content.indexOf(0, start)];
    const mode = content.toString("latin1", start, space).padStart(6, "0");
    start = end + 1 + HASH_BYTES;
    entries.set(content.toString("utf8", space + 1, end), { mode, sha: content.toString("hex", end + 1, start) });
  }
  if (git.addTree(entries) !== sha) throw new HttpError(422, "The sandbox keeps only file names that are UTF-8.");
}

/** As on GitHub, the address alone links a commit to an account, whoever pushed it. */
function signatureIn({ world }: Repo, line = ""): Signature {
  const [, name = "", email = "", seconds = "0"] = /^(.*?) ?<(.*)> (\d+)/.exec(line) ?? [];
  const login = /^(?:\d+\+)?(.+)@users\.noreply\.github\.com$/.exec(email.toLowerCase())?.[1];
  return { name, email, date: toStamp(Number(seconds) * 1000), account: world.users.get(login ?? "") };
}

function addCommit(repo: Repo, raw: Buffer): void {
  const [header = "", ...paragraphs] = raw.toString().split("\n\n");
  const values = (key: string): string[] =>
    header.split("\n").flatMap((line) => (line.startsWith(`${key} `) ? line.slice(key.length + 1) : []));
  const fields = {
    tree: values("tree").join(),
    parents: values("parent"),
    author: signatureIn(repo, values("author")[0]),
    committer: signatureIn(repo, values("committer")[0]),
    message: paragraphs.join("\n\n").trimEnd(),
  };
  repo.git.addCommit(fields, raw);
}

/** Reads into memory what a pushed commit needs and no ref has yet. Gives the hashes of those objects. */
export async function importCommit(repo: Repo, git: RunGit, tip: string): Promise<string[]> {
  if (repo.git.commits.has(tip)) return [];
  const parentsFirst = ["--topo-order", "--reverse"];
  const listed = await git(["rev-list", "--objects", "--no-object-names", ...parentsFirst, tip, "--not", "--all"]);
  const objects = [...objectsIn(await git(["cat-file", "--batch"], listed))];
  for (const { sha, kind, content } of objects) {
    if (kind === "tag") throw new HttpError(422, "The sandbox keeps only lightweight tags.");
    if (content.length > MAX_FILE_BYTES) throw new HttpError(422, "A file exceeds the size limit of 100 MB.");
    if (kind === "tree") addTree(repo, sha, content);
    if (kind === "blob") repo.git.addBlob(content);
  }
  // These come last, so that a refused push leaves no commit without its files.
  for (const { sha, kind, content } of objects) {
    if (kind === "commit" && !repo.git.commits.has(sha)) addCommit(repo, content);
  }
  return objects.map(({ sha }) => sha);
}
