// The steps that writing and reviewing share.

import { randomUUID } from "node:crypto";
import { Refused } from "../../client/transport.ts";
import { holdsApproval } from "../adapters/answer.ts";
import { taskFacts } from "../prompts/facts.ts";
import { taskPrompt } from "../prompts/task.ts";
import { awaitAnswer } from "./ask.ts";
import { isWrittenAudit, type JobContext, type TaskJob } from "./context.ts";
import { checkBudget, checkCredential, failed } from "./give-up.ts";
import { fetchOrigin, prepare } from "./prepare.ts";
import type { EndedRun } from "./progress.ts";
import { act, ifStillClaimed, judged, patiently, readTaskJob, refusalIn, waitingOut } from "./requests.ts";
import { reportRun, runProgram } from "./run-program.ts";

const maxDiffBytes = 200_000;

export const noVerdict = "The last run gave no verdict. Give the JSON object alone, with no words round it.";

/** A run may start once its `/ack` is stored, which in a rush is seconds before it is judged. A delivery may not. */
async function acknowledge(context: JobContext, { item }: TaskJob, until: "stored" | "judged"): Promise<void> {
  if (item.action !== "ack" || context.isAcknowledged) return;
  // A second `/ack` changes nothing, so this key need not outlive the runner.
  const once = randomUUID();
  const send = ifStillClaimed(context, () =>
    context.member.client.act("ack", item.task, {}, `${once}:${context.progress.data.round}`),
  );
  const outcome = await waitingOut(context, () => (until === "stored" ? patiently : judged)(context, send));
  if (outcome instanceof Refused) throw failed(outcome.message);
  context.isAcknowledged = outcome.status === "accepted";
}

async function runOnce(context: JobContext, known: TaskJob): Promise<EndedRun> {
  const job = (await awaitAnswer(context)) ? await readTaskJob(context) : known;
  checkBudget(job, context.member.limits);
  const [prepared, acknowledged] = await Promise.allSettled([
    prepare(context, job),
    acknowledge(context, job, "stored"),
  ]);
  if (acknowledged.status === "rejected") throw acknowledged.reason;
  if (prepared.status === "rejected") throw prepared.reason;
  const { checkout, origin, changed } = prepared.value;
  const isJudging = job.kind === "review" || isWrittenAudit(job);
  const diff = isJudging ? await checkout.diff(origin.baseCommit, origin.commit, maxDiffBytes) : undefined;
  const facts = taskFacts(job, context.progress.data, origin, changed, context.member.persona);
  const prompt = taskPrompt(facts, diff);
  // What the diff leaves out, the program reads for itself.
  const showsAll = diff?.isWhole === true && !/^Binary files /m.test(diff.text);
  const mayQuoteApproval = !showsAll || holdsApproval(prompt);
  return runProgram(context, job, { prompt, facts, checkout, origin, mayQuoteApproval });
}

/** The run to act on: the one that ended before the runner was killed, or else a new one. */
export async function endedRun(context: JobContext, job: TaskJob): Promise<EndedRun> {
  const saved = context.progress.data.ended;
  // Its checkout is read through the mirror, which may have been deleted since.
  if (saved?.origin && job.kind === "write" && !saved.delivered) await fetchOrigin(context, job, saved.origin);
  const ended = saved ?? (await runOnce(context, job));
  await reportRun(context, ended);
  await acknowledge(context, job, "judged");
  checkCredential(ended);
  return ended;
}

/** Comes before the act that ends the job, since nothing of a job goes on after that. */
export async function noteLesson(context: JobContext, { item }: TaskJob, { ending, key }: EndedRun): Promise<void> {
  const text = ending.end === "finished" && ending.answer.lesson;
  if (!text) return;
  const attempt = ifStillClaimed(context, () =>
    context.member.client.act("lesson", item.task, { text }, `${key}:lesson`),
  );
  await judged(context, attempt).catch((error) =>
    context.note(`The lesson was not recorded: ${refusalIn(error).message}`),
  );
}

export async function reject(context: JobContext, { item }: TaskJob, reason: string): Promise<void> {
  const outcome = await act(context, "reject", (key) =>
    context.member.client.act("reject", item.task, { reason }, key),
  );
  if (outcome instanceof Refused) throw failed(outcome.message);
  context.note(`rejected: ${reason}`);
}
