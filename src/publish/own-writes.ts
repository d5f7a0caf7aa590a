import type { RepoClient } from "../github/client/client.ts";
import { Postponed } from "../github/client/errors.ts";
import type { Priority } from "../github/write/budget.ts";
import { workspaceNotes } from "../store/keys.ts";
import type { PublishContext } from "./context.ts";
import { findComment, findIssue, withMarker } from "./markers.ts";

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

/** One try at a write that must be made once. `begin` stores that it is being sent. */
interface Try {
  /** What its marker says. */
  id: string;
  /** An earlier try may have got through. */
  unsure?: boolean;
  begin(): Promise<void>;
  priority?: Priority;
}

export async function commentOnce(
  context: PublishContext,
  client: RepoClient,
  { issue_number, body }: { issue_number: number; body: string },
  { id, unsure, begin, priority = "call" }: Try,
): Promise<void> {
  if (unsure && (await findOwnWrite(context, id, () => findComment(client, issue_number, id)))) return;
  const comment = { issue_number, body: withMarker(body, id) };
  await client.write(priority, (rest, where) => rest.issues.createComment({ ...where, ...comment }), begin);
}

/** Gives the issue's number. */
export async function openIssueOnce(
  context: PublishContext,
  client: RepoClient,
  { title, labels, body }: { title: string; labels: string[]; body: string },
  { id, unsure, begin, priority = "call" }: Try,
): Promise<number> {
  const found = unsure ? await findOwnWrite(context, id, () => findIssue(client, id)) : undefined;
  const issue = { title, labels, body: withMarker(body, id) };
  return (
    found ?? (await client.write(priority, (rest, where) => rest.issues.create({ ...where, ...issue }), begin)).number
  );
}
