import type { Runtime } from "../../engine/runtime.ts";
import type { RepoClient } from "../../github/client/client.ts";
import { Blocked } from "../../github/client/errors.ts";
import { keepBlob, pointerKind, readBlob } from "../../github/read/blobs.ts";
import type { TreeEntry } from "../../github/write/deliveries.ts";
import type { Tree } from "../../protocol/model/facts.ts";
import type { WorkRefusal } from "../../protocol/work/refusals.ts";
import { checkClashes, checkSecrets, type DeliveredFile, foldersAbove, isInline } from "./files.ts";

/** What a delivery does to the tree of the commit `from`. Each path has its new entry, or null to be deleted. */
export interface Draft {
  from: string;
  before: Tree;
  changes: Map<string, string | null>;
  files: DeliveredFile[];
}

function whole<Read>(read: Read | undefined): Read {
  if (read === undefined) throw new Blocked("The repository is too large to be read whole.");
  return read;
}

function hashOf(entry: string): string {
  return entry.split(":")[0] ?? "";
}

/** A merge starts from the base's tree, so nothing that it takes from the base passes through the agent's hands. */
export async function draftOf(
  { git }: Runtime,
  repo: RepoClient,
  { parent, merge, files }: { parent: string; merge?: string; files: DeliveredFile[] },
): Promise<Draft | WorkRefusal> {
  const from = merge ?? parent;
  const trees = await Promise.all([git.knownTree(repo, from), git.knownTree(repo, parent)]);
  const [before, parents] = [whole(trees[0]), whole(trees[1])];
  const given = new Map(files.map(({ path, entry }) => [path, entry]));
  const [ours, theirs] = merge
    ? (await Promise.all([git.compare(repo, merge, parent), git.compare(repo, parent, merge)])).map(
        (side) => whole(side).files,
      )
    : [];
  const taken = new Map(theirs);
  const conflicts = (ours ?? []).filter(
    ([path, entry]) => taken.has(path) && taken.get(path) !== entry && !given.has(path),
  );
  if (conflicts.length > 0) return { code: "unresolved-conflict", paths: conflicts.map(([path]) => path) };
  // A tree that has been read holds such a path only in its redacted form.
  const hidden = (ours ?? []).filter(([path]) => /redacted-[\da-f]{32}/.test(path));
  if (hidden.length > 0) return { code: "secret-in-delivery", paths: hidden.map(([path]) => path) };
  const changes = new Map(
    [...new Map([...(ours ?? []), ...given])].filter(([path, entry]) => (before.get(path) ?? null) !== entry),
  );
  const inRepository = new Set([...before.values(), ...parents.values()].map(hashOf));
  const fresh = files.filter(({ entry }) => entry !== null && !inRepository.has(hashOf(entry)));
  const readEarlier = (path: string): Promise<Buffer[]> => {
    const entries = [before.get(path), parents.get(path)].flatMap((entry) =>
      entry && !pointerKind(entry) ? entry : [],
    );
    return Promise.all([...new Set(entries)].map((entry) => readBlob(repo, hashOf(entry))));
  };
  return (
    checkClashes(before, changes) ?? (await checkSecrets(fresh, readEarlier)) ?? { from, before, changes, files: fresh }
  );
}

/** The tree's entries. Each new binary file is uploaded first, unless `uploads` has it from an earlier try. */
export async function entriesOf(
  repo: RepoClient,
  { before, changes, files }: Draft,
  uploads: { has(hash: string): boolean; add(bytes: Buffer): Promise<void> },
): Promise<TreeEntry[]> {
  // The gate measures these next.
  const fresh = new Map(files.map(({ path, bytes }) => [path, keepBlob(repo, bytes)]));
  const written = [...changes].flatMap(([path, entry]) => (entry === null ? [] : path));
  const [filesWritten, foldersWritten] = [new Set(written), new Set(written.flatMap(foldersAbove))];
  const entries: TreeEntry[] = [];
  for (const [path, entry] of changes) {
    const [, mode = "100644"] = (entry ?? before.get(path) ?? "").split(":");
    const bytes = fresh.get(path);
    if (entry === null) {
      const isReplaced = foldersWritten.has(path) || foldersAbove(path).some((folder) => filesWritten.has(folder));
      if (!isReplaced) entries.push({ path, mode, sha: null });
    } else if (bytes && isInline(bytes)) {
      entries.push({ path, mode, content: bytes.toString() });
    } else {
      if (bytes && !uploads.has(hashOf(entry))) await uploads.add(bytes);
      entries.push({ path, mode, sha: hashOf(entry) });
    }
  }
  return entries;
}
