import { Hono } from "hono";
import { apiRoutes } from "./api/routes.ts";
import { boardRoutes } from "./board/routes.ts";
import type { ServerContext } from "./context.ts";
import { healthRoutes } from "./health.ts";
import { metricsRoutes } from "./metrics.ts";
import { webhookRoutes } from "./webhooks.ts";

export async function createApp(context: ServerContext): Promise<Hono> {
  const { github, log } = context.runtime;
  const app = new Hono();
  if (github.credentials.webhookSecret !== undefined) app.route("/", await webhookRoutes(context));
  app.route("/", apiRoutes(context));
  app.route("/", boardRoutes(context));
  app.route("/", healthRoutes(context));
  app.route("/", metricsRoutes(context));
  app.onError((error, c) => {
    log.error({ path: c.req.path, reason: error.message }, "A request failed");
    return c.text("The request failed. See the server's log.\n", 500);
  });
  return app;
}
