import { ifPresent } from "../github/trouble.ts";
import { stageNames } from "../protocol/stages.ts";
import { isOver, type Task } from "../protocol/task.ts";
import type { View } from "../store/views.ts";
import type { PublishContext } from "./context.ts";

const passing = ["stalled", ...stageNames.map((stage) => `stage:${stage}`)];

function labelsOf(task: Task): string[] {
  if (task.phase === "cancelled") return ["task"];
  return ["task", `stage:${task.current}`, ...(task.stalls.length > 0 ? ["stalled"] : [])];
}

/** Adds and removes the bot's own labels one by one, since replacing the set could drop one that somebody just added. */
export async function publishLabels(context: PublishContext, view: View<string[]>): Promise<string[] | undefined> {
  const issue_number = Number(view.key.split(":")[1]);
  const task = await context.state.get("task", issue_number);
  if (!task || task.stalls.includes("issue-deleted")) return view.shown;
  const client = await context.repo(context.workspace);
  const wanted = labelsOf(task);
  const begin = (): Promise<void> => context.store.views.begin(view, "labels");
  const priority = isOver(task) ? "call" : "lagging";
  let present = view.sending === undefined ? (view.shown ?? []) : [];
  const labels = wanted.filter((label) => !present.includes(label));
  if (labels.length > 0) {
    const all = await ifPresent(
      client.write(priority, (rest, where) => rest.issues.addLabels({ ...where, issue_number, labels }), begin),
    );
    present = all?.map(({ name }) => name) ?? [];
  }
  for (const name of present.filter((label) => passing.includes(label) && !wanted.includes(label))) {
    await ifPresent(
      client.write(priority, (rest, where) => rest.issues.removeLabel({ ...where, issue_number, name }), begin),
    );
  }
  return wanted;
}
