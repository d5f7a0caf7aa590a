import type { RepoClient } from "../../github/client/client.ts";
import { hasStatus, unlessStatus } from "../../github/client/errors.ts";
import { isEnforced } from "../../github/read/enforcement.ts";
import { isOver } from "../../protocol/model/task.ts";
import { renderCard } from "../../render/card.ts";
import { loadContext } from "../../render/load-context.ts";
import { noteForCards } from "../../store/card-notes.ts";
import { slots, workspaceNotes } from "../../store/keys.ts";
import type { Projection } from "../../store/projections.ts";
import type { PublishContext } from "../context.ts";
import { digest, findComment, withMarker } from "../markers.ts";
import { findOwnWrite } from "../own-writes.ts";
import { keepsMissing } from "../retry.ts";

export interface ShownCard {
  comment: number;
  digest: string;
  postedAt?: number;
}

const enforcementKeptMs = 60_000;
// How long GitHub may both deny a new comment and leave it out of the thread's list.
const newForMs = 60_000;

async function enforcementFor(context: PublishContext, repo: number, base: string | undefined): Promise<boolean> {
  const { store, workspace, now } = context;
  const client = await context.repo(repo);
  const branch = base ?? client.address.defaultBranch;
  const [note, enforced] = [workspaceNotes.enforced(repo, branch), await isEnforced(client, branch, enforcementKeptMs)];
  if ((await store.notes.get(workspace, note)) === undefined) await store.notes.set(workspace, note, enforced);
  else await noteForCards(store, workspace, note, enforced, now());
  return enforced;
}

/** Undefined if the card has been deleted. A 404 alone does not show that. */
async function edit(
  client: RepoClient,
  projection: Projection<ShownCard>,
  { issue_number, comment }: { issue_number: number; comment: number },
  send: (comment: number) => Promise<{ id: number }>,
): Promise<{ id: number } | undefined> {
  try {
    return await send(comment);
  } catch (error) {
    if (hasStatus(error, 410)) return undefined;
    if (!hasStatus(error, 404)) throw error;
    const listed = await findComment(client, issue_number, projection.key);
    if (listed !== undefined && listed !== comment) return send(listed);
    const isNew = client.github.now() - (projection.shown?.postedAt ?? 0) < newForMs;
    // One that was only just found in the list has been seen to exist.
    if (listed === comment || comment !== projection.shown?.comment || (isNew && !keepsMissing(projection)))
      throw error;
    return undefined;
  }
}

async function showCard(
  context: PublishContext,
  projection: Projection<ShownCard>,
  issue_number: number,
): Promise<ShownCard | undefined> {
  const { state, store } = context;
  const [workspace, task] = [await state.get("workspace", ""), await state.get("task", issue_number)];
  if (!workspace || task?.repo === undefined || task.stalls.includes("issue-deleted")) return projection.shown;
  const renderContext = await loadContext(state, (agent) => store.tokens.exists(context.workspace, agent), task);
  const isReachable = (await store.repos.get(task.repo))?.active;
  const options = {
    enforced: isReachable ? await enforcementFor(context, task.repo, renderContext.pull?.base) : undefined,
    recordsMovedTo: await store.notes.get(context.workspace, workspaceNotes.recordsMoved),
    // No inbox item would take the warning off a task that is over.
    recordsBusyOn: isOver(task) ? undefined : await store.notes.get(context.workspace, workspaceNotes.recordsBusy),
  };
  const id = projection.key;
  const body = withMarker(renderCard({ ...renderContext, task }, options), id);
  if (projection.shown?.digest === digest(body) && projection.sending === undefined) return projection.shown;
  const client = await context.repo(context.workspace);
  const look = (): Promise<number | undefined> => findComment(client, issue_number, id);
  const earlier = async (): Promise<number | undefined> => {
    if (projection.sending !== undefined) return findOwnWrite(context, id, look);
    return (await store.notes.get(context.workspace, workspaceNotes.restored)) ? look() : undefined;
  };
  const comment = projection.shown?.comment ?? (await earlier());
  const begin = (): Promise<void> => store.projections.begin(projection, id);
  const priority = isOver(task) ? "call" : "lagging";
  // Where nobody has been called, the card is the dispatch's only answer.
  const isOnlyAnswer =
    comment === undefined && (await store.outbox.count(context.workspace, slots.call(issue_number))) === 0;
  const send = (comment_id: number): Promise<{ id: number }> =>
    client.write(priority, (rest, where) => rest.issues.updateComment({ ...where, comment_id, body }), begin);
  const edited = comment === undefined ? undefined : await edit(client, projection, { issue_number, comment }, send);
  const card =
    edited ??
    (await client.write(
      isOnlyAnswer ? "opening" : priority,
      (rest, where) => rest.issues.createComment({ ...where, issue_number, body }),
      begin,
    ));
  const postedAt = card.id === projection.shown?.comment ? projection.shown?.postedAt : context.now();
  return { comment: card.id, digest: digest(body), postedAt };
}

/** Keeps a task's one status card up to date, and posts it again if somebody has deleted it, unless the issue is gone. */
export function publishCard(
  context: PublishContext,
  projection: Projection<ShownCard>,
  task: number,
): Promise<ShownCard | undefined> {
  return unlessStatus(showCard(context, projection, task), 410);
}
