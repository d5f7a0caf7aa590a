import { randomUUID } from "node:crypto";
import type { GiveUpInput, Job } from "../../api/work.ts";
import type { Limits } from "../team/limits.ts";
import type { JobContext } from "./context.ts";
import type { EndedRun } from "./progress.ts";
import { judged } from "./requests.ts";

const maxReasonLength = 2000;

/** Ends a job that the agent can't finish. The controller reads the reason, so it is in both of the bot's languages. */
export class CannotGoOn extends Error {
  constructor(
    readonly why: GiveUpInput["cause"],
    readonly reason: { en: string; zh: string },
    readonly until?: string,
  ) {
    super(reason.en);
  }

  in(language: string): string {
    return language === "zh" ? this.reason.zh : this.reason.en;
  }
}

export function failed(cause: string): CannotGoOn {
  return new CannotGoOn("failed", { en: `The runner failed: ${cause}`, zh: `运行器出错：${cause}` });
}

function spentOn({ spent }: Job): { en: string; zh: string } {
  const amounts = `${spent.taskTokens} tokens, $${spent.taskUsd.toFixed(2)}`;
  return { en: `Spent on the task: ${amounts}.`, zh: `本任务已用：${amounts}。` };
}

export function checkBudget(job: Job, { tokensPerTask, usdPerDay }: Limits): void {
  const { taskTokens, todayUsd } = job.spent;
  if (tokensPerTask !== undefined && taskTokens >= tokensPerTask) {
    throw new CannotGoOn("budget", {
      en: `The task has used ${taskTokens} tokens, and tokensPerTask is ${tokensPerTask}.`,
      zh: `本任务已用 ${taskTokens} tokens，tokensPerTask 是 ${tokensPerTask}。`,
    });
  }
  if (usdPerDay !== undefined && todayUsd >= usdPerDay) {
    throw new CannotGoOn("budget", {
      en: `The agent has spent $${todayUsd.toFixed(2)} today, and usdPerDay is ${usdPerDay}. ${spentOn(job).en}`,
      zh: `该代理今天已花费 $${todayUsd.toFixed(2)}，usdPerDay 是 ${usdPerDay}。${spentOn(job).zh}`,
    });
  }
}

/** Rejections and red checks count together with the runner's own reasons for sending work back. */
export function checkReworks(job: Job, { progress, member }: JobContext): void {
  const { setbacks, feedback } = progress.data;
  const [count, limit] = [job.reworks + setbacks, member.limits.reworks];
  if (count <= limit) return;
  const last = (feedback.length > 0 ? feedback : job.feedback).join(" ");
  throw new CannotGoOn("reworks", {
    en: `The work came back ${count === 1 ? "once" : `${count} times`}, and reworks is ${limit}. ${spentOn(job).en} The last cause: ${last}`,
    zh: `已退回 ${count} 次，reworks 是 ${limit}。${spentOn(job).zh}最后的原因：${last}`,
  });
}

export function checkCredential({ ending }: EndedRun): void {
  if (ending.end !== "credential") return;
  const isKey = /\b40[13]\b|api[_ -]key|authenticat|logged in/i.test(ending.cause) && ending.resetsAt === undefined;
  const until = new Date(ending.resetsAt ?? Number.NaN).toJSON() ?? undefined;
  throw new CannotGoOn(isKey ? "key" : "quota", { en: ending.cause, zh: ending.cause }, until);
}

export async function giveUp(context: JobContext, task: number, language: string, error: CannotGoOn): Promise<void> {
  const { client, secrets } = context.member;
  const input: GiveUpInput = {
    job: context.id,
    cause: error.why,
    reason: (await secrets.redact(error.in(language))).slice(0, maxReasonLength).trim() || error.why,
    until: error.until,
  };
  // The job is over once this has counted, so a repeat after a restart changes nothing whatever its key.
  const key = randomUUID();
  await judged(context, () => client.work.giveUp(task, input, key));
}
