import { coversChange } from "../gate/judge.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Pull } from "../model/pull.ts";
import { finalSignature, type Task } from "../model/task.ts";
import { threadKey } from "../model/values.ts";

/** A merged task's files that were forced open for this pull request, approved and merged, stand at their new content. */
export async function confirmHotFixes(changeset: Changeset, pull: Pull, task: Task | undefined): Promise<void> {
  const grants = await changeset.get("grants", threadKey(pull));
  const approval = task ? finalSignature(task) : grants?.approval;
  if (!grants || !approval || !coversChange(approval, pull)) return;
  for (const number of new Set(grants.released.map(({ holder }) => holder))) {
    if ((await changeset.task(number)).merge?.base !== pull.base) continue;
    const released = new Set(grants.released.filter(({ holder }) => holder === number).map(({ path }) => path));
    const files = approval.files.filter(([path]) => released.has(path));
    if (files.length === 0) continue;
    const fix = { by: approval.by, pull: pull.number, commit: pull.merge?.commit ?? pull.head, files };
    await changeset.emit({ type: "HotFixed", task: number, fix });
  }
}
