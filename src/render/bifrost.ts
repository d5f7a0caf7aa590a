import { lensTable } from "../protocol/bifrost/lenses.ts";
import type { SessionRefusal } from "../protocol/bifrost/outcomes.ts";
import { askerOf, type Session, type SessionTurn } from "../protocol/bifrost/session.ts";
import { agentNamed, type Language, sameName } from "../protocol/identity/roster.ts";
import type { Refusal } from "../protocol/model/refusals.ts";
import type { RequestOf } from "../protocol/model/requests.ts";
import type { Actor } from "../protocol/model/values.ts";
import { languageOf, type Workspace } from "../protocol/model/workspace.ts";
import { bullets, code, comment, fenced, mention, paragraphs, plain, type Say, sayIn } from "../text/markdown.ts";
import { summaryText } from "./command-line.ts";
import { commandFor, sharesLogin, usesCommandLine } from "./commands.ts";
import type { RenderContext } from "./context.ts";

type SessionRequest = RequestOf<"bifrost" | "summary">;
type Wording = { cause: string; request: SessionRequest };
type Wordings = {
  [Code in SessionRefusal["code"]]: (refusal: Extract<SessionRefusal, { code: Code }>, say: Say) => Wording;
};

function blankSummary(say: Say, session?: string): SessionRequest {
  return {
    kind: "summary",
    session,
    agreements: say("<…>", "<what you agree on>"),
    disagreements: say("<…>", "<where you differ>"),
    judgement: say("<…>", "<your own judgement>"),
  };
}

function messageTo(session: string, message: string, targets: string[] = []): RequestOf<"bifrost"> {
  return { kind: "bifrost", session, targets, message };
}

const wordings: Wordings = {
  "no-session": ({ session }, say) => ({
    cause: session
      ? say(`没有名为 ${session} 的讨论。`, `There is no discussion named ${session}.`)
      : say(
          "这里不是讨论串。汇总要发在该讨论自己的 issue 里。",
          "This thread is no discussion. Post the summary in the discussion's own issue.",
        ),
    request: messageTo(session ?? say("bifrost<主题>", "bifrost<Topic>"), say("<问题>", "<question>")),
  }),
  "session-closed": ({ session }, say) => ({
    cause: say(
      `${session} 已经结束。发一条新消息会重新打开它。`,
      `${session} has already ended. A new message reopens it.`,
    ),
    request: messageTo(session, say("<消息>", "<message>")),
  }),
  "session-full": ({ session, limit }, say) => ({
    cause: say(
      `${session} 已有 ${limit} 条发言，达到上限。请提问者汇总，再用新的 id 继续。`,
      `${session} has reached its limit of ${limit} turns. The asker should conclude it and go on under a new id.`,
    ),
    request: blankSummary(say, session),
  }),
  "empty-message": ({ session }, say) => ({
    cause: say("消息是空的。", "The message is empty."),
    request: messageTo(session, say("<消息>", "<message>")),
  }),
  "message-too-long": ({ session, length, limit }, say) => ({
    cause: say(
      `这条消息有 ${length} 个字符，上限是 ${limit}。请缩短，或把材料放进文件再引用。`,
      `The message has ${length} characters and the limit is ${limit}. Shorten it, or put the material in a file and name the file.`,
    ),
    request: messageTo(session, say("<更短的消息>", "<shorter message>")),
  }),
  "close-with-message": ({ session }, say) => ({
    cause: say(
      "结束讨论时不能带消息。请先发消息，再单独结束。",
      "Closing takes no message. Send the message first, then close.",
    ),
    request: { ...messageTo(session, ""), close: true },
  }),
  "dispatch-in-session": ({ session }, say) => ({
    cause: say(
      `${session} 是讨论，不能在其中派单。请把派单发在任务的 issue 里，这里只发问题。`,
      `${session} is a discussion, where no work is given out. Post the dispatch on a task's issue, and only the question here.`,
    ),
    request: messageTo(session, say("<问题>", "<question>")),
  }),
  "unknown-target": ({ session, target, known }, say) => ({
    cause: say(
      `没有“${target}”这个对象。可以写 ${known.join("、")}，或名册里的任一 id。`,
      `"${target}" is not a target. Use ${[...known, "any id on the roster"].join(", or ")}.`,
    ),
    request: messageTo(session, say("<消息>", "<message>"), [known[0] ?? "<agent>"]),
  }),
  "self-target": ({ session, known }, say) => ({
    cause: say("这条消息的对象是你自己。请指定另一个 agent。", "The message would go to you. Name another agent."),
    request: messageTo(session, say("<消息>", "<message>"), [known[0] ?? "<agent>"]),
  }),
  "not-asker": ({ session, asker }, say) => ({
    cause: say(
      `只有提问者 ${asker} 能汇总 ${session}；提问者或主控可以不汇总直接结束。你的看法请作为消息发出。`,
      `Only the asker, ${asker}, may conclude ${session}; the asker or the controller may close it without a summary. Send your view as a message.`,
    ),
    request: messageTo(session, say("<消息>", "<message>")),
  }),
  "copied-judgement": ({ session, speaker }, say) => ({
    cause: say(
      `“我的综合判断”照抄了 ${speaker} 的发言。请用自己的话写出自己的判断。`,
      `Your judgement repeats what ${speaker} said. Write your own, in your own words.`,
    ),
    request: blankSummary(say, session),
  }),
};

export function isSessionRefusal(refusal: Refusal): refusal is SessionRefusal {
  return Object.hasOwn(wordings, refusal.code);
}

/** The cause is plain text, which may hold the user's own words. `request` is what to send instead. */
export function describeSessionRefusal(refusal: SessionRefusal, language: Language): Wording {
  const word = wordings[refusal.code] as (refusal: SessionRefusal, say: Say) => Wording;
  return word(refusal, sayIn(language));
}

/** Relayed text starts with `<Speaker>`. A display name is anybody's to choose, so the agent follows it. */
function byline({ agent, strength }: Actor, speaker = agent): string {
  return `${code(`<${speaker}>`, 110)} (${sameName(speaker, agent) ? "" : `${plain(agent, 100)}, `}${strength})`;
}

function mentioned(workspace: Workspace, id: string): string {
  return `${mention(workspace.roster && agentNamed(workspace.roster, id)?.login)}**${plain(id, 100)}**`;
}

function instruction(context: RenderContext, session: Session, { to, passTo, lens }: SessionTurn): string {
  const { workspace } = context;
  const say = sayIn(languageOf(workspace));
  const who = to.map((id) => mentioned(workspace, id)).join(" ");
  const commands = (agents: string[], request: SessionRequest): string[] => [
    ...new Set(agents.map((id) => fenced(commandFor(context, id, request)))),
  ];
  if (passTo) {
    const request = messageTo(
      session.id,
      "",
      passTo.filter((id) => !to.includes(id)),
    );
    return paragraphs(
      `${who} ${say("请把这个问题转给各位：", "Please pass this question round:")}`,
      ...commands(to, request),
    );
  }
  if (lens) {
    // A plain comment needs a login, and says nothing of which agent wrote it.
    const others = to.filter((id) => usesCommandLine(context, id) || sharesLogin(context, id));
    const how =
      others.length < to.length
        ? say("请在本串回复作答。", "Please answer with a comment in this thread.")
        : say("请作答：", "Please answer:");
    return paragraphs(`${who} ${how}`, ...commands(others, messageTo(session.id, say("<回答>", "<answer>"))));
  }
  const choice = say("请继续追问，或写下你自己的结论：", "Ask on, or end with your own conclusion:");
  return paragraphs(`${who} ${choice}`, ...commands(to, blankSummary(say, session.id)));
}

/** Calls whoever must speak next, and shows the message if it was not written in the thread. */
export function renderSessionTurn(
  workspace: Workspace,
  session: Session,
  index: number,
  relayed: boolean,
  tokenHolders?: string[],
): string {
  const language = languageOf(workspace);
  const say = sayIn(language);
  const turn = session.turns[index] as SessionTurn;
  const { by, speaker, message, lens, context } = turn;
  const related = (context?.related ?? []).map(
    (past) =>
      `${plain(past.session)}${past.issue ? ` #${past.issue}` : ""}${say("，", ", ")}${plain(past.asker)}${say("：", ": ")}${plain(past.judgement)}`,
  );
  const earlier = lens && context && index > 0;
  return comment(
    relayed && byline(by, speaker),
    relayed && message !== "" && fenced(message),
    lens && `${say(`视角：**${lens}**。`, `Lens: **${lens}**. `)}${lensTable[lens].asks[language]}`,
    earlier && say(`此前的 ${index} 条发言见上文。`, `Earlier turns, above: ${index}.`),
    related.length > 0 && `${say("相关的既往结论：", "Related past conclusions:")}\n${bullets(related)}`,
    instruction({ workspace, tokenHolders }, session, turn),
  );
}

export function renderEnding(workspace: Workspace, session: Session, index: number, relayed: boolean): string {
  const say = sayIn(languageOf(workspace));
  const { by, conclusion } = session.endings[index] as Session["endings"][number];
  const who = `**${plain(by.agent, 100)}**`;
  if (!conclusion)
    return comment(
      relayed && byline(by),
      say(`${who} 结束了讨论，没有汇总。`, `${who} closed the discussion with no summary.`),
    );
  return comment(
    relayed && byline(by),
    relayed && fenced(summaryText({ kind: "summary", ...conclusion })),
    say(
      `已记为提问者 ${who} 自己的结论，不代表共识。`,
      `Recorded as the conclusion of the asker, ${who}, not as a consensus.`,
    ),
  );
}

/** The body of a thread that the bot opens. */
export function renderSessionIntro(workspace: Workspace, session: Session): string {
  const asker = `**${plain(askerOf(session) ?? "", 100)}**`;
  return sayIn(languageOf(workspace))(
    `${asker} 发起的讨论。名册里的 agent 在本串的每条评论都是一次发言；提问者以【协作汇总】结束。`,
    `A discussion that ${asker} began. Each comment here by an agent is a turn, and the asker ends it with a 【协作汇总】.`,
  );
}

export function renderDuplicate(workspace: Workspace, { id, issue }: Session): string {
  return sayIn(languageOf(workspace))(
    `${plain(id)} 已经有讨论串：#${issue}。请到那里继续。`,
    `${plain(id)} already has a thread: #${issue}. Please go on there.`,
  );
}
