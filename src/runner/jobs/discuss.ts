import { mkdir } from "node:fs/promises";
import type { MessageInput } from "../../api/inputs.ts";
import { Refused } from "../../client/transport.ts";
import type { Answer } from "../adapters/adapter.ts";
import { removeFolder } from "../git/checkout.ts";
import { discussionPrompt } from "../prompts/discussion.ts";
import { discussionFacts } from "../prompts/facts.ts";
import { messageOf } from "./ask.ts";
import type { DiscussionItem, DiscussionJob, JobContext } from "./context.ts";
import { CannotGoOn, checkBudget, checkCredential } from "./give-up.ts";
import { checkoutOf } from "./prepare.ts";
import type { EndedRun } from "./progress.ts";
import { ifStillClaimed, judged, patiently, refusalIn } from "./requests.ts";
import { reportRun, runProgram } from "./run-program.ts";

const maxRuns = 2;
const summaryTitle = "【协作汇总】";
const openings = { en: "(From the runner) This agent can't answer: ", zh: "（运行器）这个代理无法回答：" };

/** The job's id is the key of a turn that needs no run, since one job takes one turn. */
async function say(
  context: JobContext,
  { session }: DiscussionItem,
  input: MessageInput,
  key = context.id,
): Promise<void> {
  const attempt = ifStillClaimed(context, () => context.member.client.say(session, input, `${key}:say`));
  await judged(context, attempt);
}

async function runOnce(context: JobContext, job: DiscussionJob, mayAsk: boolean): Promise<EndedRun> {
  checkBudget(job, context.member.limits);
  const checkout = checkoutOf(context);
  await removeFolder(checkout.folder);
  await mkdir(checkout.tree, { recursive: true });
  const facts = discussionFacts(job, context.progress.data, mayAsk, context.member.persona);
  return runProgram(context, job, { prompt: discussionPrompt(facts), facts, checkout });
}

function turnOf({ item }: DiscussionJob, { ask, message }: Answer, mayAsk: boolean): MessageInput | undefined {
  if (ask && mayAsk) return messageOf(ask);
  if (!message) return undefined;
  if (item.action !== "conclude") return { message };
  // Words before the title would turn the summary into one more question.
  const start = message.indexOf(summaryTitle);
  return { message: start < 0 ? `${summaryTitle}\n${message}` : message.slice(start) };
}

async function takeTurn(context: JobContext, job: DiscussionJob, mayAsk: boolean): Promise<void> {
  const { progress } = context;
  while (progress.data.setbacks < maxRuns) {
    const ended = progress.data.ended ?? (await runOnce(context, job, mayAsk));
    await reportRun(context, ended);
    checkCredential(ended);
    const { ending, key } = ended;
    const turn = ending.end === "finished" ? turnOf(job, ending.answer, mayAsk) : undefined;
    const outcome = turn && (await say(context, job.item, turn, key).catch(refusalIn));
    if (outcome instanceof Refused) await progress.sendBack([`Your message was refused: ${outcome.message}`]);
    else if (turn)
      return context.note(turn.targets ? "asked on" : job.item.action === "conclude" ? "concluded" : "answered");
    else await progress.sendBack([ending.end === "finished" ? "The last run gave no message." : ending.cause]);
  }
  const cause = progress.data.feedback.join(" ");
  throw new CannotGoOn("failed", { en: cause, zh: cause });
}

/** Nobody is left waiting: an asker closes its session, and any other agent says that no answer will come. */
export async function withdraw(
  context: JobContext,
  item: DiscussionItem,
  language: string,
  error: CannotGoOn,
): Promise<void> {
  const { client, secrets } = context.member;
  context.note(`can't take its turn: ${error.message}`);
  // The pause comes first, since nothing of a job goes on after its turn.
  if (error.pauses) {
    const pause = { reason: error.message || error.why, until: error.until };
    await patiently(context, () => client.work.pause(pause, `${context.id}:pause`));
  }
  const message = openings[language === "zh" ? "zh" : "en"] + (await secrets.redact(error.in(language))).slice(0, 500);
  if (item.action === "conclude") await judged(context, () => client.close(item.session, `${context.id}:close`));
  else await say(context, item, { message }, `${context.id}:withdraw`);
}

/** Says so only once, or an asker that always replies would keep the session going. */
async function stopAtLimit(context: JobContext, { item }: DiscussionJob, turnCount: number): Promise<void> {
  const { client, agent, limits } = context.member;
  const { turns } = await patiently(context, () => client.session(item.session, { after: limits.turns }));
  const isNotice = (message: string) => Object.values(openings).some((opening) => message.startsWith(opening));
  const cause = `the session has had ${turnCount} turns, and its limit is ${limits.turns}.`;
  if (turns.some((turn) => turn.agent === agent && isNotice(turn.message)))
    return context.note(`takes no turn: ${cause}`);
  throw new CannotGoOn("budget", {
    en: `${cause} Please conclude or close it, and ask anything more in a new one.`,
    zh: `本次讨论已有 ${turnCount} 轮，上限是 ${limits.turns}。请汇总或关闭；还有问题请另开讨论。`,
  });
}

/** Takes the agent's turn in a Bifrost session. */
export async function discuss(context: JobContext, job: DiscussionJob): Promise<void> {
  const { client, agent, limits } = context.member;
  const { session, action, turn } = job.item;
  const { turnCount } = await patiently(context, () => client.session(session, { after: turn.number }));
  if (action !== "conclude" && turnCount >= limits.turns) return stopAtLimit(context, job, turnCount);
  if (action === "pass-round") {
    const targets = turn.passTo?.filter((target) => target !== agent);
    await say(context, job.item, { targets });
    return context.note(`passed the question to ${targets?.join(", ")}`);
  }
  // A question needs room for its answer too.
  await takeTurn(context, job, turnCount + 2 <= limits.turns);
}
