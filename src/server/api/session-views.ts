import type { InboxItem, SessionHead, SessionView, TurnView } from "../../api/outputs.ts";
import { lensTable } from "../../protocol/bifrost/lenses.ts";
import { askerOf, type Session, type SessionTurn } from "../../protocol/bifrost/session.ts";
import { milliseconds, sameName } from "../../protocol/identity/roster.ts";
import { discussionJob } from "../work/jobs.ts";
import type { Caller } from "./caller.ts";
import { timeOf } from "./task-views.ts";

/** The rest are in the session itself. */
const earlierTurnsShown = 20;

export function turnView({ by, at, speaker, message, to, passTo, lens }: SessionTurn, index: number): TurnView {
  const { agent, strength } = by;
  return { number: index + 1, agent, strength, speaker: speaker ?? agent, at: timeOf(at), message, to, passTo, lens };
}

export function sessionHead(session: Session): SessionHead {
  const { id, issue, status, turns, awaiting, activeAt } = session;
  const agents = awaiting.map(({ agent }) => agent);
  return {
    id,
    issue,
    status,
    asker: askerOf(session),
    awaiting: agents,
    turnCount: turns.length,
    activeAt: timeOf(activeAt),
  };
}

export function sessionView(session: Session, after: number): SessionView {
  return {
    ...sessionHead(session),
    turns: session.turns.map(turnView).slice(after),
    endings: session.endings.map(({ by, at, conclusion }) => ({ agent: by.agent, at: timeOf(at), conclusion })),
  };
}

export function discussionItem({ agent, roster }: Caller, session: Session): InboxItem | undefined {
  const index = session.awaiting.find((each) => sameName(each.agent, agent.id))?.turn ?? -1;
  const turn = session.turns[index];
  if (!turn) return undefined;
  const { lens, context, passTo } = turn;
  // A question that was only passed round is shown with its words.
  const asked = session.turns.findLastIndex(
    (each, at) => at <= index && (at === index || each.lens) && each.message !== "",
  );
  const shown = turnView(session.turns[asked] ?? turn, asked);
  const start = `bifrost --session-id ${session.id}`;
  const [action, command] = passTo
    ? (["pass-round", `${start} --target ${passTo.filter((id) => !sameName(id, agent.id)).join(",")}`] as const)
    : sameName(agent.id, askerOf(session))
      ? (["conclude", `${start} --message '【协作汇总】\n一致的观点: <…>\n分歧点: <…>\n我的综合判断: <…>'`] as const)
      : (["answer", `${start} --message '<answer>'`] as const);
  return {
    kind: "discussion",
    job: discussionJob(session, agent.id),
    action,
    session: session.id,
    issue: session.issue,
    deadline: timeOf(session.activeAt + milliseconds(roster.bifrost.dormantAfter)),
    command,
    turn: shown,
    lens: lens && { name: lens, asks: lensTable[lens].asks[roster.language] },
    earlier: context ? session.turns.slice(0, asked).map(turnView).slice(-earlierTurnsShown) : [],
    related: context?.related ?? [],
  };
}
