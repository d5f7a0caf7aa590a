import type { LedgerHead } from "../../ledger/chain.ts";
import { Changeset } from "../../protocol/model/changeset.ts";
import type { Facts } from "../../protocol/model/facts.ts";
import type { Presence } from "../../store/clocks.ts";
import type { Intent } from "../../store/outbox.ts";
import type { Urgency } from "../../store/projections.ts";
import type { Batch } from "./batch.ts";
import { factsOf } from "./facts.ts";

/** `afresh`: what was last written of it is not to be trusted. */
export type StaleProjection = { key: string; urgency: Urgency; afresh?: boolean };

/** A changeset, and what the engine adds to it. All of it is stored together, or none. */
export interface Decision {
  changeset: Changeset;
  /** The ledger's head before any state was read. Storing fails if another writer has moved it. */
  head: LedgerHead;
  /** The key of the act, or else a word for the prompt. The ledger keeps it. */
  cause: string;
  intents: Intent[];
  projections: StaleProjection[];
  presence: Presence[];
  /** Kept with the act's key, for an API caller to read. */
  outcome?: unknown;
  /** Set if the act was refused for lack of another, which may share its second. */
  premature?: "objection" | "other";
}

export async function beginDecision(
  batch: Batch,
  cause: string,
  at: number,
  facts: Facts = factsOf(batch),
): Promise<Decision> {
  const { store } = batch.runtime;
  const head = await store.ledger.head(batch.workspace);
  return {
    changeset: new Changeset(store.state(batch.workspace), facts, at),
    head,
    cause,
    intents: [],
    projections: [],
    presence: [],
  };
}
