import type { Store } from "./store.ts";

/** The note that says whether a branch requires the check. */
export function enforcedNote(repo: number, branch: string): string {
  return `enforced:${repo}:${branch}`;
}

/** Stores something that status cards warn of, and has them looked at again if it has changed. */
export async function noteForCards(
  store: Store,
  workspace: number,
  name: string,
  value: string | boolean | undefined,
  now: number,
): Promise<void> {
  if (value === (await store.notes.get(workspace, name))) return;
  for (const { number } of await store.state(workspace).find("task", { equal: ["open"] })) {
    await store.projections.markDirty(workspace, `card:${number}`, "lagging", now);
  }
  await store.notes.set(workspace, name, value);
}
