import { createHash } from "node:crypto";
import { z } from "zod";
import { lenses, sessionIdForm } from "../../api/basics.ts";

const entrySchema = z.object({
  version: z.literal(1).optional(),
  timestamp: z.union([z.string(), z.number()]),
  session_id: z.string().regex(sessionIdForm),
  speaker: z.string(),
  /** Several are separated by commas. */
  target: z.string(),
  message: z.string(),
  retries: z.number(),
  /** The idempotency key of its first try, which may have arrived. */
  key: z.string().optional(),
  /** Whose token may send it. */
  owner: z.object({ workspace: z.number(), agent: z.string() }).optional(),
  /** What was left to the server to choose, and stands above only for the reader. */
  defaults: z.array(z.string()).optional(),
  lens: z.enum(lenses).optional(),
  context: z.boolean().optional(),
  close: z.boolean().optional(),
});

export type Entry = z.infer<typeof entrySchema>;
export type KeyedEntry = Entry & { key: string };

/** Throws if the file is damaged. `newer` is a file of a later version, which is not ours to judge. */
export function readEntry(text: string): KeyedEntry | "newer" {
  const json = JSON.parse(text);
  if (json?.version > 1) return "newer";
  const parsed = entrySchema.safeParse(json);
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error).replace(/\s+/g, " "));
  const { timestamp, session_id, speaker, target, message, key } = parsed.data;
  // Every process derives the same key for a file that has none.
  const said = JSON.stringify([timestamp, session_id, speaker, target, message]);
  return { ...parsed.data, key: key ?? createHash("sha256").update(said).digest("hex") };
}
