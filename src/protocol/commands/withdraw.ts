import { checkRight } from "../identity/rights.ts";
import { controllerOf, sameName } from "../identity/roster.ts";
import { type Act, identify, isRefusal } from "../identity/speaker.ts";
import { overRefusal } from "../lifecycle/attempts.ts";
import type { Changeset } from "../model/changeset.ts";
import type { Ruling } from "../model/refusals.ts";
import type { RequestOf } from "../model/requests.ts";
import type { Task } from "../model/task.ts";
import { repeatSeconds, secondOf } from "../model/values.ts";

import { follows } from "./objections.ts";

/** `/withdraw` ends one objection: the speaker's own or, for the controller, the one whose turn it is. */
export async function withdrawObjection(
  changeset: Changeset,
  act: Act,
  task: Task,
  { as }: RequestOf<"withdraw">,
): Promise<Ruling> {
  const by = await identify(changeset, act, { command: "withdraw", as, likely: [] });
  if (isRefusal(by)) return by;
  const over = overRefusal(task);
  if (over) return over;
  const standing = task.objections?.filter((objection) => follows(changeset, act, objection)) ?? [];
  const [oldest] = standing;
  if (!oldest) {
    changeset.reread.tasks.add(task.number);
    return { code: "no-objection" };
  }
  const roster = await changeset.roster();
  const refusal = checkRight("withdraw", by, roster, { ...task, objections: standing });
  if (refusal) return refusal;
  const isCalled = oldest.overdue && sameName(by.agent, controllerOf(roster).id);
  const own = standing.find((objection) => sameName(objection.by.agent, by.agent));
  const { agent } = (isCalled || !own ? oldest : own).by;
  const { agent: last, at: lastAt = 0 } = task.withdrawal ?? {};
  const mayBeCopy = sameName(last, by.agent) && secondOf(changeset.at) - secondOf(lastAt) < repeatSeconds;
  if (mayBeCopy && !sameName(agent, by.agent)) return { code: "no-objection", repeated: true };
  await changeset.emit({ type: "ObjectionEnded", task: task.number, agent, by, how: "withdrawn" });
  return undefined;
}
