import type { LedgerHead } from "../ledger/chain.ts";
import { Draft } from "../protocol/draft.ts";
import type { Facts } from "../protocol/facts.ts";
import type { Presence } from "../store/clocks.ts";
import type { Intent } from "../store/outbox.ts";
import type { Urgency } from "../store/views.ts";
import { factsOf } from "./facts.ts";
import type { Round } from "./round.ts";

/** A draft, and what the engine adds to it. All of it is committed together, or none. */
export interface Decision {
  draft: Draft;
  /** The ledger's head before any state was read. The commit fails if another writer has moved it. */
  head: LedgerHead;
  /** The key of the act, or else a word for the prompt. The ledger keeps it. */
  cause: string;
  intents: Intent[];
  views: { key: string; urgency: Urgency; afresh?: boolean }[];
  presence: Presence[];
  /** Kept with the act's key, for an API caller to read. */
  outcome?: unknown;
  /** Set if the act was refused for lack of another, which may share its second. */
  premature?: "objection" | "other";
}

export async function beginDecision(
  round: Round,
  cause: string,
  at: number,
  facts: Facts = factsOf(round),
): Promise<Decision> {
  const { store } = round.runtime;
  const head = await store.ledger.head(round.workspace);
  return {
    draft: new Draft(store.state(round.workspace), facts, at),
    head,
    cause,
    intents: [],
    views: [],
    presence: [],
  };
}
