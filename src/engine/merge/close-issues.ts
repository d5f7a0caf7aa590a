import type { Changeset } from "../../protocol/model/changeset.ts";
import type { Intent } from "../../store/outbox.ts";

/** The writes that close the issues of the tasks with a flow that the decision finds merged. */
export async function closingsOf(changeset: Changeset): Promise<Intent[]> {
  const intents: Intent[] = [];
  for (const event of changeset.events) {
    if (event.type !== "Merged") continue;
    const [task, { hub }] = [await changeset.task(event.task), await changeset.workspace()];
    const isOwnPull = task.repo === hub.id && task.pull === task.number;
    if (!task.flow || isOwnPull) continue;
    const thread = { repo: hub.id, number: task.number };
    intents.push({ key: `close:${task.number}`, write: { kind: "close", thread } });
  }
  return intents;
}
