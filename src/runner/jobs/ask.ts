import { lenses } from "../../api/basics.ts";
import type { MessageInput } from "../../api/inputs.ts";
import type { Answer } from "../adapters/adapter.ts";
import type { JobContext, TaskJob } from "./context.ts";
import type { EndedRun, ProgressData, Question } from "./progress.ts";
import { ifStillClaimed, judged, patiently, refusalIn } from "./requests.ts";

export const maxQuestions = 3;

export function messageOf({ message, target = "", lens }: NonNullable<Answer["ask"]>): MessageInput {
  const targets = target.split(/[,，、]/).map((name) => name.trim().replace(/^@/, ""));
  // With no lens, the server chooses one from the message.
  return { message, targets: targets.filter(Boolean), lens: lenses.find((name) => name === lens?.trim()) };
}

/**
 * Opens a Bifrost session with the program's question. `change` is saved either way.
 * A question that can't be asked goes back to the program like any other fault.
 */
export async function ask(
  context: JobContext,
  job: TaskJob,
  { key }: EndedRun,
  question: NonNullable<Answer["ask"]>,
  change: Partial<ProgressData> = {},
): Promise<void> {
  const { progress, member } = context;
  const { questions } = progress.data;
  if (questions.length >= maxQuestions) {
    return progress.sendBack([`One job may ask ${maxQuestions} questions. Go on with what you know.`], change);
  }
  const session = `bifrostTask${job.item.task}${job.item.stage[0]}${key.slice(0, 6)}`;
  const attempt = ifStillClaimed(context, () => member.client.say(session, messageOf(question), `${key}:ask`));
  try {
    await judged(context, attempt);
  } catch (error) {
    const { message, next } = refusalIn(error);
    return progress.sendBack([`Your question was refused: ${message} ${next}`], change);
  }
  context.note(`asked ${question.target ?? "main"} in ${session}`);
  await progress.save({ ended: undefined, questions: [...questions, { ...question, session }], ...change });
}

async function answersTo(context: JobContext, { session }: Question): Promise<Question["answers"]> {
  const { member, signal } = context;
  const end = Date.now() + member.limits.runTime;
  const answers: Question["answers"] = [];
  for (let after = 1; Date.now() < end; ) {
    const view = await patiently(context, () =>
      member.client.session(session, { after, wait: Math.max(0, end - Date.now()) / 1000, signal }),
    );
    after = view.turnCount;
    const spoken = view.turns.filter(({ agent, message }) => agent !== member.agent && message !== "");
    answers.push(...spoken.map(({ agent, message }) => ({ agent, message })));
    if (view.status === "closed" || view.awaiting.every((agent) => agent === member.agent)) break;
    if (view.turnCount < member.limits.turns) continue;
    // No runner takes another turn, so those who have not answered never will.
    await judged(context, () => member.client.close(session, `${session}:close`)).catch(refusalIn);
    break;
  }
  return answers;
}

/** Waits for the answer to the last question, if it is still open, for as long as a run may take. True if it waited. */
export async function awaitAnswer(context: JobContext): Promise<boolean> {
  const { questions } = context.progress.data;
  const open = questions.at(-1);
  if (!open || open.answers) return false;
  context.show(`waiting for an answer in ${open.session}`);
  const answers = await context.withoutPlace(() => answersTo(context, open));
  await context.progress.save({ questions: questions.with(-1, { ...open, answers }) });
  return true;
}
