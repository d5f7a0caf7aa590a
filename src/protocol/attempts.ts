import type { Draft } from "./draft.ts";
import type { Evidence } from "./evidence.ts";
import { sameFiles } from "./paths.ts";
import type { Refusal, Ruling } from "./refusals.ts";
import type { RequestOf } from "./requests.ts";
import { sameName } from "./roster.ts";
import { type Act, checkRight, identify, isRefusal, wasReplaced } from "./speaker.ts";
import { stagesFrom } from "./stages.ts";
import { type Attempt, currentAttempt, ownerOf, type Task } from "./task.ts";
import { type Actor, type Mark, secondOf } from "./values.ts";

export function overRefusal({ phase }: Task): Ruling {
  return phase === "merged" || phase === "cancelled" ? { code: "task-over", phase } : undefined;
}

/** The attempt that an act stamped at this time can count for. */
function runningAttempt(draft: Draft, task: Task): Attempt | Refusal {
  const over = overRefusal(task);
  if (over) return over;
  const attempt = currentAttempt(task);
  if (!attempt) return { code: "not-started", stage: task.current };
  return secondOf(draft.at) < secondOf(attempt.since) ? { code: "stale-act", stage: task.current } : attempt;
}

export function acknowledgedAttempt(draft: Draft, task: Task): Attempt | Refusal {
  const attempt = runningAttempt(draft, task);
  if (isRefusal(attempt) || attempt.acknowledgedAt !== undefined || task.current === "D-sign") return attempt;
  return { code: "not-acknowledged", stage: task.current, owner: attempt.owner };
}

/** An owner that was given up on has shown that it is at work after all. */
export async function revive(draft: Draft, task: Task): Promise<void> {
  if (task.stalls.includes("silent")) await draft.emit({ type: "Resumed", task: task.number, cause: "silent" });
}

export async function acknowledge(draft: Draft, act: Act, task: Task, request: RequestOf<"ack">): Promise<Ruling> {
  const stage = task.current;
  const owners = stagesFrom(stage).map((each) => (each === "D-sign" ? undefined : ownerOf(task, each)));
  const by = await identify(draft, act, { act: "ack", as: request.as, likely: owners });
  if (isRefusal(by)) return by;
  const own = stagesFrom(stage)[owners.findIndex((owner) => sameName(owner, by.agent))];
  if (own && own !== stage && !wasReplaced(by, task)) return { code: "not-started", stage: own };
  const attempt = checkRight("ack", by, await draft.roster(), task) ?? runningAttempt(draft, task);
  if (isRefusal(attempt)) return attempt;
  if (attempt.acknowledgedAt !== undefined && !task.stalls.includes("silent")) return undefined;
  await draft.emit({ type: "Acknowledged", task: task.number, stage, by });
  await revive(draft, task);
  return undefined;
}

export function markOf(draft: Draft, task: Task, by: Actor, { pull, files, unchecked }: Evidence): Mark {
  return {
    by,
    at: draft.at,
    commit: pull.head,
    files,
    base: task.current === "D-sign" ? pull.base : undefined,
    unchecked,
  };
}

export async function handIn(draft: Draft, task: Task, by: Actor, evidence: Evidence, comment?: number): Promise<void> {
  const { handIn: earlier, signature } = currentAttempt(task) ?? {};
  if (signature || (earlier && sameFiles(earlier.files, evidence.files))) return;
  await draft.emit({
    type: "HandedIn",
    task: task.number,
    stage: task.current,
    mark: { ...markOf(draft, task, by, evidence), comment },
  });
  await revive(draft, task);
}
