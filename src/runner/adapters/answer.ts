import { z } from "zod";
import type { Answer } from "./adapter.ts";

/** Some models put their reasoning in the text. Its first tag may be missing, and its last if the reply was cut off. */
export function withoutReasoning(text: string): string {
  const end = text.lastIndexOf("</think>");
  const rest = end === -1 ? text : text.slice(end + "</think>".length);
  return rest.split("<think>", 1).join("").trim();
}

/** For a file or a finding, which may rightly mention the tags further down. */
export function withoutOpeningReasoning(text: string): string {
  return text.replace(/^\s*<think>[\s\S]*?<\/think>\s*/, "");
}

/** A model must fill in every key of its schema, so null and an empty text stand for nothing. */
const optionalText = z
  .string()
  .nullish()
  .transform((text) => text?.trim() || undefined);

const verdicts = { approve: "approve", approved: "approve", reject: "reject", rejected: "reject" } as const;
const verdict = optionalText
  .transform((text) => text?.toLowerCase())
  .pipe(z.enum(["approve", "approved", "reject", "rejected"]).optional())
  .transform((word) => word && verdicts[word]);

const prose = optionalText.transform((text) => text && withoutOpeningReasoning(text));

export const answerSchema = z.object({
  verdict: verdict.optional(),
  message: prose.optional(),
  lesson: prose.optional(),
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

/**
 * The answer in a model's last message: a JSON object that ends it, alone or in a code fence, or else its text.
 * A model that explains a rejection may end by quoting the work, so an approval after such words does not count.
 */
export function answerInText(reply: string): Answer {
  const text = withoutReasoning(reply);
  const unfenced = text.endsWith("```") ? text.slice(0, -3) : text;
  const start = unfenced.lastIndexOf("\n{") + 1;
  const whole = answerSchema.safeParse(parseJson(unfenced));
  const { data } = whole.success ? whole : answerSchema.safeParse(parseJson(unfenced.slice(start)));
  const before = whole.success
    ? ""
    : unfenced
        .slice(0, start)
        .replace(/```(json)?\s*$/i, "")
        .trim();
  const isInDoubt = data?.verdict === "approve" && /reject|not approve|n't approve|驳回|拒绝|不通过/i.test(before);
  if (data === undefined || isInDoubt || Object.values(data).every((value) => value === undefined)) {
    return text ? { message: text } : {};
  }
  return { ...data, message: data.message ?? (before || undefined) };
}
