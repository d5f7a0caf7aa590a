import type { RepoClient } from "../client/client.ts";
import { hasStatus, httpFailure, unlessStatus } from "../client/errors.ts";
import { branchDigest } from "../webhooks/inbox-payloads.ts";
import type { Move } from "../webhooks/pushes.ts";
import type { Priority } from "./budget.ts";
import { LostRace } from "./commits.ts";

export type TreeEntry = { path: string; mode: string } & ({ sha: string | null } | { content: string });

/** What is begun is finished ahead of other writes, or the writes so far would be wasted. */
function finishing(priority: Priority): Priority {
  return priority === "oldest" ? priority : "overdue";
}

/** The first commit past `parent`, up to `tip`, whose message has this line. */
export async function findCommit(
  repo: RepoClient,
  parent: string,
  tip: string,
  line: string,
): Promise<string | undefined> {
  if (parent === tip) return undefined;
  for (let page = 1, seen = 0; ; page++) {
    const { commits, total_commits } = await repo.read((rest, where) =>
      rest.repos.compareCommitsWithBasehead({ ...where, basehead: `${parent}...${tip}`, per_page: 100, page }),
    );
    const found = commits.find(({ commit }) => commit.message.split("\n").includes(line));
    seen += commits.length;
    if (found || seen >= total_commits || commits.length === 0) return found?.sha;
  }
}

/** Whether `commit` is `tip` or is in its history. False for a commit that GitHub does not know. */
export async function isAncestor(repo: RepoClient, commit: string, tip: string): Promise<boolean> {
  if (commit === tip) return true;
  const comparing = repo.read((rest, where) =>
    rest.repos.compareCommitsWithBasehead({ ...where, basehead: `${tip}...${commit}`, per_page: 1 }),
  );
  return (await unlessStatus(comparing, 404, 422))?.merge_base_commit.sha === commit;
}

export function readCommit(repo: RepoClient, commit_sha: string): Promise<{ message: string; tree: { sha: string } }> {
  return repo.read((rest, where) => rest.git.getCommit({ ...where, commit_sha }));
}

export async function uploadBlob(repo: RepoClient, bytes: Buffer, priority: Priority): Promise<string> {
  const blob = { content: bytes.toString("base64"), encoding: "base64" };
  return (await repo.write(priority, (rest, where) => rest.git.createBlob({ ...where, ...blob }))).sha;
}

/** Makes a commit that no branch holds yet. Its tree is that of `from`, with the entries applied. */
export async function makeCommit(
  repo: RepoClient,
  { from, entries, parents, message }: { from: string; entries: TreeEntry[]; parents: string[]; message: string },
  priority: Priority,
): Promise<string> {
  const base_tree = (await readCommit(repo, from)).tree.sha;
  const items = entries.map((entry) => ({
    ...entry,
    mode: entry.mode as "100644",
    type: entry.mode === "160000" ? ("commit" as const) : ("blob" as const),
  }));
  const { sha: tree } =
    items.length === 0
      ? { sha: base_tree }
      : await repo.write(priority, (rest, where) => rest.git.createTree({ ...where, base_tree, tree: items }));
  return (
    await repo.write(finishing(priority), (rest, where) => rest.git.createCommit({ ...where, message, tree, parents }))
  ).sha;
}

export function moveOf({ address }: RepoClient, branch: string, before: string, after: string): Move {
  return { repo: address.id, branch: branchDigest(branch), before, after };
}

/** Makes the branch or fast-forwards it, and never forces. */
export async function fastForward(
  repo: RepoClient,
  branch: string,
  from: string | undefined,
  sha: string,
  priority: Priority,
): Promise<void> {
  try {
    await repo.write(finishing(priority), (rest, where) =>
      from === undefined
        ? rest.git.createRef({ ...where, ref: `refs/heads/${branch}`, sha })
        : rest.git.updateRef({ ...where, ref: `heads/${branch}`, sha, force: false }),
    );
  } catch (error) {
    const message = httpFailure(error)?.message ?? "";
    const raced = hasStatus(error, 409, 422) && /fast.forward|already exists|does not exist/i.test(message);
    throw raced ? new LostRace(message) : error;
  }
}

async function openPullFrom(repo: RepoClient, branch: string): Promise<number | undefined> {
  const head = `${repo.where.owner}:${branch}`;
  const pulls = await repo.read((rest, where) => rest.pulls.list({ ...where, head, state: "open" }));
  return pulls[0]?.number;
}

/** GitHub allows one open pull request from a branch to a base, so a repeat opens no second. */
export async function ensurePull(
  repo: RepoClient,
  pull: { head: string; base: string; title: string; body: string },
  /** The pull request that it must follow. An older one from the branch can't, and is closed. */
  after: number,
  priority: Priority,
): Promise<number> {
  const pull_number = await openPullFrom(repo, pull.head);
  if (pull_number !== undefined && pull_number >= after) return pull_number;
  if (pull_number !== undefined)
    await repo.write(finishing(priority), (rest, where) =>
      rest.pulls.update({ ...where, pull_number, state: "closed" }),
    );
  try {
    return (await repo.write(finishing(priority), (rest, where) => rest.pulls.create({ ...where, ...pull }))).number;
  } catch (error) {
    // The list has yet to show the pull request, or GitHub has yet to see the branch.
    const isEarly = hasStatus(error, 422) && /already exists|"head"/i.test(httpFailure(error)?.message ?? "");
    throw isEarly ? new LostRace(`${error}`) : error;
  }
}
