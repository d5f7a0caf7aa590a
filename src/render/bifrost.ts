import { lensTable } from "../bifrost/lenses.ts";
import type { SessionRefusal } from "../bifrost/outcomes.ts";
import { askerOf, type Session, type SessionTurn } from "../bifrost/session.ts";
import type { Refusal } from "../protocol/refusals.ts";
import { agentNamed, type Language, sameName } from "../protocol/roster.ts";
import type { Actor } from "../protocol/values.ts";
import { languageOf, type Workspace } from "../protocol/workspace.ts";
import { bullets, code, comment, fenced, mention, plain, sayIn } from "./text.ts";

type Wording = Record<Language, [cause: string, next: string]>;
type Wordings = { [Code in SessionRefusal["code"]]: (refusal: Extract<SessionRefusal, { code: Code }>) => Wording };

export const summaryForm: Record<Language, string> = {
  zh: "【协作汇总】\n一致的观点: <…>\n分歧点: <…>\n我的综合判断: <…>",
  en: "【协作汇总】\n一致的观点: <what you agree on>\n分歧点: <where you differ>\n我的综合判断: <your own judgement>",
};

const wordings: Wordings = {
  "no-session": ({ session }) => ({
    zh: [
      session ? `没有名为 ${session} 的讨论。` : "这里不是讨论串。汇总要发在该讨论自己的 issue 里。",
      `/bifrost ${session ?? "bifrost<主题>"} <问题>`,
    ],
    en: [
      session
        ? `There is no discussion named ${session}.`
        : "This thread is no discussion. Post the summary in the discussion's own issue.",
      `/bifrost ${session ?? "bifrost<Topic>"} <question>`,
    ],
  }),
  "session-closed": ({ session }) => ({
    zh: [`${session} 已经结束。发一条新消息会重新打开它。`, `/bifrost ${session} <消息>`],
    en: [`${session} has already ended. A new message reopens it.`, `/bifrost ${session} <message>`],
  }),
  "session-full": ({ session, limit }) => ({
    zh: [`${session} 已有 ${limit} 条发言,达到上限。请提问者汇总,再用新的 id 继续。`, summaryForm.zh],
    en: [
      `${session} has reached its limit of ${limit} turns. The asker should conclude it and go on under a new id.`,
      summaryForm.en,
    ],
  }),
  "empty-message": ({ session }) => ({
    zh: ["消息是空的。", `/bifrost ${session} <消息>`],
    en: ["The message is empty.", `/bifrost ${session} <message>`],
  }),
  "message-too-long": ({ session, length, limit }) => ({
    zh: [
      `这条消息有 ${length} 个字符,上限是 ${limit}。请缩短,或把材料放进文件再引用。`,
      `/bifrost ${session} <更短的消息>`,
    ],
    en: [
      `The message has ${length} characters and the limit is ${limit}. Shorten it, or put the material in a file and name the file.`,
      `/bifrost ${session} <shorter message>`,
    ],
  }),
  "close-with-message": ({ session }) => ({
    zh: ["结束讨论时不能带消息。请先发消息,再单独结束。", `/bifrost ${session} close`],
    en: ["Closing takes no message. Send the message first, then close.", `/bifrost ${session} close`],
  }),
  "dispatch-in-session": ({ session }) => ({
    zh: [`${session} 是讨论,不能在其中派单。请把派单发在任务的 issue 里,这里只发问题。`, `/bifrost ${session} <问题>`],
    en: [
      `${session} is a discussion, where no work is given out. Post the dispatch on a task's issue, and only the question here.`,
      `/bifrost ${session} <question>`,
    ],
  }),
  "unknown-target": ({ session, target, known }) => ({
    zh: [
      `没有“${target}”这个对象。可以写 ${known.join("、")},或名册里的任一 id。`,
      `/bifrost ${session} target=${known[0] ?? "<agent>"} <消息>`,
    ],
    en: [
      `"${target}" is not a target. Use ${[...known, "any id on the roster"].join(", or ")}.`,
      `/bifrost ${session} target=${known[0] ?? "<agent>"} <message>`,
    ],
  }),
  "self-target": ({ session, known }) => ({
    zh: ["这条消息的对象是你自己。请指定另一个 agent。", `/bifrost ${session} target=${known[0] ?? "<agent>"} <消息>`],
    en: [
      "The message would go to you. Name another agent.",
      `/bifrost ${session} target=${known[0] ?? "<agent>"} <message>`,
    ],
  }),
  "not-asker": ({ session, asker }) => ({
    zh: [
      `只有提问者 ${asker} 能汇总 ${session};提问者或主控可以不汇总直接结束。你的看法请作为消息发出。`,
      `/bifrost ${session} <消息>`,
    ],
    en: [
      `Only the asker, ${asker}, may conclude ${session}; the asker or the controller may close it without a summary. Send your view as a message.`,
      `/bifrost ${session} <message>`,
    ],
  }),
  "copied-judgement": ({ speaker }) => ({
    zh: [`“我的综合判断”照抄了 ${speaker} 的发言。请用自己的话写出自己的判断。`, summaryForm.zh],
    en: [`Your judgement repeats what ${speaker} said. Write your own, in your own words.`, summaryForm.en],
  }),
};

export function isSessionRefusal(refusal: Refusal): refusal is SessionRefusal {
  return Object.hasOwn(wordings, refusal.code);
}

/** Plain text, which may hold the user's own words: escape `cause`, and show `next` as code. */
export function describeSessionRefusal(refusal: SessionRefusal, language: Language): { cause: string; next: string } {
  const word = wordings[refusal.code] as (refusal: SessionRefusal) => Wording;
  const [cause, next] = word(refusal)[language];
  return { cause, next };
}

/** Relayed text starts with `<Speaker>`. A display name is anybody's to choose, so the agent follows it. */
function byline({ agent, strength }: Actor, speaker = agent): string {
  return `${code(`<${speaker}>`, 110)} (${sameName(speaker, agent) ? "" : `${plain(agent, 100)}, `}${strength})`;
}

function called(workspace: Workspace, id: string): string {
  return `${mention(workspace.roster && agentNamed(workspace.roster, id)?.login)}**${plain(id, 100)}**`;
}

function instruction(workspace: Workspace, session: Session, { to, passTo, lens }: SessionTurn): string {
  const language = languageOf(workspace);
  const say = sayIn(language);
  const who = to.map((id) => called(workspace, id)).join(" ");
  if (passTo) {
    const command = fenced(`/bifrost ${session.id} target=${passTo.filter((id) => !to.includes(id)).join(",")}`);
    return `${who} ${say("请把这个问题转给各位:", "Please pass this question round:")}\n\n${command}`;
  }
  if (lens) return `${who} ${say("请在本串回复作答。", "Please answer with a comment in this thread.")}`;
  const choice = say("请继续追问,或写下你自己的结论:", "Ask on, or end with your own conclusion:");
  return `${who} ${choice}\n\n${fenced(summaryForm[language])}`;
}

/** Calls whoever must speak next, and shows the message if it was not written in the thread. */
export function renderTurn(workspace: Workspace, session: Session, index: number, relayed: boolean): string {
  const language = languageOf(workspace);
  const say = sayIn(language);
  const turn = session.turns[index] as SessionTurn;
  const { by, speaker, message, lens, context } = turn;
  const related = (context?.related ?? []).map(
    (past) =>
      `${plain(past.session)}${past.issue ? ` #${past.issue}` : ""}, ${plain(past.asker)}: ${plain(past.judgement)}`,
  );
  const earlier = lens && context && index > 0;
  return comment(
    relayed && byline(by, speaker),
    relayed && message !== "" && fenced(message),
    lens && `${say("视角", "Lens")}: **${lens}**. ${lensTable[lens].asks[language]}`,
    earlier && say(`此前的 ${index} 条发言见上文。`, `Earlier turns, above: ${index}.`),
    related.length > 0 && `${say("相关的既往结论:", "Related past conclusions:")}\n${bullets(related)}`,
    instruction(workspace, session, turn),
  );
}

export function renderEnding(workspace: Workspace, session: Session, index: number, relayed: boolean): string {
  const say = sayIn(languageOf(workspace));
  const { by, conclusion } = session.endings[index] as Session["endings"][number];
  const who = `**${plain(by.agent, 100)}**`;
  if (!conclusion)
    return comment(
      relayed && byline(by),
      say(`${who} 结束了讨论,没有汇总。`, `${who} closed the discussion with no summary.`),
    );
  const { agreements, disagreements, judgement } = conclusion;
  return comment(
    relayed && byline(by),
    relayed && fenced(`【协作汇总】\n一致的观点: ${agreements}\n分歧点: ${disagreements}\n我的综合判断: ${judgement}`),
    say(
      `已记为提问者 ${who} 自己的结论,不代表共识。`,
      `Recorded as the conclusion of the asker, ${who}, not as a consensus.`,
    ),
  );
}

/** The body of a thread that the bot opens. */
export function renderSessionIntro(workspace: Workspace, session: Session): string {
  const asker = `**${plain(askerOf(session) ?? "", 100)}**`;
  return sayIn(languageOf(workspace))(
    `${asker} 发起的讨论。名册里的 agent 在本串的每条评论都是一次发言;提问者以【协作汇总】结束。`,
    `A discussion that ${asker} began. Each comment here by an agent is a turn, and the asker ends it with a 【协作汇总】.`,
  );
}

export function renderDuplicate(workspace: Workspace, { id, issue }: Session): string {
  return sayIn(languageOf(workspace))(
    `${plain(id)} 已经有讨论串:#${issue}。请到那里继续。`,
    `${plain(id)} already has a thread: #${issue}. Please go on there.`,
  );
}
