import type { Context } from "hono";
import { apiLimits } from "../../api/basics.ts";
import { issueNumber } from "../../api/inputs.ts";
import type { ErrorOutput } from "../../api/outputs.ts";
import { textWithin } from "../body.ts";
import type { Caller } from "./caller.ts";
import { ApiError, badRequest, parsed } from "./errors.ts";

export type Env = { Variables: { caller: Caller } };
export type RouteContext = Context<Env>;

export function issueIn(c: RouteContext): number {
  return parsed(issueNumber, c.req.param("issue"));
}

export async function bodyOf(
  c: RouteContext,
  limit: number = apiLimits.bodyBytes,
  tooLarge: ErrorOutput["error"] = {
    code: "body-too-large",
    message: `The body is over ${limit} bytes.`,
    next: "Send less.",
  },
): Promise<unknown> {
  const text = await textWithin(c.req, limit);
  if (text === undefined) throw new ApiError(413, tooLarge, { connection: "close" });
  try {
    return text.trim() === "" ? {} : JSON.parse(text);
  } catch {
    throw badRequest("The body is not JSON.");
  }
}
