import { openTasks } from "../protocol/model/lookups.ts";
import { type NoteKey, projectionKeys } from "./keys.ts";
import type { Store } from "./store.ts";

/** Stores something that status cards warn of, and has them looked at again if it has changed. */
export async function noteForCards<Value extends string | boolean>(
  store: Store,
  workspace: number,
  name: NoteKey<Value>,
  value: NoInfer<Value> | undefined,
  now: number,
): Promise<void> {
  if (value === (await store.notes.get(workspace, name))) return;
  for (const { number } of await openTasks(store.state(workspace))) {
    await store.projections.markDirty(workspace, projectionKeys.card(number), "lagging", now);
  }
  await store.notes.set(workspace, name, value);
}
