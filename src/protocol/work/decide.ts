import { finishDecision } from "../finish-decision.ts";
import { controllerOf, type Roster, sameName } from "../identity/roster.ts";
import { recordFailure } from "../lifecycle/failures.ts";
import type { Changeset } from "../model/changeset.ts";
import { homeThread, openTasks } from "../model/lookups.ts";
import { pauseOf } from "../model/runner-events.ts";
import { currentAttempt, type Task } from "../model/task.ts";
import { turnOf } from "../model/turn.ts";
import { observePull } from "../observe/pulls.ts";
import type { RunnerAct } from "./acts.ts";
import { checkDeliverer } from "./deliveries.ts";
import { jobOf } from "./jobs.ts";
import { relieve, relieveOfNewWork } from "./pauses.ts";
import type { WorkRefusal } from "./refusals.ts";

const hour = 3600_000;
const pauseLengths = { least: 1000, usual: hour, most: 7 * 24 * hour };

type GiveUp = Extract<RunnerAct, { kind: "give-up" }>;

async function tasksWaitingOn(changeset: Changeset, agent: string): Promise<Task[]> {
  const roster = await changeset.roster();
  return (await openTasks(changeset)).filter((task) => sameName(turnOf(task, roster)?.agent, agent));
}

async function pause(
  changeset: Changeset,
  agent: string,
  { until, reason }: Pick<GiveUp, "until" | "reason">,
  task?: Task,
): Promise<void> {
  const { least, usual, most } = pauseLengths;
  const length = until === undefined ? usual : Math.min(Math.max(until - changeset.at, least), most);
  await changeset.emit({ type: "AgentPaused", agent, until: changeset.at + length, reason });
  if (task) await relieve(changeset, task);
  for (const other of await tasksWaitingOn(changeset, agent)) await relieveOfNewWork(changeset, other);
}

async function giveUp(changeset: Changeset, agent: string, task: Task, act: GiveUp): Promise<WorkRefusal | undefined> {
  const job = jobOf(task, await changeset.roster(), agent);
  if (act.job !== undefined && act.job !== job?.id) return { code: "job-over" };
  if (!job) return { code: "not-your-turn" };
  if (act.cause === "quota" || act.cause === "key") return void (await pause(changeset, agent, act, task));
  // Only a signature or a new attempt ends this stall, and signed work gets neither.
  const stalls = !currentAttempt(task)?.signature;
  await recordFailure(changeset, {
    task,
    kind: act.cause === "reworks" ? "content" : "other",
    agent,
    cause: { code: "reported", reason: act.reason, gaveUp: act.cause },
    remedy: { code: stalls ? "stalled" : "called-controller" },
    alert: stalls ? undefined : await homeThread(changeset, task),
  });
  if (stalls) await changeset.emit({ type: "Stalled", task: task.number, cause: "gave-up", reason: act.reason });
  return undefined;
}

function hasPartIn(task: Task, roster: Roster, agent: string): boolean {
  return [...task.agents, controllerOf(roster).id].some((each) => sameName(each, agent));
}

async function ruleOnTask(
  changeset: Changeset,
  agent: string,
  task: Task,
  act: Exclude<RunnerAct, { kind: "pause" | "resume" }>,
): Promise<WorkRefusal | undefined> {
  const about = { task: task.number, stage: task.current, by: { agent, strength: "token" as const } };
  switch (act.kind) {
    case "deliver": {
      const { job, parent, app } = act;
      const refusal = checkDeliverer(task, await changeset.roster(), agent, job);
      if (!refusal) await changeset.emit({ type: "DeliveryBegun", ...about, parent, app });
      return refusal;
    }
    case "pushed": {
      const { commit, written } = act;
      if (written && task.delivery?.commit !== commit)
        await changeset.emit({ type: "Delivered", ...about, ...written, commit });
      const push = { head: commit, at: changeset.at, seenAt: changeset.at };
      await observePull(changeset, { repo: task.repo ?? 0, number: act.pull }, { push });
      return undefined;
    }
    case "run":
      // Or any agent could use up another task's budget, and put words into its prompts.
      if (!hasPartIn(task, await changeset.roster(), agent)) return { code: "not-your-turn" };
      await changeset.emit({ type: "RunReported", ...about, stage: act.stage ?? task.current, run: act.run });
      return undefined;
    case "give-up":
      return giveUp(changeset, agent, task, act);
  }
}

async function resume(changeset: Changeset, agent: string): Promise<void> {
  if (!pauseOf(await changeset.workspace(), agent, changeset.at)) return;
  await changeset.emit({ type: "AgentResumed", agent });
  // Their timers were set for the end of the pause.
  for (const task of await tasksWaitingOn(changeset, agent))
    changeset.put({ kind: "task", key: `${task.number}`, document: task });
}

/** Rules on what a runner says for its agent. Every act but `pause` and `resume` is about the task with this number. */
export async function decideRunnerAct(
  changeset: Changeset,
  agent: string,
  number: number,
  act: RunnerAct,
): Promise<WorkRefusal | undefined> {
  let refusal: WorkRefusal | undefined;
  if (act.kind === "pause") await pause(changeset, agent, act);
  else if (act.kind === "resume") await resume(changeset, agent);
  else refusal = await ruleOnTask(changeset, agent, await changeset.task(number), act);
  await finishDecision(changeset);
  return refusal;
}
