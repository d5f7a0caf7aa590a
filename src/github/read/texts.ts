import { createHash } from "node:crypto";
import type { Account, Instant } from "../../protocol/model/values.ts";
import { mayHoldRequest } from "../../syntax/prefilter.ts";
import { redact } from "../../text/secrets.ts";
import { type Incoming, keyOf, type Place, toIncoming } from "../webhooks/inbox-payloads.ts";
import type { TextNote } from "./seen.ts";

/** Something that can be edited. An issue's `id` is its number. */
export interface AuthoredText {
  kind: "comment" | "diff" | "issue" | "review";
  repo: number;
  id: number;
  place: Place;
  author: Account;
}

export interface TextEdit {
  editor: Account;
  at: Instant;
  before: string;
  text: string;
  late: boolean;
  /** Somebody other than the author has had a hand in the text before, or may have. */
  edited: boolean;
}

/** Empty for a text with no command, since all of those mean the same. */
export function textDigest(text: string): string {
  return mayHoldRequest(text) ? createHash("sha256").update(text).digest("hex").slice(0, 16) : "";
}

export function noteOf(
  { kind, repo, id }: Omit<AuthoredText, "place" | "author">,
  text: string,
  at: Instant,
): TextNote {
  return { key: keyOf(kind, repo, id), digest: textDigest(text), at };
}

export function editKey({ kind, repo, id }: AuthoredText, at: Instant, text: string): string {
  return `edit:${keyOf(kind, repo, id)}:${Math.floor(at / 1000)}:${textDigest(text)}`;
}

export async function editItem(
  written: AuthoredText,
  { editor, at, before, text, late, edited }: TextEdit,
): Promise<Incoming> {
  const { kind, repo, id, place, author } = written;
  const [was, is] = mayHoldRequest(text) ? [await redact(before), await redact(text)] : ["", ""];
  const which = { id: kind === "issue" ? undefined : id, on: kind === "diff" || kind === "review" ? kind : undefined };
  const signal = { ...place, ...which, sender: editor, author, text: is, before: was, late, edited };
  return toIncoming(repo, at, { kind: "edit", ...signal }, editKey(written, at, text));
}
