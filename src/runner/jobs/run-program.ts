import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Job, RunInput } from "../../api/work.ts";
import type { Ending, Usage } from "../adapters/adapter.ts";
import { logFolder } from "../folders.ts";
import { changeStamp, unchanged } from "../git/changes.ts";
import { type Checkout, removeFolder } from "../git/checkout.ts";
import type { Secrets } from "../secrets.ts";
import { Transcript } from "../transcript.ts";
import { isWrittenAudit, type JobContext, outputTest, titleOf } from "./context.ts";
import type { EndedRun, Origin } from "./progress.ts";
import { patiently, refusalIn } from "./requests.ts";

/** What one field of the API holds, and one turn of a discussion. */
const maxMessageLength = 8000;

export interface Start {
  prompt: string;
  facts: object;
  checkout: Checkout;
  /** Absent for a discussion, whose folder is empty and no repository. */
  origin?: Origin;
  mayQuoteApproval?: boolean;
}

async function publishable(text: string, secrets: Secrets): Promise<string> {
  const safe = await secrets.redact(text.slice(0, 10 * maxMessageLength));
  return safe.length > maxMessageLength
    ? `${safe.slice(0, maxMessageLength - 1).replace(/[\ud800-\udbff]$/, "")}…`
    : safe;
}

/** The program's words go on to the disk, the terminal and GitHub, so their secrets are taken out first. */
async function cleaned(ending: EndedRun["ending"], secrets: Secrets): Promise<EndedRun["ending"]> {
  if (ending.end !== "finished") return { ...ending, cause: await publishable(ending.cause, secrets) };
  const { verdict, message, lesson, ask } = ending.answer;
  const answer = {
    verdict,
    message: message && (await publishable(message, secrets)),
    lesson: lesson && (await publishable(lesson, secrets)),
    ask: ask && {
      message: await publishable(ask.message, secrets),
      target: ask.target && (await publishable(ask.target, secrets)),
      lens: ask.lens && (await publishable(ask.lens, secrets)),
    },
  };
  return { end: "finished", answer };
}

function reportOf(
  { member }: JobContext,
  { item, kind }: Job,
  usage: Usage,
  seconds: number,
): Omit<RunInput, "outcome"> {
  const { model, inputTokens, outputTokens, usd } = usage;
  const isCounted = inputTokens !== undefined || outputTokens !== undefined;
  return {
    ...(item.kind === "task" ? { task: item.task, stage: item.stage } : { session: item.session }),
    kind,
    program: member.adapter.program.slice(0, 200),
    model: model?.trim().slice(0, 200) || undefined,
    seconds,
    tokens: isCounted ? (inputTokens ?? 0) + (outputTokens ?? 0) : undefined,
    usd,
  };
}

function summaryOf({ program, outcome, seconds, tokens, usd }: RunInput, ending: Ending): string {
  const costs = [`${seconds} s`, tokens !== undefined && `${tokens} tokens`, usd !== undefined && `$${usd.toFixed(2)}`];
  const cause = "cause" in ending ? `: ${ending.cause}` : "";
  return `${program} ${outcome.replace("-", " ")} (${costs.filter(Boolean).join(", ")})${cause}`;
}

function openTranscript(context: JobContext, { item, kind }: Job, prompt: string): Transcript {
  const { hub, agent, secrets } = context.member;
  const time = new Date().toISOString();
  const folder = logFolder(context.root, hub, item.kind === "task" ? item.task : item.session);
  const path = join(folder, `${time.replaceAll(":", "")}-${randomUUID().slice(0, 8)}.log`);
  const transcript = new Transcript(path, secrets, (error) => context.note(`The transcript is lost: ${error.message}`));
  transcript.add(`=== ${time} ${agent} ${titleOf(item)} (${kind})\n--- Prompt\n${prompt}\n--- Output\n`);
  return transcript;
}

/** Runs the program once, and saves how it ended before anything else is done. */
export async function runProgram(context: JobContext, job: Job, start: Start): Promise<EndedRun> {
  const { adapter, limits, secrets, client } = context.member;
  const { prompt, facts, checkout, origin, mayQuoteApproval } = start;
  const scratch = join(checkout.folder, "scratch");
  await removeFolder(scratch);
  await mkdir(scratch);
  context.signal.throwIfAborted();
  const transcript = openTranscript(context, job, prompt);
  let [hasPrinted, lastStamp] = [true, unchanged];
  context.hasShownLife = async () => {
    const stamp = hasPrinted || !origin ? lastStamp : await changeStamp(checkout).catch(() => lastStamp);
    const isAlive = hasPrinted || stamp !== lastStamp;
    [hasPrinted, lastStamp] = [false, stamp];
    return isAlive;
  };
  context.show(`running ${adapter.program}`);
  const began = performance.now();
  const overtime = new AbortController();
  const timer = setTimeout(() => overtime.abort(), limits.runTime);
  const { usage, ...outcome } = await adapter.run({
    kind: job.kind,
    isAudit: isWrittenAudit(job),
    prompt,
    facts,
    checkout: checkout.tree,
    scratch,
    outputs: job.outputs,
    isOutput: outputTest(job),
    hasChangedFiles: async () => job.kind === "write" && (await changeStamp(checkout)) !== unchanged,
    mayQuoteApproval,
    budget: {
      tokens: limits.tokensPerTask && limits.tokensPerTask - job.spent.taskTokens,
      usd: limits.usdPerDay && limits.usdPerDay - job.spent.todayUsd,
    },
    signal: AbortSignal.any([context.signal, overtime.signal]),
    onOutput(text) {
      hasPrinted = true;
      transcript.add(text);
    },
  });
  clearTimeout(timer);
  context.hasShownLife = undefined;
  const seconds = Math.round((performance.now() - began) / 100) / 10;
  const costs = reportOf(
    context,
    job,
    { ...usage, model: usage.model && (await secrets.redact(usage.model)) },
    seconds,
  );
  const key = randomUUID();
  if (outcome.end === "stopped" && !overtime.signal.aborted) {
    const report: RunInput = { ...costs, outcome: "stopped" };
    await Promise.allSettled([transcript.close(`--- ${summaryOf(report, outcome)}`), client.work.report(report, key)]);
    throw context.signal.reason;
  }
  const tooLong = {
    end: "failed",
    cause: `The program was ended after its runTime of ${limits.runTime / 1000} s.`,
  } as const;
  const ending = await cleaned(outcome.end === "stopped" ? tooLong : outcome, secrets);
  const report: RunInput = {
    ...costs,
    outcome: outcome.end === "stopped" ? "timed-out" : outcome.end === "finished" ? "finished" : "failed",
    message: job.kind === "review" && ending.end === "finished" ? ending.answer.message : undefined,
  };
  const ended = { ending, report, key, origin };
  const answer = ending.end === "finished" ? `--- Answer\n${JSON.stringify(ending.answer)}\n` : "";
  await Promise.all([context.progress.save({ ended }), transcript.close(`${answer}--- ${summaryOf(report, ending)}`)]);
  context.note(summaryOf(report, ending));
  return ended;
}

/** Tells the server what the run cost. The work goes on even if it refuses the figures. */
export async function reportRun(context: JobContext, { report, key }: EndedRun): Promise<void> {
  await patiently(context, () => context.member.client.work.report(report, key)).catch((error) =>
    context.note(`The run was not recorded: ${refusalIn(error).message}`),
  );
}
