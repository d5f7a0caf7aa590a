import type { Changeset } from "../../protocol/model/changeset.ts";
import { pullOfTask } from "../../protocol/model/lookups.ts";

const routine = [
  ...["PullJoined", "HandedIn", "Signed", "Locked", "StageCompleted", "AttemptStarted", "HandedOver", "InputsGiven"],
  ...["DeliveryBegun", "Delivered", "RunReported"],
];
const answeredMs = 120_000;
// Long enough for the lock that follows a review, or the merge that follows the last lock.
const unansweredMs = 15_000;

/** How an act came. The API answers its caller itself, and whoever writes a comment watches the thread for the answer. */
export type Channel = "api" | "comment" | "other";

/**
 * How long a task's card may wait, so as to share a write with the next act. It waits only through a task's routine
 * steps, and longest if a call, the check or the API has answered.
 */
export async function cardDelay(changeset: Changeset, number: number, channel: Channel): Promise<number> {
  const types = changeset.events.flatMap((event) => ("task" in event && event.task === number ? [event.type] : []));
  const task = await changeset.get("task", number);
  const isRoutine = (type: string): boolean => routine.includes(type) || (channel === "api" && type === "Acknowledged");
  if (!task || types.length === 0 || !types.every(isRoutine)) return 0;
  const verdict = (await pullOfTask(changeset, task))?.verdict;
  if (verdict?.conclusion === "failure") return 0;
  if (verdict?.conclusion === "success") return unansweredMs;
  if (channel === "api") return answeredMs;
  if (!verdict) return 0;
  if (changeset.turns.get(number) !== undefined || types.every((type) => type === "PullJoined")) return answeredMs;
  return channel === "comment" ? 0 : unansweredMs;
}
