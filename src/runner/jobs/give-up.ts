import { randomUUID } from "node:crypto";
import type { GiveUpInput, Job } from "../../api/work.ts";
import { Refused } from "../../client/transport.ts";
import type { Limits } from "../team/limits.ts";
import type { JobContext } from "./context.ts";
import type { EndedRun } from "./progress.ts";
import { putAside } from "./put-aside.ts";
import { judged, refusalIn } from "./requests.ts";

const maxReasonLength = 1700;

/** Ends a job that the agent can't finish. The controller reads the reason, so it is in both of the bot's languages. */
export class CannotGoOn extends Error {
  constructor(
    readonly why: GiveUpInput["cause"],
    readonly reason: { en: string; zh: string },
    readonly until?: string,
  ) {
    super(reason.en);
  }

  get pauses(): boolean {
    return this.why === "quota" || this.why === "key";
  }

  in(language: string): string {
    return language === "zh" ? this.reason.zh : this.reason.en;
  }
}

export function failed(cause: string): CannotGoOn {
  return new CannotGoOn("failed", { en: `The runner failed: ${cause}`, zh: `运行器出错：${cause}` });
}

/** A refusal that ends the job or the agent is still thrown. */
export function asCannotGoOn(error: unknown): CannotGoOn {
  if (error instanceof CannotGoOn) return error;
  return failed(error instanceof Refused ? `${refusalIn(error).message} ${error.next}` : (error as Error).message);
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

/** Where the controller finds what the runs said and wrote. */
async function pointers(context: JobContext, task: number): Promise<{ en: string; zh: string }[]> {
  const folder = await putAside(context).catch((error) => void context.note(`Its files are lost: ${error.message}`));
  const log = {
    en: `To read the runs, use paidan work log ${task} on the runner's machine.`,
    zh: `要看运行记录，在运行器的机器上执行 paidan work log ${task}。`,
  };
  const files = {
    en: `The files that were not delivered are in ${folder} in the runner's folder.`,
    zh: `未交付的文件在运行器目录的 ${folder} 里。`,
  };
  return [...(context.progress.data.setbacks > 0 ? [log] : []), ...(folder ? [files] : [])];
}

export async function giveUp(context: JobContext, task: number, language: string, error: CannotGoOn): Promise<void> {
  const { client, secrets } = context.member;
  const cause = (await secrets.redact(error.in(language))).slice(0, maxReasonLength).trim() || error.why;
  const more = await pointers(context, task);
  context.note(`can't go on (${error.why}): ${error.message}`);
  for (const { en } of more) context.note(en);
  const input: GiveUpInput = {
    job: context.id,
    cause: error.why,
    reason: [cause, ...more.map(({ en, zh }) => (language === "zh" ? zh : en))].join(" "),
    until: error.until,
  };
  // The job is over once this has counted, so a repeat after a restart changes nothing whatever its key.
  const key = randomUUID();
  await judged(context, () => client.work.giveUp(task, input, key));
}
