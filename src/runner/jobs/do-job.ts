import { Refused } from "../../client/transport.ts";
import { isDiscussionJob, isTaskJob, type JobContext } from "./context.ts";
import { discuss } from "./discuss.ts";
import { CannotGoOn, failed, giveUp } from "./give-up.ts";
import { patiently, refusalIn } from "./requests.ts";
import { review } from "./review.ts";
import { write } from "./write.ts";

/** Does a claimed job. False if the agent could not, in which case the server has been told why. */
export async function doJob(context: JobContext): Promise<boolean> {
  const job = await patiently(context, () => context.member.client.work.job(context.id));
  if (isDiscussionJob(job)) return discuss(context, job).then(() => true);
  if (job.item.kind !== "task") return false;
  try {
    if (!isTaskJob(job)) throw failed("the server gave the job no repository to work in.");
    await (job.kind === "write" ? write : review)(context, job);
    return true;
  } catch (error) {
    context.signal.throwIfAborted();
    const { message } = error instanceof Refused ? refusalIn(error) : (error as Error);
    const why = error instanceof CannotGoOn ? error : failed(message);
    // What looks like a failure may only mean that the stage has moved on.
    await context.renewClaim();
    context.note(`can't go on (${why.why}): ${why.message}`);
    await giveUp(context, job.item.task, job.language, why);
    return false;
  }
}
