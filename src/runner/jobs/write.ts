import { matcher } from "../../api/paths.ts";
import { Refused } from "../../client/transport.ts";
import { type Changes, changesIn, listOf } from "../git/changes.ts";
import { ask } from "./ask.ts";
import { isWrittenAudit, type JobContext, outputTest, pathFaults, type TaskJob } from "./context.ts";
import { CannotGoOn, checkReworks, failed } from "./give-up.ts";
import { checkoutOf } from "./prepare.ts";
import type { EndedRun, Origin } from "./progress.ts";
import { act, ifStillClaimed, patiently, readTaskJob, waitingOut } from "./requests.ts";
import { endedRun, noteLesson, noVerdict, reject } from "./task-steps.ts";

/** The refusals that another run can mend. Any other is for the controller. */
const mendable = [
  ...["outside-outputs", "protected-path", "stale-parent", "secret-in-delivery", "delivery-too-large"],
  ...["unresolved-conflict", "bad-path", "path-clash", "bad-request", "too-long"],
  ...["output-missing", "expectation-unmet", "unreadable-output", "too-large", "gate-broken", "content-changed"],
];

function causeOf(refusal: Refused): string[] {
  if (mendable.includes(refusal.code)) return [refusal.message];
  throw failed(`${refusal.message} ${refusal.next}`);
}

async function collect(context: JobContext, job: TaskJob, { foreign, merge }: Origin): Promise<Changes> {
  const isOutput = outputTest(job);
  const laid = new Set(Object.values(foreign));
  const changes = await changesIn(checkoutOf(context), {
    isOutput: (path) => isOutput(path) && !laid.has(path),
    outputs: job.outputs.map((output) => matcher([output])),
    always: merge?.paths ?? [],
  });
  // Ctrl-C ends git too, which is no fault of the work.
  context.signal.throwIfAborted();
  const holding = (test: (bytes: Buffer, path: string) => boolean): string[] =>
    changes.files.flatMap(({ path, content }) => (content && test(Buffer.from(content, "base64"), path) ? path : []));
  const leaking = holding((bytes) => context.member.secrets.areIn(bytes));
  const unsettled = holding((bytes, path) => merge?.conflicts.includes(path) === true && /^<{7} /m.test(`${bytes}`));
  if (leaking.length > 0) changes.faults.push(`These files held a secret, and were undone: ${listOf(leaking)}`);
  if (unsettled.length > 0) changes.faults.push(`These files still have conflict markers: ${listOf(unsettled)}`);
  return { ...changes, files: changes.files.filter(({ path }) => !leaking.includes(path)) };
}

/** The commit that holds the run's work. Undefined if the run went back to the program, or asked a question. */
async function deliver(context: JobContext, job: TaskJob, ended: EndedRun): Promise<string | undefined> {
  const { progress, member, runner } = context;
  const { ending, origin, key } = ended;
  if (ending.end !== "finished" && !("keepsFiles" in ending))
    return void (await progress.sendBack([`The last run failed: ${ending.cause}`]));
  if (!origin) throw failed("the saved job does not say what it had checked out.");
  const { commit: parent, baseCommit, merge } = origin;
  const { files, faults } = await collect(context, job, origin);
  const kept = files.length > 0 ? { commit: parent, baseCommit, files } : undefined;
  if (ending.end !== "finished") return void (await progress.sendBack([ending.cause, ...faults], { kept }));
  if (ending.answer.ask) return void (await ask(context, job, ended, ending.answer.ask, { kept, feedback: faults }));
  if (faults.length > 0) return void (await progress.sendBack(faults, { kept }));
  if (files.length === 0 && job.item.pull && !merge) return parent;
  if (files.length === 0 && !merge)
    return void (await progress.sendBack(["The last run wrote none of the outputs."], { kept }));
  context.show("delivering");
  const input = { job: job.id, runner, parent, merge: merge && baseCommit, message: ending.answer.message, files };
  const attempt = ifStillClaimed(context, () => member.client.work.deliver(job.item.task, input, key));
  const outcome = await waitingOut(context, () => patiently(context, attempt));
  if (outcome instanceof Refused) {
    const isStale = outcome.code === "stale-parent";
    // First, since a refusal that no run can mend ends the job.
    await progress.save({ kept: isStale ? undefined : kept });
    const again = ["The branch changed while you worked. Do the work again on its new head."];
    return void (await progress.sendBack(isStale ? again : causeOf(outcome)));
  }
  await progress.save({ ended: { ...ended, delivered: outcome.commit }, kept: undefined });
  context.note(
    `delivered ${files.length === 1 ? files[0]?.path : `${files.length} files`} as ${outcome.commit.slice(0, 7)}`,
  );
  return outcome.commit;
}

/** True once the job is done. */
async function handIn(context: JobContext, job: TaskJob, ended: EndedRun, commit: string): Promise<boolean> {
  const { task, stage, dispatch } = job.item;
  const { verdict, message } = ended.ending.end === "finished" ? ended.ending.answer : {};
  await noteLesson(context, job, ended);
  if (isWrittenAudit(job) && verdict === "reject") {
    await reject(context, job, message ?? job.outputs.join(", "));
    return true;
  }
  // For an auditor that is its own signer, handing in is signing.
  if (isWrittenAudit(job) && !verdict && dispatch?.signer.toLowerCase() === job.agent.toLowerCase()) {
    await context.progress.sendBack([noVerdict], { kept: undefined });
    return false;
  }
  context.show("handing in");
  const outcome = await act(context, "sign", (key) => context.member.client.act("sign", task, { stage, commit }, key));
  if (outcome instanceof Refused) await context.progress.sendBack(causeOf(outcome), { kept: undefined });
  else context.note("handed in");
  return !(outcome instanceof Refused);
}

/** The server would refuse whatever a run wrote, and the program would be blamed for it. */
function checkDeliverable(job: TaskJob): void {
  const faultOf = pathFaults(job);
  const isProtected = (output: string) => faultOf(output.replace(/\/$/, "")) === "protected-path";
  // With a pull request, a person may have pushed the files already.
  if (job.anyPath || job.item.pull || !job.outputs.every(isProtected)) return;
  const outputs = listOf(job.outputs);
  throw new CannotGoOn("failed", {
    en: `No runner may deliver a workflow, the roster or a record, so give ${outputs} to an agent that can push by itself.`,
    zh: `运行器不能交付工作流、名册或记录文件，请把 ${outputs} 派给能自己推送的代理。`,
  });
}

/** Runs the program until its work is handed in, or may go back to it no more. */
export async function write(context: JobContext, first: TaskJob): Promise<void> {
  checkDeliverable(first);
  for (let job = first; ; job = await readTaskJob(context)) {
    const { setbacks } = context.progress.data;
    checkReworks(job, context);
    const ended = await endedRun(context, job);
    const commit = ended.delivered ?? (await deliver(context, job, ended));
    if (commit !== undefined && (await handIn(context, job, ended, commit))) return;
    const { data } = context.progress;
    if (data.setbacks > setbacks) context.note(`sent back: ${data.feedback.join(" ")}`);
  }
}
