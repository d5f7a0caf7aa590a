import type { z } from "zod";
import type { Actor, Instant } from "../protocol/values.ts";
import type { conclusionSchema, SessionEvent, turnSchema } from "./events.ts";

export type SessionTurn = z.infer<typeof turnSchema>;
export type Conclusion = z.infer<typeof conclusionSchema>;

export interface Session {
  id: string;
  /** Absent until the bot has opened the thread. */
  issue?: number;
  status: "open" | "dormant" | "closed";
  turns: SessionTurn[];
  /** A session that was reopened has ended more than once. */
  endings: { by: Actor; at: Instant; conclusion?: Conclusion }[];
  activeAt: Instant;
}

export function sessionKey(id: string): string {
  return id.toLowerCase();
}

export function evolveSession(session: Session | undefined, event: SessionEvent): Session {
  if (event.type === "SessionOpened") {
    return { id: event.session, issue: event.issue, status: "open", turns: [], endings: [], activeAt: event.at };
  }
  if (!session) throw new Error(`${event.type} came before its session was opened.`);
  switch (event.type) {
    case "SessionThreaded":
      return { ...session, issue: event.issue };
    case "SessionTurnTaken":
      return { ...session, status: "open", turns: [...session.turns, event.turn], activeAt: event.at };
    case "SessionWentDormant":
      return { ...session, status: "dormant" };
    case "SessionEnded": {
      const ending = { by: event.by, at: event.at, conclusion: event.conclusion };
      return { ...session, status: "closed", endings: [...session.endings, ending], activeAt: event.at };
    }
  }
}

/** What a session can be found by. */
export function sessionIndex(session: Session): string[] {
  return session.issue === undefined ? [] : [`issue:${session.issue}`];
}
