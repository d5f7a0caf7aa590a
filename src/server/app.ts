import { setMaxListeners } from "node:events";
import { type Handler, Hono } from "hono";
import { apiRoot } from "../api/basics.ts";
import type { ServerContext } from "./context.ts";
import { healthRoutes } from "./health.ts";
import { metricsRoutes } from "./metrics-routes.ts";
import { onFirstUse } from "./on-first-use.ts";
import { webhookRoutes } from "./webhooks.ts";

/** For routes that no webhook needs, so that the start does not wait for their code. */
function later(load: () => Promise<Pick<Hono, "fetch">>): Handler {
  const routes = onFirstUse(load);
  return async (c) => (await routes()).fetch(c.req.raw, c.env);
}

export async function createApp(context: ServerContext): Promise<Hono> {
  const { github, log } = context.runtime;
  // Each request that waits listens for the stop.
  setMaxListeners(0, context.stopped);
  const api = later(async () => (await import("./api/routes.ts")).apiRoutes(context));
  const board = later(async () => (await import("./board/routes.ts")).boardRoutes(context));
  const app = new Hono();
  if (github.credentials.webhookSecret !== undefined) app.route("/", await webhookRoutes(context));
  app.all(`${apiRoot}/*`, api);
  app.all("/board/*", board);
  app.route("/", healthRoutes(context));
  app.route("/", metricsRoutes(context));
  app.onError((error, c) => {
    log.error({ path: c.req.path, reason: error.message }, "A request failed");
    return c.text("The request failed. See the server's log.\n", 500);
  });
  return app;
}
