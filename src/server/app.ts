import { Hono } from "hono";
import { apiRoutes } from "./api/routes.ts";
import type { ServerContext } from "./context.ts";
import { webhookRoutes } from "./webhooks.ts";

export async function createApp(context: ServerContext): Promise<Hono> {
  const { github, log, store } = context.runtime;
  const app = new Hono();
  if (github.credentials.webhookSecret !== undefined) app.route("/", await webhookRoutes(context));
  app.route("/", apiRoutes(context));
  app.get("/healthz", async (c) => {
    await store.notes.get(0, "heartbeat");
    return c.json({ status: "ok" });
  });
  app.onError((error, c) => {
    log.error({ path: c.req.path, reason: error.message }, "A request failed");
    return c.text("The request failed. See the server's log.\n", 500);
  });
  return app;
}
