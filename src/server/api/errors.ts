import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import { apiRoot } from "../../api/basics.ts";
import type { ErrorOutput } from "../../api/outputs.ts";
import type { Refusal } from "../../protocol/model/refusals.ts";
import type { RenderContext } from "../../render/context.ts";
import { describeRefusal } from "../../render/refusals.ts";

/** Ends a request with an error answer. */
export class ApiError extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    readonly error: ErrorOutput["error"],
    readonly headers: Record<string, string> = {},
  ) {
    super(error.message);
  }
}

export function refused(refusal: Refusal, context: RenderContext, status: ContentfulStatusCode = 422): ApiError {
  const { code, cause, next } = describeRefusal(refusal, context);
  return new ApiError(status, { code, message: cause, next });
}

/** A refusal that stands as an objection. */
export function objectedWith(refusal: Refusal, context: RenderContext): ApiError {
  const { code, cause, next } = describeRefusal(refusal, context, true);
  return new ApiError(422, { code, message: cause, next, objected: true });
}

export function badRequest(message: string, code = "bad-request"): ApiError {
  return new ApiError(400, { code, message, next: `See --help, or ${apiRoot}/openapi.json, for what it takes.` });
}

export function keyReused(): ApiError {
  const message = "This idempotency key was used for a different request.";
  return new ApiError(409, { code: "key-reused", message, next: "Send it with a new key." });
}

export function parsed<Schema extends z.ZodType>(schema: Schema, value: unknown, code?: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, 8);
  const faults = issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": ").slice(0, 200));
  throw badRequest(
    `${faults.join("; ")}.`,
    code ?? (issues[0]?.code === "too_big" && issues[0].origin !== "number" ? "too-long" : undefined),
  );
}
