import type { RepoClient } from "../../github/client/client.ts";
import { hasStatus, unlessStatus } from "../../github/client/errors.ts";
import { BudgetSpent, type Priority } from "../../github/write/budget.ts";
import { sameName } from "../../protocol/identity/roster.ts";
import { stageNames } from "../../protocol/model/stages.ts";
import { isOver, type Task } from "../../protocol/model/task.ts";
import type { Projection } from "../../store/projections.ts";
import type { PublishContext } from "../context.ts";

const rushWaitMs = 10 * 60_000;
const removable = ["stalled", ...stageNames.map((stage) => `stage:${stage}`)];

function labelsOf(task: Task, showsStage: boolean): string[] {
  if (task.phase === "cancelled") return ["task"];
  return ["task", ...(showsStage ? [`stage:${task.current}`] : []), ...(task.stalls.length > 0 ? ["stalled"] : [])];
}

/** GitHub answers 404 for a label that is off already, and for one that is very new. The thread tells them apart. */
export async function removeLabel(
  client: RepoClient,
  priority: Priority,
  label: { issue_number: number; name: string },
  begin?: () => Promise<void>,
): Promise<void> {
  const { issue_number, name } = label;
  try {
    await client.write(priority, (rest, where) => rest.issues.removeLabel({ ...where, ...label }), begin);
  } catch (error) {
    if (hasStatus(error, 410)) return;
    if (!hasStatus(error, 404)) throw error;
    const { labels } = await client.read((rest, where) => rest.issues.get({ ...where, issue_number }));
    if (labels.some((each) => sameName(typeof each === "string" ? each : each.name, name))) throw error;
  }
}

/** Adds and removes the bot's own labels one by one, since replacing the set could drop one that somebody just added. */
export async function publishLabels(
  context: PublishContext,
  projection: Projection<string[]>,
  issue_number: number,
): Promise<string[] | undefined> {
  const task = await context.state.get("task", issue_number);
  if (!task || task.stalls.includes("issue-deleted")) return projection.shown;
  const client = await context.repo(context.workspace);
  const wanted = labelsOf(task, (await context.state.get("workspace", ""))?.roster?.stageLabels ?? true);
  const begin = (): Promise<void> => context.store.projections.begin(projection, "labels");
  // A long rush leaves the labels of many finished tasks behind, and they must not all be tried at each free write.
  const { budget } = context.github;
  if (isOver(task) && budget.pacing && (await budget.pressure(client.address.installation)) === 1)
    throw new BudgetSpent("lagging", context.now() + rushWaitMs);
  let present = projection.sending === undefined ? (projection.shown ?? []) : [];
  const labels = wanted.filter((label) => !present.includes(label));
  if (labels.length > 0) {
    const all = await unlessStatus(
      client.write("lagging", (rest, where) => rest.issues.addLabels({ ...where, issue_number, labels }), begin),
      410,
    );
    present = all?.map(({ name }) => name) ?? [];
  }
  for (const name of present.filter((label) => removable.includes(label) && !wanted.includes(label))) {
    await removeLabel(client, "lagging", { issue_number, name }, begin);
  }
  return wanted;
}
