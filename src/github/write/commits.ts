import { isUtf8 } from "node:buffer";
import { genesis, type LedgerHead } from "../../ledger/chain.ts";
import { isSegmentPath, readLines } from "../../ledger/segments.ts";
import { botFolder } from "../../protocol/model/record-files.ts";
import type { TreeItem } from "../client/caches.ts";
import type { RepoClient } from "../client/client.ts";
import { Blocked, hasStatus, httpFailure, ifPresent } from "../client/errors.ts";
import { keepBlob, readBlob } from "../read/blobs.ts";
import type { Priority } from "./budget.ts";
import { commitOnBranch, namesProtection, type WantedCommit } from "./commit-on-branch.ts";

/** Where a branch stands. One that does not exist yet has no commit. */
export interface Tip {
  branch: string;
  commit?: string;
  tree?: string;
  /** The repository has no commit at all. */
  isEmpty?: true;
  /** The files and folders at the top. */
  root: Map<string, TreeItem>;
}

export interface Push {
  from?: string;
  to?: string;
}

/** New content, a blob that the repository already has, or with null a deletion. */
export type Edit = { content: Buffer; executable?: boolean } | { blob: string | null };

function itemsOf(tree: { tree: (TreeItem & { path: string })[]; truncated: boolean }): Map<string, TreeItem> {
  if (tree.truncated) throw new Blocked("A folder that holds the records has more entries than GitHub lists.");
  return new Map(tree.tree.map(({ path, mode, sha }) => [path, { mode, sha }]));
}

/** With the bot's `own` last push, a ref that still shows the branch as it was before that is taken to be stale. */
export async function readTip(repo: RepoClient, branch: string, own?: Push): Promise<Tip> {
  const read = () => ifPresent(repo.read((rest, where) => rest.git.getRef({ ...where, ref: `heads/${branch}` })));
  let commit: string | undefined;
  try {
    // A branch that is wrongly thought missing could have its records passed over, so one 404 is not enough.
    commit = ((await read()) ?? (await read()))?.object.sha;
  } catch (error) {
    if (hasStatus(error, 409)) return { branch, isEmpty: true, root: new Map() };
    throw error;
  }
  if (commit === undefined) return { branch, root: new Map() };
  return tipAt(repo, branch, (commit === own?.from && own.to) || commit);
}

async function tipAt(repo: RepoClient, branch: string, commit: string): Promise<Tip> {
  const [{ roots }, key] = [repo.github.caches, `${repo.address.id}:${commit}`];
  let snapshot = roots.get(key);
  if (!snapshot) {
    const { tree } = await repo.read((rest, where) => rest.git.getCommit({ ...where, commit_sha: commit }));
    const root = itemsOf(await repo.read((rest, where) => rest.git.getTree({ ...where, tree_sha: tree.sha })));
    snapshot = { tree: tree.sha, root };
    roots.set(key, snapshot);
  }
  return { branch, commit, ...snapshot };
}

/** The blob of each file under `.paidan/`, by its whole path. */
export async function listBotFiles(repo: RepoClient, { root }: Tip): Promise<Map<string, string>> {
  const folder = root.get(botFolder);
  if (folder?.mode !== "040000") return new Map();
  const tree = await repo.read((rest, where) => rest.git.getTree({ ...where, tree_sha: folder.sha, recursive: "1" }));
  const files = [...itemsOf(tree)].filter(([, { mode }]) => mode.startsWith("100"));
  return new Map(files.map(([path, { sha }]) => [`${botFolder}/${path}`, sha]));
}

async function sourceOf(
  repo: RepoClient,
  edit: Edit,
  priority: Priority,
): Promise<{ sha: string | null } | { content: string }> {
  if ("blob" in edit) return { sha: edit.blob };
  // What the bot has just written is what it needs next.
  keepBlob(repo, edit.content);
  if (isUtf8(edit.content)) return { content: edit.content.toString() };
  const blob = { content: edit.content.toString("base64"), encoding: "base64" };
  return { sha: (await repo.write(priority, (rest, where) => rest.git.createBlob({ ...where, ...blob }))).sha };
}

/** The branch moved on while the commit was being made. */
export class LostRace extends Error {}

/** The branch's protection does not let the App commit. */
export class Protected extends Blocked {}

function protectionOf({ address }: RepoClient, branch: string, message: string): Protected {
  return new Protected(
    `The protection of ${branch} in ${address.name} refuses the records. Let the App bypass it. ${message}`,
  );
}

async function moveBranch(repo: RepoClient, { branch, commit }: Tip, sha: string): Promise<void> {
  try {
    await repo.write("overdue", (rest, where) =>
      commit === undefined
        ? rest.git.createRef({ ...where, ref: `refs/heads/${branch}`, sha })
        : rest.git.updateRef({ ...where, ref: `heads/${branch}`, sha, force: false }),
    );
  } catch (error) {
    if (!hasStatus(error, 403, 409, 422)) throw error;
    // Protection and a lost race share their statuses.
    const message = httpFailure(error)?.message ?? "";
    if (namesProtection(message)) throw protectionOf(repo, branch, message);
    const raced = hasStatus(error, 409) || /fast.forward|already exists/i.test(message);
    throw raced || (await readTip(repo, branch)).commit !== commit ? new LostRace(message) : error;
  }
}

/** Only the contents call can make a repository's first commit, and it takes one file. Any others follow. */
async function commitFirst(
  repo: RepoClient,
  { branch }: Tip,
  edits: Map<string, Edit>,
  message: string,
  priority: Priority,
): Promise<Tip> {
  const [path, edit] = [...edits].find(([each]) => !each.startsWith(`${botFolder}/`)) ?? [];
  if (path === undefined || !edit || !("content" in edit)) throw new Blocked(`${repo.address.name} has no commit yet.`);
  const file = { path, message, content: edit.content.toString("base64") };
  const { commit } = await repo
    .write(priority, (rest, where) => rest.repos.createOrUpdateFileContents({ ...where, ...file }))
    .catch((error) => Promise.reject(hasStatus(error, 409) ? new LostRace(`${error}`) : error));
  const tip = { branch, commit: commit.sha, tree: commit.tree?.sha, root: new Map() };
  const others = new Map([...edits].filter(([each]) => each !== path));
  return others.size === 0 ? tip : commitEdits(repo, tip, others, message, priority);
}

/** Undefined where it takes REST: GraphQL makes no branch, sets no mode and takes no blob by its hash. */
async function commitInOneWrite(
  repo: RepoClient,
  { branch, commit: parent }: Tip,
  edits: Map<string, Edit>,
  message: string,
  priority: Priority,
): Promise<Tip | undefined> {
  const isPlain = (edit: Edit): boolean => ("blob" in edit ? edit.blob === null : !edit.executable);
  if (parent === undefined || ![...edits.values()].every(isPlain)) return undefined;
  const files: WantedCommit["files"] = [...edits].map(([path, edit]) => [
    path,
    "content" in edit ? keepBlob(repo, edit.content) : null,
  ]);
  const outcome = await commitOnBranch(repo, { branch, parent, message, files }, priority);
  if (outcome.kind === "raced") throw new LostRace(outcome.message);
  if (outcome.kind === "protected") throw protectionOf(repo, branch, outcome.message);
  if (outcome.kind !== "made") return undefined;
  const { commit, tree, root } = outcome;
  repo.github.caches.roots.set(`${repo.address.id}:${commit}`, { tree, root });
  return { branch, commit, tree, root };
}

/** One commit on top of `tip`, or the first of a new branch. It lands whole or not at all. */
export async function commitEdits(
  repo: RepoClient,
  tip: Tip,
  edits: Map<string, Edit>,
  message: string,
  priority: Priority = "lagging",
): Promise<Tip> {
  if (tip.isEmpty) return commitFirst(repo, tip, edits, message, priority);
  const made = await commitInOneWrite(repo, tip, edits, message, priority);
  if (made) return made;
  const items = await Promise.all(
    [...edits].map(async ([path, edit]) => {
      const mode = "content" in edit && edit.executable ? ("100755" as const) : ("100644" as const);
      return { path, mode, type: "blob" as const, ...(await sourceOf(repo, edit, priority)) };
    }),
  );
  const tree = await repo.write(priority, (rest, where) =>
    rest.git.createTree({ ...where, base_tree: tip.tree, tree: items }),
  );
  const parents = tip.commit === undefined ? [] : [tip.commit];
  // A commit that is begun is finished, or the writes so far would be wasted.
  const { sha } = await repo.write("overdue", (rest, where) =>
    rest.git.createCommit({ ...where, message, tree: tree.sha, parents }),
  );
  const snapshot = { tree: tree.sha, root: itemsOf(tree) };
  repo.github.caches.roots.set(`${repo.address.id}:${sha}`, snapshot);
  await moveBranch(repo, tip, sha);
  return { branch: tip.branch, commit: sha, ...snapshot };
}

interface FoundLedger {
  branch: string;
  tip: Tip;
  /** As the last segment claims: nothing has been verified. */
  head: LedgerHead;
  /** Each segment's path and blob, in order. */
  segments: [string, string][];
}

async function ledgerOn(repo: RepoClient, branch: string): Promise<FoundLedger | undefined> {
  const tip = await readTip(repo, branch);
  const segments = [...(await listBotFiles(repo, tip))].filter(([path]) => isSegmentPath(path));
  const [path, blob] = segments.sort(([a], [b]) => (a < b ? -1 : 1)).at(-1) ?? [];
  if (path === undefined || blob === undefined) return undefined;
  const lines = [...readLines([{ path, text: (await readBlob(repo, blob)).toString() }])];
  const { seq, hash } = lines.findLast((line) => line.kind === "entry")?.entry ?? genesis;
  return { branch, tip, head: { seq, hash }, segments };
}

/** The longest ledger on any of the branches. Of equals, the first named. */
export async function findLedger(repo: RepoClient, branches: string[]): Promise<FoundLedger | undefined> {
  const found = await Promise.all([...new Set(branches)].map((branch) => ledgerOn(repo, branch)));
  return found.filter((ledger) => ledger !== undefined).sort((a, b) => b.head.seq - a.head.seq)[0];
}
