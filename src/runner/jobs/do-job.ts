import { Refused } from "../../client/transport.ts";
import { isDiscussionJob, isTaskJob, type JobContext } from "./context.ts";
import { discuss } from "./discuss.ts";
import { CannotGoOn, failed, giveUp } from "./give-up.ts";
import { patiently, refusalIn } from "./requests.ts";
import { review } from "./review.ts";
import { write } from "./write.ts";

/** Does a claimed job, or tells the server why the agent can't. */
export async function doJob(context: JobContext): Promise<void> {
  const job = await patiently(context, () => context.member.client.work.job(context.id));
  if (isDiscussionJob(job)) return discuss(context, job);
  if (job.item.kind !== "task") return;
  try {
    if (!isTaskJob(job)) throw failed("the server gave the job no repository to work in.");
    await (job.kind === "write" ? write : review)(context, job);
  } catch (error) {
    context.signal.throwIfAborted();
    const { message } = error instanceof Refused ? refusalIn(error) : (error as Error);
    const why = error instanceof CannotGoOn ? error : failed(message);
    // What looks like a failure may only mean that the stage has moved on.
    await patiently(context, context.confirmClaim);
    context.note(`can't go on (${why.why}): ${why.message}`);
    await giveUp(context, job.item.task, job.language, why);
  }
}
