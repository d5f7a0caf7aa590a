import type { RepoClient } from "../github/client.ts";
import { isEnforced } from "../github/enforcement.ts";
import { hasStatus, unlessStatus } from "../github/trouble.ts";
import { isOver } from "../protocol/task.ts";
import { renderCard } from "../render/card.ts";
import { sceneOf } from "../render/scene.ts";
import { enforcedNote, noteForCards } from "../store/card-notes.ts";
import type { View } from "../store/views.ts";
import type { PublishContext } from "./context.ts";
import { digest, findComment, withMarker } from "./markers.ts";
import { keepsMissing } from "./retry.ts";
import { findOwnWrite } from "./unseen.ts";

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
  const [note, enforced] = [enforcedNote(repo, branch), await isEnforced(client, branch, enforcementKeptMs)];
  if ((await store.notes.get(workspace, note)) === undefined) await store.notes.set(workspace, note, enforced);
  else await noteForCards(store, workspace, note, enforced, now());
  return enforced;
}

/** Undefined if the card has been deleted. A 404 alone does not show that. */
async function edit(
  client: RepoClient,
  view: View<ShownCard>,
  comment: number,
  send: (comment: number) => Promise<{ id: number }>,
): Promise<{ id: number } | undefined> {
  try {
    return await send(comment);
  } catch (error) {
    if (hasStatus(error, 410)) return undefined;
    if (!hasStatus(error, 404)) throw error;
    const listed = await findComment(client, Number(view.key.split(":")[1]), view.key);
    if (listed !== undefined && listed !== comment) return send(listed);
    const isNew = client.github.now() - (view.shown?.postedAt ?? 0) < newForMs;
    // One that was only just found in the list has been seen to exist.
    if (listed === comment || comment !== view.shown?.comment || (isNew && !keepsMissing(view))) throw error;
    return undefined;
  }
}

async function showCard(context: PublishContext, view: View<ShownCard>): Promise<ShownCard | undefined> {
  const { state, store } = context;
  const issue_number = Number(view.key.split(":")[1]);
  const [workspace, task] = [await state.get("workspace", ""), await state.get("task", issue_number)];
  if (!workspace || task?.repo === undefined || task.stalls.includes("issue-deleted")) return view.shown;
  const scene = await sceneOf(state, (agent) => store.tokens.exists(context.workspace, agent), task);
  const isReachable = (await store.repos.get(task.repo))?.active;
  const options = {
    enforced: isReachable ? await enforcementFor(context, task.repo, scene.pull?.base) : undefined,
    recordsMovedTo: await store.notes.get<string>(context.workspace, "records-moved"),
    // No news would take the warning off a task that is over.
    recordsBusyOn: isOver(task) ? undefined : await store.notes.get<string>(context.workspace, "records-busy"),
  };
  const id = view.key;
  const body = withMarker(renderCard({ ...scene, task }, options), id);
  if (view.shown?.digest === digest(body) && view.sending === undefined) return view.shown;
  const client = await context.repo(context.workspace);
  const look = (): Promise<number | undefined> => findComment(client, issue_number, id);
  const earlier = async (): Promise<number | undefined> => {
    if (view.sending !== undefined) return findOwnWrite(context, id, look);
    return (await store.notes.get(context.workspace, "restored")) ? look() : undefined;
  };
  const comment = view.shown?.comment ?? (await earlier());
  const begin = (): Promise<void> => store.views.begin(view, id);
  const priority = isOver(task) ? "call" : "lagging";
  const send = (comment_id: number): Promise<{ id: number }> =>
    client.write(priority, (rest, where) => rest.issues.updateComment({ ...where, comment_id, body }), begin);
  const edited = comment === undefined ? undefined : await edit(client, view, comment, send);
  const card =
    edited ??
    (await client.write("call", (rest, where) => rest.issues.createComment({ ...where, issue_number, body }), begin));
  const postedAt = card.id === view.shown?.comment ? view.shown?.postedAt : context.now();
  return { comment: card.id, digest: digest(body), postedAt };
}

/** Keeps a task's one status card up to date, and posts it again if somebody has deleted it, unless the issue is gone. */
export function publishCard(context: PublishContext, view: View<ShownCard>): Promise<ShownCard | undefined> {
  return unlessStatus(showCard(context, view), 410);
}
