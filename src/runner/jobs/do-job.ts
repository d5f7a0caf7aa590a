import type { InboxItem } from "../../api/outputs.ts";
import type { Job } from "../../api/work.ts";
import { isDiscussionJob, isTaskJob, type JobContext } from "./context.ts";
import { discuss, withdraw } from "./discuss.ts";
import { asCannotGoOn, failed, giveUp } from "./give-up.ts";
import { patiently } from "./requests.ts";
import { review } from "./review.ts";
import { write } from "./write.ts";

/** Does a claimed job, or says why the agent can't. True if the job may come back after a pause. */
export async function doJob(context: JobContext, item: InboxItem): Promise<boolean> {
  let job: Job | undefined;
  try {
    job = await patiently(context, () => context.member.client.work.job(context.id));
    if (isDiscussionJob(job)) await discuss(context, job);
    else if (isTaskJob(job)) await (job.kind === "write" ? write : review)(context, job);
    else throw failed("the server gave the job no repository to work in.");
    return false;
  } catch (error) {
    context.signal.throwIfAborted();
    const [why, language] = [asCannotGoOn(error), job?.language ?? "en"];
    // What looks like a failure may only mean that the work has moved on.
    await patiently(context, context.confirmClaim);
    if (item.kind === "task") await giveUp(context, item.task, language, why);
    else if (item.kind === "discussion") await withdraw(context, item, language, why);
    if (why.pauses) await context.progress.save({ ended: undefined });
    return why.pauses;
  }
}
