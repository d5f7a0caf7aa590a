import { Hono } from "hono";
import { ZodError } from "zod";
import { textWithin } from "./body.ts";
import type { ServerContext } from "./context.ts";

export const webhookPath = "/api/github/webhooks";
// GitHub sends nothing larger.
const maxBodyBytes = 25 * 1024 * 1024;

/**
 * Answers 2xx only for what is stored. Probot only verifies: its middleware answers 202 after nine seconds whatever
 * happens, and its dispatcher builds a GitHub client for each delivery, which storing has no use for.
 */
export async function webhookRoutes({ runtime, intake }: ServerContext): Promise<Hono> {
  const { probot } = runtime.github;
  await probot.ready();
  return new Hono().post(webhookPath, async (c) => {
    const [id, name, signature] = ["x-github-delivery", "x-github-event", "x-hub-signature-256"].map((header) =>
      c.req.header(header),
    );
    const payload = await textWithin(c.req, maxBodyBytes);
    if (payload === undefined) return c.text("The body is over 25 MB.\n", 413);
    if (!id || !name || !signature || !/^\s*\{/.test(payload))
      return c.text("Expected a signed GitHub webhook with a JSON body.\n", 400);
    const delivery = id.slice(0, 100);
    const refuse = (): Response => {
      runtime.log.warn({ delivery }, "Refused a webhook: check WEBHOOK_SECRET and that the content type is JSON");
      return c.text("The signature does not match, or the body is not a webhook's JSON.\n", 400);
    };
    if (!(await probot.webhooks.verify(payload, signature))) return refuse();
    try {
      await intake.webhook(name, delivery, JSON.parse(payload));
      return c.text("ok\n");
    } catch (error) {
      if (error instanceof SyntaxError || error instanceof ZodError) return refuse();
      runtime.log.error({ delivery, reason: (error as Error).message }, "Could not store a webhook");
      return c.text("The delivery could not be stored.\n", 500);
    }
  });
}
