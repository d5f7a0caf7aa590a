import type { Account, Instant } from "../../protocol/model/values.ts";

/** How far the bot has followed the edits of one text, so that it need not ask for their history again. */
export interface TextNote {
  /** The key of the act that the text first was. */
  key: string;
  digest: string;
  at: Instant;
  /** Somebody other than its author has edited it, or may have. */
  foreign?: boolean;
}

/** What a read of GitHub needs to know of the store. */
export interface Seen {
  /** Acts stamped before this are dropped. */
  ignoreBefore: Instant;
  /** Which of these acts the inbox already has, so that they need not be read again. */
  acts(keys: string[]): Promise<Set<string | null>>;
  texts(keys: string[]): Promise<Map<string, TextNote>>;
  isAgent(account: Account): boolean;
  /** The read adds to these. They must be stored together with the items that it found, or not at all. */
  notes: TextNote[];
  skipped(what: string): void;
}
