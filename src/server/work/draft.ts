import type { Runtime } from "../../engine/runtime.ts";
import type { RepoClient } from "../../github/client/client.ts";
import { Blocked } from "../../github/client/errors.ts";
import { pointerKind, readBlob } from "../../github/read/blobs.ts";
import type { Tree } from "../../protocol/model/facts.ts";
import type { WorkRefusal } from "../../protocol/work/refusals.ts";
import { checkClashes, checkSecrets, type DeliveredFile } from "./files.ts";

/** What a delivery does to the tree of the commit `from`. Each path has its new entry, or null to be deleted. */
export interface Draft {
  from: string;
  before: Tree;
  changes: Map<string, string | null>;
  /** The bytes of each file that the agent gave. */
  contents: Map<string, Buffer>;
  /** Those of them that the repository has no blob for. */
  fresh: Set<string>;
}

function whole<Read>(read: Read | undefined): Read {
  if (read === undefined) throw new Blocked("The repository is too large to be read whole.");
  return read;
}

export function hashOf(entry: string): string {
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
    checkClashes(before, changes) ??
    (await checkSecrets(fresh, readEarlier)) ?? {
      from,
      before,
      changes,
      contents: new Map(files.map(({ path, bytes }) => [path, bytes])),
      fresh: new Set(fresh.map(({ path }) => path)),
    }
  );
}
