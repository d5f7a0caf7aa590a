import { openTasks } from "../../protocol/model/lookups.ts";
import { loadContext } from "../../render/load-context.ts";
import { renderOutOfReach } from "../../render/notices.ts";
import { workspaceNotes } from "../../store/keys.ts";
import type { RepoRecord } from "../../store/repos.ts";
import type { Runtime } from "../runtime.ts";

/** Stops work on a repository that is out of reach. Tasks that write to it can't move, so their controller is told. */
export async function setAside({ store, now, wake }: Runtime, repo: RepoRecord): Promise<void> {
  const { id, workspace, name } = repo;
  const hub = id === workspace ? undefined : await store.repos.get(workspace);
  await store.transaction(async (writing) => {
    await writing.repos.update(id, { active: 0 });
    await writing.notes.set(workspace, workspaceNotes.outOfReach(id), now());
    const state = writing.state(workspace);
    for (const task of hub?.active ? await openTasks(state) : []) {
      if (task.repo !== id) continue;
      const body = renderOutOfReach(
        name,
        await loadContext(state, (agent) => writing.tokens.exists(workspace, agent), task),
      );
      const write = { kind: "comment", thread: { repo: workspace, number: task.number }, body } as const;
      await writing.outbox.add(workspace, { key: `out-of-reach:${task.number}:${task.attempts}`, write }, now());
    }
  });
  wake("publish", workspace);
}
