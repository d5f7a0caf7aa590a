import type { z } from "zod";
import { sameName } from "../identity/roster.ts";
import { terms } from "../model/keys.ts";
import type { Actor, Instant } from "../model/values.ts";
import type { conclusionSchema, SessionEvent, sessionTurnSchema } from "./events.ts";
import { topicsOf, topicTerm } from "./topics.ts";

export type SessionTurn = z.infer<typeof sessionTurnSchema>;
export type Conclusion = z.infer<typeof conclusionSchema>;

export interface Session {
  id: string;
  /** Absent until the bot has opened the thread. */
  issue?: number;
  /** How many of its threads were deleted. */
  threadsLost: number;
  status: "open" | "dormant" | "closed";
  turns: SessionTurn[];
  /** The indexes of the turns that were edited on GitHub afterwards. */
  editedTurns?: number[];
  /** A session that was reopened has ended more than once. */
  endings: { by: Actor; at: Instant; conclusion?: Conclusion }[];
  /** Who has been spoken to and has not spoken since, each with the index of that turn. */
  awaiting: { agent: string; turn: number }[];
  activeAt: Instant;
}

export function sessionKey(id: string): string {
  return id.toLowerCase();
}

export function evolveSession(session: Session | undefined, event: SessionEvent): Session {
  if (event.type === "SessionOpened") {
    const { session: id, issue, at } = event;
    return { id, issue, threadsLost: 0, status: "open", turns: [], endings: [], awaiting: [], activeAt: at };
  }
  if (!session) throw new Error(`${event.type} came before its session was opened.`);
  switch (event.type) {
    case "SessionThreaded":
      return { ...session, issue: event.issue, threadsLost: session.threadsLost + Number(event.issue === undefined) };
    case "SessionTurnTaken": {
      const { by, to } = event.turn;
      const awaiting = [
        ...session.awaiting.filter(({ agent }) => ![by.agent, ...to].some((id) => sameName(id, agent))),
        ...to.map((agent) => ({ agent, turn: session.turns.length })),
      ];
      return { ...session, status: "open", turns: [...session.turns, event.turn], awaiting, activeAt: event.at };
    }
    case "SessionTurnEdited":
      return { ...session, editedTurns: [...(session.editedTurns ?? []), event.turn] };
    case "SessionWentDormant":
      return { ...session, status: "dormant" };
    case "SessionEnded": {
      const ending = { by: event.by, at: event.at, conclusion: event.conclusion };
      return { ...session, status: "closed", endings: [...session.endings, ending], awaiting: [], activeAt: event.at };
    }
  }
}

export function askerOf(session: Session): string | undefined {
  return session.turns[0]?.by.agent;
}

export function conclusionOf(session: Session): Conclusion | undefined {
  return session.endings.findLast(({ conclusion }) => conclusion)?.conclusion;
}

/** The topics that a concluded session is remembered under. */
export function concludedTopics(session: Session): string[] {
  const conclusion = conclusionOf(session);
  if (!conclusion) return [];
  return [
    ...new Set([
      ...topicsOf(session.id, session.turns[0]?.message ?? ""),
      ...topicsOf(session.id, conclusion.judgement),
    ]),
  ];
}

/** What a session can be found by. */
export function sessionIndex(session: Session): string[] {
  const endedAt = session.endings.at(-1)?.at ?? 0;
  return [
    ...(session.issue === undefined ? [] : [`issue:${session.issue}`]),
    ...(session.status === "closed" ? [] : ["live"]),
    ...(session.status === "open" ? session.awaiting.map(({ agent }) => terms.session.awaits(agent)) : []),
    ...concludedTopics(session).map((topic) => topicTerm(topic, endedAt)),
  ];
}
