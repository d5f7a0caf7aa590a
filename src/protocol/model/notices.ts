import type { SessionNotice } from "../bifrost/outcomes.ts";
import type { Turn } from "./turn.ts";
import type { Failure, Thread } from "./values.ts";

/** Something that must be said in a new comment, because an edit notifies nobody. */
export type Notice =
  /** The turn has passed to somebody. `overdue`: the signing deadline has gone by. */
  | { kind: "call"; task: number; turn: Turn; overdue?: "signer" | "controller" }
  /** A failure that the controller must know of. `thread` is where it is said. */
  | { kind: "alert"; thread: Thread; failure: Failure }
  /** An input of the thread's task has changed. */
  | { kind: "stale"; thread: Thread }
  | { kind: "status"; thread: Thread; task?: number }
  | { kind: "help"; thread: Thread }
  | SessionNotice;
