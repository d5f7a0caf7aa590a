import { Postponed } from "../github/client/errors.ts";
import { workspaceNotes } from "../store/keys.ts";
import type { PublishContext } from "./context.ts";

const listsTrailMs = 4000;

/**
 * Looks for a write that may have been made. A list can show a new item late, so that it is missing is believed only
 * when a look some seconds after the first says so too. Until then the write is postponed.
 */
export async function findOwnWrite<Found>(
  { store, workspace, now }: PublishContext,
  key: string,
  look: () => Promise<Found | undefined>,
): Promise<Found | undefined> {
  const note = workspaceNotes.unseen(key);
  const [lookedAt, missedAt] = [now(), await store.notes.get(workspace, note)];
  const found = await look();
  const believedAt = (missedAt ?? lookedAt) + listsTrailMs;
  if (found === undefined && lookedAt < believedAt) {
    if (missedAt === undefined) await store.notes.set(workspace, note, lookedAt);
    throw new Postponed("GitHub's lists may not show an earlier try yet.", believedAt);
  }
  if (missedAt !== undefined) await store.notes.set(workspace, note, undefined);
  return found;
}
