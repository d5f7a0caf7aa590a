import type { Thread } from "../model/values.ts";

export type SessionRefusal =
  /** A summary or a close that has no session to end. */
  | { code: "no-session"; session?: string }
  | { code: "session-closed"; session: string }
  | { code: "session-full"; session: string; limit: number }
  | { code: "empty-message"; session: string }
  | { code: "message-too-long"; session: string; length: number; limit: number }
  | { code: "close-with-message"; session: string }
  | { code: "dispatch-in-session"; session: string }
  | { code: "unknown-target"; session: string; target: string; known: string[] }
  | { code: "self-target"; session: string; known: string[] }
  | { code: "not-asker"; session: string; asker: string }
  | { code: "copied-judgement"; session: string; speaker: string };

/** `relayed`: it was not written in the session's thread, so the bot must show its text there. */
export type SessionNotice =
  | { kind: "session"; session: string; says: "turn"; turn: number; relayed: boolean }
  | { kind: "session"; session: string; says: "ending"; ending: number; relayed: boolean }
  /** `thread` is a second issue for the session, to be closed with a link to the first. */
  | { kind: "session"; session: string; says: "duplicate"; thread: Thread };
