import type { RepoClient } from "../../github/client/client.ts";
import { Blocked } from "../../github/client/errors.ts";
import { keepBlob } from "../../github/read/blobs.ts";
import type { Priority } from "../../github/write/budget.ts";
import { commitOnBranch, type WantedCommit } from "../../github/write/commit-on-branch.ts";
import { LostRace } from "../../github/write/commits.ts";
import { fastForward, makeCommit, moveOf, type TreeEntry, uploadBlob } from "../../github/write/deliveries.ts";
import { type Draft, hashOf } from "./draft.ts";
import { foldersAbove, isInline } from "./files.ts";

// GitHub states no limit for one GraphQL commit, and ends any request after ten seconds.
const inOneWrite = { files: 200, bytes: 4 * 1024 * 1024 };

interface Target {
  branch: string;
  /** Absent if the branch has yet to be made. */
  tip?: string;
  parents: string[];
  message: string;
  priority: Priority;
  /** The binary files that this try or an earlier one has uploaded, and the way to store that list. */
  uploads: { done: string[]; keep(): Promise<void> };
}

/** The deletions that writing a file over a folder, or a folder over a file, carries out by itself. */
function impliedDeletions({ changes }: Draft): Set<string> {
  const written = [...changes].flatMap(([path, entry]) => (entry === null ? [] : path));
  const [files, folders] = [new Set(written), new Set(written.flatMap(foldersAbove))];
  const isReplaced = (path: string): boolean => folders.has(path) || foldersAbove(path).some((each) => files.has(each));
  return new Set([...changes.keys()].filter((path) => changes.get(path) === null && isReplaced(path)));
}

/** The files, if GraphQL can commit them: it knows no modes and no second parent. */
function plainFilesOf(draft: Draft, { parents, tip }: Target): WantedCommit["files"] | undefined {
  const { before, changes, contents } = draft;
  const files: WantedCommit["files"] = [...changes].map(([path, entry]) => [
    path,
    (entry && contents.get(path)) || null,
  ]);
  const hasModes = [...changes].some(([path, entry]) => entry?.includes(":") || before.get(path)?.includes(":"));
  const bytes = files.reduce((sum, [, content]) => sum + (content?.length ?? 0), 0);
  const isSmall = files.length <= inOneWrite.files && bytes <= inOneWrite.bytes;
  const followsTip = parents.length === 1 && (tip ?? parents[0]) === parents[0];
  return followsTip && isSmall && !hasModes && impliedDeletions(draft).size === 0 ? files : undefined;
}

async function entriesOf(repo: RepoClient, draft: Draft, { uploads, priority }: Target): Promise<TreeEntry[]> {
  const implied = impliedDeletions(draft);
  const entries: TreeEntry[] = [];
  for (const [path, entry] of draft.changes) {
    const [, mode = "100644"] = (entry ?? draft.before.get(path) ?? "").split(":");
    const bytes = draft.fresh.has(path) ? draft.contents.get(path) : undefined;
    if (entry === null) {
      if (!implied.has(path)) entries.push({ path, mode, sha: null });
    } else if (bytes && isInline(bytes)) {
      entries.push({ path, mode, content: bytes.toString() });
    } else {
      if (bytes && !uploads.done.includes(hashOf(entry))) {
        uploads.done.push(await uploadBlob(repo, bytes, priority));
        await uploads.keep();
      }
      entries.push({ path, mode, sha: hashOf(entry) });
    }
  }
  return entries;
}

async function write(repo: RepoClient, draft: Draft, target: Target): Promise<string> {
  const { branch, parents, message, priority } = target;
  const isRestOnly = (repo.github.caches.restOnlyUntil.get(`${repo.address.id}`) ?? 0) > repo.github.now();
  const files = isRestOnly ? undefined : plainFilesOf(draft, target);
  if (files) {
    if (target.tip === undefined) await fastForward(repo, branch, undefined, draft.from, priority);
    const outcome = await commitOnBranch(repo, { branch, parent: draft.from, message, files }, priority);
    if (outcome.kind === "made") return outcome.commit;
    if (outcome.kind === "raced") throw new LostRace(outcome.message);
    if (outcome.kind === "protected") throw new Blocked(outcome.message);
  }
  const entries = await entriesOf(repo, draft, target);
  const commit = await makeCommit(repo, { from: draft.from, entries, parents, message }, priority);
  await fastForward(repo, branch, files ? draft.from : target.tip, commit, priority);
  return commit;
}

/** Commits the draft to the branch, whole or not at all. Either way of writing fails if the branch has moved. */
export async function writeDraft(repo: RepoClient, draft: Draft, target: Target): Promise<string> {
  // The gate measures these next.
  for (const bytes of draft.contents.values()) if (isInline(bytes)) keepBlob(repo, bytes);
  const commit = await write(repo, draft, target);
  const { pushes, now } = repo.github;
  pushes.note(moveOf(repo, target.branch, target.tip ?? draft.from, commit), now());
  return commit;
}
