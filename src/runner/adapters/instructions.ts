import type { Run } from "./adapter.ts";

const asking =
  'To put a question to another agent first, give {"ask": {"message": "the question", "target": "the agent"}} instead.';

const shapes = {
  write: `{"message": "what you changed", "lesson": "optional: what later tasks should know"}. ${asking}`,
  review: `{"verdict": "approve" or "reject", "message": "your findings and reasons", "lesson": "optional"}. Without a verdict, nothing is signed. ${asking}`,
  audit: `{"verdict": "approve" or "reject", "message": "your reasons", "lesson": "optional"}. ${asking}`,
  discuss: `{"message": "your turn in the discussion"}. ${asking}`,
};

/** The prompt with a last section on how to answer. `how` is a sentence that ends in the words "JSON object". */
export function promptWith(run: Run, how: string): string {
  return `${run.prompt.trimEnd()}\n\n## How to answer\n\n${how}: ${shapes[run.isAudit ? "audit" : run.kind]}\n`;
}

function objectOf(properties: Record<string, object>) {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

/** The answer's JSON Schema, in the strict form that OpenAI demands: every key is required, and may be null instead. */
export function strictAnswerJsonSchema({ kind, isAudit }: Run) {
  const textOrNull = { type: ["string", "null"] };
  const question = objectOf({ message: { type: "string" }, target: textOrNull, lens: textOrNull });
  return objectOf({
    ...((kind === "review" || isAudit) && { verdict: { type: ["string", "null"], enum: ["approve", "reject", null] } }),
    message: { type: "string" },
    ...(kind !== "discuss" && { lesson: textOrNull }),
    ask: { anyOf: [question, { type: "null" }] },
  });
}

/** The same for a model that may leave keys out. */
export function answerJsonSchema({ kind, isAudit }: Run) {
  const text = { type: "string" };
  const properties = {
    ...((kind === "review" || isAudit) && { verdict: { type: "string", enum: ["approve", "reject"] } }),
    message: text,
    ...(kind !== "discuss" && { lesson: text }),
    ask: { type: "object", properties: { message: text, target: text, lens: text }, required: ["message"] },
  };
  return { type: "object", properties };
}
