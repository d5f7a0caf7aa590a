import type { z } from "zod";
import { parseJson } from "./answer.ts";

/** The event on a line of a program's output, if it is one that the schema knows. */
export function eventOn<Schema extends z.ZodType>(line: string, schema: Schema): z.output<Schema> | undefined {
  // A failed parse costs far more than this look, and a program may print millions of other lines.
  if (!/^\s*\{\s*"/.test(line)) return undefined;
  return schema.safeParse(parseJson(line)).data;
}
