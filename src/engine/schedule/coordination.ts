import { EventEmitter } from "node:events";
import type { Store } from "../../store/store.ts";
import type { LaneName } from "../runtime.ts";

export type LockName = LaneName | "discovery";

/** Throws if the lock has been lost. Asked before every write to GitHub. */
export type Fence = () => void | Promise<void>;

/** How the processes that share a database keep out of each other's way and wake each other. */
export interface Coordination {
  /**
   * Runs the work as the only one in its lane for this id, or not at all if another process is at it.
   * Where a lock can be lost, the work is handed a store that then refuses to write, and must use no other.
   */
  exclusively(lane: LockName, id: number, work: (fence: Fence, store?: Store) => Promise<void>): Promise<void>;
  /** Tells every process, this one too, that a workspace has a new decision. */
  announce(workspace: number): void;
  /** Returns the way to stop listening. */
  onAnnounce(workspace: number, listener: () => void): () => void;
  close(): Promise<void>;
}

/** For SQLite, where there is one server and its lanes already take turns. */
export function inProcess(): Coordination {
  const decisions = new EventEmitter().setMaxListeners(0);
  return {
    exclusively: (_lane, _id, work) => work(() => {}),
    announce: (workspace) => void decisions.emit(`${workspace}`),
    onAnnounce: (workspace, listener) => {
      decisions.on(`${workspace}`, listener);
      return () => void decisions.off(`${workspace}`, listener);
    },
    close: async () => {},
  };
}
