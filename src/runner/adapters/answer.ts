import { z } from "zod";
import type { Answer, Run } from "./adapter.ts";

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

const prose = z
  .preprocess((said) => z.array(z.string()).safeParse(said).data?.join("\n") ?? said, optionalText)
  .transform((text) => (text && withoutOpeningReasoning(text)) || undefined);

/** A question with no words is a model's way to fill in the key. */
const question = z
  .preprocess(
    (ask) => (typeof ask === "string" ? { message: ask } : ask || undefined),
    z
      .object({ message: z.string().trim().nullable(), target: optionalText.optional(), lens: optionalText.optional() })
      .optional(),
  )
  .transform((ask) => (ask?.message ? { ...ask, message: ask.message } : undefined));

export const answerSchema = z
  .object({
    verdict: verdict.optional(),
    message: prose.optional(),
    reason: prose.optional().catch(undefined),
    lesson: prose.optional(),
    ask: question.optional(),
  })
  // A rejection that lost its reason would have the work done again blindly.
  .transform(({ reason, ...answer }): Answer => (reason && !answer.message ? { ...answer, message: reason } : answer));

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

const jsonString = /("[^"\\]*(?:\\.[^"\\]*)*")\s*(:?)/g;

/**
 * Whether valid JSON has the key `verdict` more than once. A program that pastes the work into its message unescaped
 * lets the work add one, and `JSON.parse` keeps the last.
 */
export function repeatsVerdict(json: string): boolean {
  let count = 0;
  for (const [, text = "", colon] of json.matchAll(jsonString)) if (colon && parseJson(text) === "verdict") count++;
  return count > 1;
}

/** Whether the text has something that would read as an approval if a model quoted it. */
export function holdsApproval(text: string): boolean {
  return /verdict[\W_]{1,200}approve/i.test(text);
}

const rejecting =
  /reject|(?:not|n['’]t|unable to)(?: be)? approve|disapprove|request(?:s|ing)? changes|changes requested|驳回|拒绝|退回|打回|[不未没][予能有]?(?:通过|批准)/i;

/**
 * The answer in a model's last message: a JSON object that ends it, alone or in a code fence, or else its text.
 * A model that explains a rejection may end by quoting the work. So an approval does not count after words that reject,
 * nor after any words if the work may hold one.
 */
export function answerInText(reply: string, { mayQuoteApproval }: Pick<Run, "mayQuoteApproval"> = {}): Answer {
  const text = withoutOpeningReasoning(reply).trim().replace(/```$/, "");
  const starts = [0, text.lastIndexOf("\n{") + 1, text.indexOf("</think>") + "</think>".length];
  const start = starts.find((index) => parseJson(text.slice(index)) !== undefined) ?? 0;
  const answer = answerSchema.safeParse(parseJson(text.slice(start))).data ?? {};
  const before = text.slice(0, start);
  const isUnfinishedReasoning = before.lastIndexOf("<think>") > before.lastIndexOf("</think>");
  const followsWords = !/^(```\w*)?$/.test(before.trim());
  const mayBeQuoted = () =>
    rejecting.test(before) || (mayQuoteApproval && followsWords) || repeatsVerdict(text.slice(start));
  const isInDoubt = isUnfinishedReasoning || (answer.verdict === "approve" && mayBeQuoted());
  if (isInDoubt || Object.values(answer).every((value) => value === undefined)) {
    return { message: withoutReasoning(reply) || undefined };
  }
  return {
    ...answer,
    message:
      answer.message ??
      (withoutReasoning(before)
        .replace(/```\w*$/, "")
        .trim() ||
        undefined),
  };
}
