import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Task } from "../../protocol/model/task.ts";
import type { WorkRefusal } from "../../protocol/work/refusals.ts";
import { textFormatter } from "../../render/formatter.ts";
import { describeWorkRefusal } from "../../render/work-refusals.ts";
import type { Caller } from "../api/caller.ts";
import { ApiError, refused } from "../api/errors.ts";

const statuses: Partial<Record<WorkRefusal["code"], ContentfulStatusCode>> = {
  "not-a-work-token": 403,
  "job-over": 409,
  "job-taken": 409,
  "agent-paused": 409,
  "stale-parent": 409,
  "delivery-too-large": 413,
};

export function workRefused({ workspace }: Caller, refusal: WorkRefusal): ApiError {
  const [message, next] = describeWorkRefusal(refusal, textFormatter(workspace));
  return new ApiError(statuses[refusal.code] ?? 422, { code: refusal.code, message, next });
}

/** Nothing is lost, and the same request will go on from where this one stopped. */
export function notYet(message: string, seconds = 1): ApiError {
  const error = { code: "unavailable", message, next: "Try again, with the same idempotency key." };
  return new ApiError(503, error, { "retry-after": `${Math.max(1, Math.ceil(seconds))}` });
}

export async function taskNumbered(caller: Caller, issue: number): Promise<Task & { repo: number }> {
  const task = await caller.state.get("task", issue);
  if (task?.repo === undefined) throw refused({ code: "no-task" }, caller, 404);
  return { ...task, repo: task.repo };
}
