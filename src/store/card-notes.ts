import { type NoteKey, projectionKeys, workspaceNotes } from "./keys.ts";
import type { Store } from "./store.ts";

export const enforcedNote = workspaceNotes.enforced;

/** Stores something that status cards warn of, and has them looked at again if it has changed. */
export async function noteForCards<Value extends string | boolean>(
  store: Store,
  workspace: number,
  name: NoteKey<Value>,
  value: NoInfer<Value> | undefined,
  now: number,
): Promise<void> {
  if (value === (await store.notes.get(workspace, name))) return;
  for (const { number } of await store.state(workspace).find("task", { equal: ["open"] })) {
    await store.projections.markDirty(workspace, projectionKeys.card(number), "lagging", now);
  }
  await store.notes.set(workspace, name, value);
}
