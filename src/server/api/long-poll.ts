import type { WorkspaceState } from "../../store/documents.ts";
import type { ServerContext } from "../context.ts";

/** Holds requests until a decision gives them what they wait for. It reads the store and never GitHub. */
export class LongPolls {
  readonly #shared = new Map<number, WorkspaceState>();

  constructor(private readonly context: ServerContext) {}

  /** All who are woken by one decision read through one state, so each document is loaded once. */
  #stateAfterDecision(workspace: number): WorkspaceState {
    const state = this.#shared.get(workspace) ?? this.context.runtime.store.state(workspace);
    this.#shared.set(workspace, state);
    queueMicrotask(() => this.#shared.delete(workspace));
    return state;
  }

  /** The first reading that is ready, or else the one taken when the time is up. */
  async until<Reading>(
    { workspace, seconds, signal }: { workspace: number; seconds: number; signal: AbortSignal },
    read: (state: WorkspaceState) => Promise<Reading>,
    isReady: (reading: Reading) => boolean,
  ): Promise<Reading> {
    const { runtime, coordination, stopped } = this.context;
    let isOver = seconds === 0 || stopped.aborted || signal.aborted;
    let fresh: WorkspaceState | undefined = runtime.store.state(workspace);
    let wake = (): void => {};
    const look = (state: WorkspaceState): void => {
      fresh = state;
      wake();
    };
    const end = (): void => {
      isOver = true;
      look(runtime.store.state(workspace));
    };
    // Listening starts before the first read, so that a decision between the two is not missed.
    const stopListening = coordination.onAnnounce(workspace, () => look(this.#stateAfterDecision(workspace)));
    const timer = setTimeout(end, seconds * 1000);
    for (const each of [stopped, signal]) each.addEventListener("abort", end);
    try {
      for (let last: { reading: Reading } | undefined; ; ) {
        while (!fresh)
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        // Nobody is left to hear another reading, and a server that is stopping would not wait for it.
        if (signal.aborted && last) return last.reading;
        const [state, isLast] = [fresh, isOver];
        fresh = undefined;
        last = { reading: await read(state) };
        if (isLast || isReady(last.reading)) return last.reading;
      }
    } finally {
      stopListening();
      clearTimeout(timer);
      for (const each of [stopped, signal]) each.removeEventListener("abort", end);
    }
  }
}
