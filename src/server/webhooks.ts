import { Hono } from "hono";
import { ZodError } from "zod";
import { textWithin } from "./body.ts";
import type { ServerContext } from "./context.ts";

export const webhookPath = "/api/github/webhooks";
// GitHub sends nothing larger.
const maxBodyBytes = 25 * 1024 * 1024;

function statusOf(error: unknown): 400 | 500 {
  const causes = error instanceof AggregateError ? error.errors : [error];
  return causes.every((cause) => cause instanceof ZodError || cause?.status === 400) ? 400 : 500;
}

/** Probot's own middleware answers 202 after nine seconds whatever happens. This answers 2xx only for what is stored. */
export async function webhookRoutes({ runtime, intake }: ServerContext): Promise<Hono> {
  const { probot } = runtime.github;
  await probot.ready();
  probot.onAny(({ name, id, payload }) => intake.webhook(name, id, payload));
  return new Hono().post(webhookPath, async (c) => {
    const [id, name, signature] = ["x-github-delivery", "x-github-event", "x-hub-signature-256"].map((header) =>
      c.req.header(header),
    );
    const payload = await textWithin(c.req, maxBodyBytes);
    if (payload === undefined) return c.text("The body is over 25 MB.\n", 413);
    if (!id || !name || !signature || !/^\s*\{/.test(payload))
      return c.text("Expected a signed GitHub webhook with a JSON body.\n", 400);
    try {
      await probot.webhooks.verifyAndReceive({ id: id.slice(0, 100), name, signature, payload });
      return c.text("ok\n");
    } catch (error) {
      const status = statusOf(error);
      if (status === 500) {
        const reason = (error instanceof AggregateError ? error.errors : [error])
          .map((cause) => cause?.message)
          .join("; ");
        runtime.log.error({ delivery: id, reason }, "Could not store a webhook");
        return c.text("The delivery could not be stored.\n", 500);
      }
      runtime.log.warn(
        { delivery: id.slice(0, 100) },
        "Refused a webhook: check WEBHOOK_SECRET and that the content type is JSON",
      );
      return c.text("The signature does not match, or the body is not a webhook's JSON.\n", 400);
    }
  });
}
