import { lstat, readFile } from "node:fs/promises";
import { z } from "zod";
import { decodeText } from "../../text/decode.ts";
import type { Outcome, Usage } from "./adapter.ts";
import { answerSchema, firstIssue, parseJson, repeatsVerdict } from "./answer.ts";
import { brief } from "./failures.ts";

const maxBytes = 1_000_000;
/** The server refuses a report with more, and an audit's findings with it. */
const maxAmount = 1e11;

// A figure or a time that can't be read must not cost the run its answer.
const amount = z
  .preprocess(
    (typed) => (typeof typed === "string" ? Number(typed) : typed),
    z.number().min(0).max(maxAmount).optional(),
  )
  .catch(undefined);
const model = z.string().max(200).optional().catch(undefined);
const usageSchema = z.object({
  usage: z.object({ model, inputTokens: amount, outputTokens: amount, usd: amount }).partial(),
});
const credentialSchema = z.object({
  credential: z
    .preprocess(
      (said) => (said && typeof said === "string" ? { message: said } : said || undefined),
      z
        .object({ message: z.string(), resetsAt: z.iso.datetime({ offset: true }).optional().catch(undefined) })
        .optional(),
    )
    .optional(),
});

function unreadable(why: string, usage: Usage = {}): Outcome {
  return { end: "failed", cause: brief(`The file at PAIDAN_RESULT can't be read: ${why}.`), keepsFiles: true, usage };
}

/** A model's reply that is saved as it came is often in a code fence. */
function unfenced(text: string): string {
  return /^```\w*\s(.*)```$/s.exec(text.trim())?.[1] ?? text;
}

/** What the program wrote to `PAIDAN_RESULT`, or undefined if it wrote nothing. */
export async function readResultFile(path: string): Promise<Outcome | undefined> {
  const stats = await lstat(path).catch(() => undefined);
  if (stats === undefined) return undefined;
  // Reading a named pipe would never end, and a link could lead to a file that only the runner may read.
  if (!stats.isFile()) return unreadable("it is not a plain file");
  if (stats.size > maxBytes) return unreadable("it is larger than 1 MB");
  const saved = await readFile(path).then(decodeText, () => undefined);
  if (saved?.trim() === "") return undefined;
  const text = unfenced(saved ?? "");
  const json = parseJson(text);
  if (json === undefined) return unreadable("it is not JSON in UTF-8");
  const usage = usageSchema.safeParse(json).data?.usage ?? {};
  if (repeatsVerdict(text)) return unreadable("it has more than one verdict", usage);
  const refusal = credentialSchema.safeParse(json);
  if (!refusal.success) return unreadable(firstIssue(refusal.error), usage);
  const { credential } = refusal.data;
  if (credential) {
    const resetsAt = credential.resetsAt === undefined ? undefined : Date.parse(credential.resetsAt);
    return { end: "credential", cause: brief(credential.message), resetsAt, usage };
  }
  const answer = answerSchema.safeParse(json);
  return answer.success ? { end: "finished", answer: answer.data, usage } : unreadable(firstIssue(answer.error), usage);
}
