import { LRUCache } from "lru-cache";
import type { GitHub } from "../github/client.ts";
import { enforcementOf } from "../github/queries.ts";
import { ifPresent } from "../github/trouble.ts";
import { pullOfTask } from "../protocol/lookups.ts";
import { isOver } from "../protocol/task.ts";
import { renderCard } from "../render/card.ts";
import type { View } from "../store/views.ts";
import type { PublishContext } from "./context.ts";
import { digest, findComment, withMarker } from "./markers.ts";

export interface ShownCard {
  comment: number;
  digest: string;
}

const enforcementKeptMs = 60_000;
const enforcement = new WeakMap<GitHub, LRUCache<string, { enforced: boolean; at: number }>>();

async function isEnforced(context: PublishContext, repo: number, base: string | undefined): Promise<boolean> {
  const known =
    enforcement.get(context.github) ?? new LRUCache<string, { enforced: boolean; at: number }>({ max: 5000 });
  enforcement.set(context.github, known);
  const client = await context.repo(repo);
  const branch = base ?? client.address.defaultBranch;
  const last = known.get(`${repo} ${branch}`);
  if (last && context.now() - last.at < enforcementKeptMs) return last.enforced;
  const enforced = (await enforcementOf(client, branch)) === "pinned";
  known.set(`${repo} ${branch}`, { enforced, at: context.now() });
  return enforced;
}

/** Keeps a task's one status card up to date, and posts it again if somebody has deleted it. */
export async function publishCard(context: PublishContext, view: View<ShownCard>): Promise<ShownCard | undefined> {
  const { state, store } = context;
  const issue_number = Number(view.key.split(":")[1]);
  const [workspace, task] = [await state.get("workspace", ""), await state.get("task", issue_number)];
  if (!workspace || task?.repo === undefined || task.stalls.includes("issue-deleted")) return view.shown;
  const pull = await pullOfTask(state, task);
  const isReachable = (await store.repos.get(task.repo))?.active;
  const enforced = isReachable ? await isEnforced(context, task.repo, pull?.base) : undefined;
  const recordsMovedTo = await store.notes.get<string>(context.workspace, "records-moved");
  const id = `card:${issue_number}`;
  const body = withMarker(renderCard({ workspace, task, pull }, { enforced, recordsMovedTo }), id);
  if (view.shown?.digest === digest(body) && view.sending === undefined) return view.shown;
  const client = await context.repo(context.workspace);
  const mayExist =
    view.sending !== undefined || (!view.shown && (await store.notes.get(context.workspace, "restored")));
  const comment_id = mayExist ? await findComment(client, issue_number, id) : view.shown?.comment;
  const begin = (): Promise<void> => store.views.begin(view, id);
  const priority = isOver(task) ? "call" : "lagging";
  const updated =
    comment_id === undefined
      ? undefined
      : await ifPresent(
          client.write(priority, (rest, where) => rest.issues.updateComment({ ...where, comment_id, body }), begin),
        );
  const card =
    updated ??
    (await ifPresent(
      client.write("call", (rest, where) => rest.issues.createComment({ ...where, issue_number, body }), begin),
    ));
  return card && { comment: card.id, digest: digest(body) };
}
