import { isEnforced } from "../../github/read/enforcement.ts";
import { openTasks, pullOfTask } from "../../protocol/model/lookups.ts";
import { noteForCards } from "../../store/card-notes.ts";
import { projectionKeys, workspaceNotes } from "../../store/keys.ts";
import type { RepoRecord } from "../../store/repos.ts";
import type { Runtime } from "../runtime.ts";

const pullsPerPage = 500;

/** No webhook that the App gets says that a branch's rules have changed. While they have not, GitHub answers 304. */
async function followEnforcement({ store, github, now }: Runtime, repo: RepoRecord): Promise<void> {
  const state = store.state(repo.workspace);
  const bases = new Set<string>();
  for (const task of await openTasks(state)) {
    if (task.repo === repo.id) bases.add((await pullOfTask(state, task))?.base ?? repo.defaultBranch);
  }
  for (const base of bases) {
    const enforced = await isEnforced(github.repo(repo), base, 0);
    await noteForCards(store, repo.workspace, workspaceNotes.enforced(repo.id, base), enforced, now());
  }
}

/** Earlier versions left passes standing on former heads and closed pull requests. They are looked for once. */
async function findOutdatedPasses({ store, now }: Runtime, workspace: number): Promise<void> {
  if (await store.notes.get(workspace, workspaceNotes.passesReviewed)) return;
  const keys = new Set(await store.projections.passes(workspace));
  for (let after: string | undefined = ""; after !== undefined && keys.size > 0; ) {
    const pulls = await store.state(workspace).page("pull", pullsPerPage, after);
    for (const { repo, head, state, merge } of pulls.map(({ document }) => document)) {
      if (state !== "closed") keys.delete(projectionKeys.check(repo, head));
      if (state === "merged" && merge) keys.delete(projectionKeys.check(repo, merge.commit));
    }
    after = pulls.at(-1)?.key as string | undefined;
  }
  for (const key of keys) await store.projections.markDirty(workspace, key, "outdated", now());
  await store.notes.set(workspace, workspaceNotes.passesReviewed, true);
}

/** Ends a sweep: finds what GitHub shows that has gone out of date without any act. */
export async function refreshStale(runtime: Runtime, repo: RepoRecord): Promise<void> {
  const { store, now, wake } = runtime;
  if (!(await store.state(repo.workspace).get("workspace", ""))) return;
  await findOutdatedPasses(runtime, repo.workspace);
  await followEnforcement(runtime, repo);
  if (await store.projections.next(repo.workspace, "publish", now())) wake("publish", repo.workspace);
}
