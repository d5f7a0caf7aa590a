import { lstat, readFile } from "node:fs/promises";
import { z } from "zod";
import { decodeText } from "../../text/decode.ts";
import type { Outcome } from "./adapter.ts";
import { answerSchema, firstIssue, parseJson, repeatsVerdict } from "./answer.ts";
import { brief } from "./failures.ts";

const maxBytes = 1_000_000;
const amount = z.number().nonnegative().optional();
const tokens = z.int().nonnegative().optional();

const resultSchema = answerSchema.extend({
  usage: z
    .object({ model: z.string().max(200).optional(), inputTokens: tokens, outputTokens: tokens, usd: amount })
    .optional(),
  credential: z.object({ message: z.string(), resetsAt: z.iso.datetime({ offset: true }).optional() }).optional(),
});

function unreadable(why: string): Outcome {
  return { end: "failed", cause: brief(`The file at PAIDAN_RESULT can't be read: ${why}.`), usage: {} };
}

/** What the program wrote to `PAIDAN_RESULT`, or undefined if it wrote nothing. */
export async function readResultFile(path: string): Promise<Outcome | undefined> {
  const stats = await lstat(path).catch(() => undefined);
  if (stats === undefined) return undefined;
  // Reading a named pipe would never end, and a link could lead to a file that only the runner may read.
  if (!stats.isFile()) return unreadable("it is not a plain file");
  if (stats.size > maxBytes) return unreadable("it is larger than 1 MB");
  const text = await readFile(path).then(decodeText, () => undefined);
  if (text?.trim() === "") return undefined;
  const json = text === undefined ? undefined : parseJson(text);
  if (text === undefined || json === undefined) return unreadable("it is not JSON in UTF-8");
  if (repeatsVerdict(text)) return unreadable("it has more than one verdict");
  const parsed = resultSchema.safeParse(json);
  if (!parsed.success) return unreadable(firstIssue(parsed.error));
  const { usage = {}, credential, ...answer } = parsed.data;
  if (credential === undefined) return { end: "finished", answer, usage };
  const resetsAt = credential.resetsAt === undefined ? undefined : Date.parse(credential.resetsAt);
  return { end: "credential", cause: brief(credential.message), resetsAt, usage };
}
