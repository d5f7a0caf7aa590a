import { z } from "zod";
import type { Answer } from "./adapter.ts";

/** Some models put their reasoning in the text. Its first tag may be missing, and its last if the reply was cut off. */
export function withoutReasoning(text: string): string {
  const end = text.lastIndexOf("</think>");
  const rest = end === -1 ? text : text.slice(end + "</think>".length);
  return rest.split("<think>", 1).join("").trim();
}

/** A schema for a model has no optional keys, so null and an empty text stand for nothing. */
const optionalText = z
  .string()
  .nullish()
  .transform((text) => text?.trim() || undefined);

const verdicts = { approve: "approve", approved: "approve", reject: "reject", rejected: "reject" } as const;
const verdict = optionalText
  .transform((text) => text?.toLowerCase())
  .pipe(z.enum(["approve", "approved", "reject", "rejected"]).optional())
  .transform((word) => word && verdicts[word]);

export const answerSchema = z.object({
  verdict: verdict.optional(),
  message: optionalText.optional(),
  lesson: optionalText.optional(),
  ask: z
    .object({ message: z.string().trim().min(1), target: optionalText.optional(), lens: optionalText.optional() })
    .nullish()
    .transform((ask) => ask ?? undefined)
    .optional(),
}) satisfies z.ZodType<Answer>;

export function firstIssue(error: z.ZodError): string {
  const { path = [], message = "" } = error.issues[0] ?? {};
  if (path[0] === "verdict") return 'verdict must be "approve" or "reject"';
  return path.length > 0 ? `${path.join(".")}: ${message}` : message;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
