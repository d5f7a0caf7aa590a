import { randomUUID } from "node:crypto";
import { Refused } from "../../client/transport.ts";
import { ask } from "./ask.ts";
import type { JobContext, TaskJob } from "./context.ts";
import { CannotGoOn, failed } from "./give-up.ts";
import type { EndedRun } from "./progress.ts";
import { act, readTaskJob } from "./requests.ts";
import { endedRun, noteLesson, noVerdict, reject } from "./task-steps.ts";

/** A review that gives no verdict is run once more. */
const maxRuns = 2;

async function lock(context: JobContext, { item: { task, stage } }: TaskJob): Promise<void> {
  // A second `/lock` of a named stage changes nothing, so this key need not outlive the runner.
  const outcome = await act(context, randomUUID(), (key) => context.member.client.act("lock", task, { stage }, key));
  if (outcome instanceof Refused) throw failed(outcome.message);
  context.note("signed and locked");
}

/** True once the job is done. False if the content is no longer what the program read. */
async function approve(context: JobContext, job: TaskJob, { origin }: EndedRun): Promise<boolean> {
  const { task, stage } = job.item;
  const commit = origin?.commit;
  if (commit === undefined) throw failed("the saved job does not say which commit was read.");
  context.show("signing");
  const outcome = await act(context, "sign", (key) => context.member.client.act("sign", task, { stage, commit }, key));
  if (outcome instanceof Refused) {
    if (outcome.code === "content-changed") return false;
    throw failed(`${outcome.message} ${outcome.next}`);
  }
  const { signature, lock: locked } = outcome.task?.stages.find((each) => each.stage === stage) ?? {};
  if (signature && !locked) await lock(context, job);
  else context.note(signature ? "signed and locked" : "handed in the findings");
  return true;
}

/** Has the program judge a commit, and then signs and locks exactly that commit, or rejects it. */
export async function review(context: JobContext, first: TaskJob): Promise<void> {
  const { progress, member } = context;
  let rereadings = 0;
  for (let job = first; ; job = await readTaskJob(context)) {
    if (job.item.action === "lock") return lock(context, job);
    if (progress.data.setbacks >= maxRuns) {
      const cause = progress.data.feedback.join(" ");
      const reason = { en: `Two runs gave no verdict. ${cause}`, zh: `两次运行都没有给出结论。${cause}` };
      throw new CannotGoOn("no-verdict", reason);
    }
    const ended = await endedRun(context, job);
    const { ending } = ended;
    const { verdict, message, ask: question } = ending.end === "finished" ? ending.answer : {};
    if (ending.end !== "finished") await progress.sendBack([`The last run failed: ${ending.cause}`]);
    else if (question && verdict !== "reject") await ask(context, job, ended, question);
    else if (!verdict) await progress.sendBack([noVerdict]);
    else {
      await noteLesson(context, job, ended);
      const unexplained = job.language === "zh" ? "审查程序没有说明原因。" : "The reviewing program gave no reason.";
      if (verdict === "reject") return reject(context, job, message ?? unexplained);
      if (await approve(context, job, ended)) return;
      if (++rereadings > member.limits.reworks) throw failed("the content kept changing while it was reviewed.");
      await progress.save({ ended: undefined, feedback: ["The content changed during the last review."] });
    }
  }
}
