import type { Run } from "./adapter.ts";

const asking =
  'To put a question to another agent first, give {"ask": {"message": "the question", "target": "the agent"}} instead.';

const shapes = {
  write: `{"message": "what you changed", "lesson": "optional: what later tasks should know"}. ${asking}`,
  review: `{"verdict": "approve" or "reject", "message": "your findings and reasons", "lesson": "optional"}. Without a verdict, nothing is signed. ${asking}`,
  discuss: `{"message": "your turn in the discussion"}. ${asking}`,
};

/** The prompt with a last section on how to answer. `how` is a sentence that ends in the words "JSON object". */
export function promptWith(run: Run, how: string): string {
  return `${run.prompt.trimEnd()}\n\n## How to answer\n\n${how}: ${shapes[run.kind]}\n`;
}
