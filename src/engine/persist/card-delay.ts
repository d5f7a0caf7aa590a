import type { Changeset } from "../../protocol/model/changeset.ts";
import { pullOfTask } from "../../protocol/model/lookups.ts";

const routine = ["PullJoined", "HandedIn", "Signed", "Locked", "StageCompleted", "AttemptStarted"];
const answeredMs = 120_000;
// Long enough for the lock that follows a signature.
const unansweredMs = 15_000;

/**
 * How long a task's card may wait, so as to share a write with the next act. It waits only through a task's routine
 * steps, which a call or the check shows at once.
 */
export async function cardDelay(changeset: Changeset, number: number): Promise<number> {
  const events = changeset.events.filter((event) => "task" in event && event.task === number);
  const task = await changeset.get("task", number);
  if (!task || events.length === 0 || !events.every(({ type }) => routine.includes(type))) return 0;
  const pull = await pullOfTask(changeset, task);
  if (pull?.verdict === undefined || pull.verdict.conclusion === "failure") return 0;
  const isAnswered = changeset.turns.get(number) !== undefined || events.every(({ type }) => type === "PullJoined");
  return isAnswered ? answeredMs : unansweredMs;
}
