import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import type { Probot } from "probot";
import type { PaidanOptions } from "./probot-options.ts";
import { startService } from "./service.ts";
import { readSettings } from "./settings.ts";

/** Answers paidan's own paths, and leaves the rest to the host's other handlers. */
function handlerFor(routes: Hono): (request: IncomingMessage, response: ServerResponse) => Promise<boolean> {
  const roots = [...new Set(routes.routes.map(({ path }) => path.replace(/\/?([*:].*)?$/, "")))].filter(Boolean);
  const listener = getRequestListener(routes.fetch, { overrideGlobalObjects: false });
  return async (request, response) => {
    const path = `${request.url?.split("?")[0]}/`;
    if (!roots.some((root) => path.startsWith(`${root}/`))) return false;
    await listener(request, response);
    return true;
  };
}

export async function runInside(app: Probot, { env = process.env, signal, addHandler }: PaidanOptions): Promise<void> {
  const { baseUrl } = (await app.auth()).request.endpoint.DEFAULTS;
  // The host verifies the webhooks, but with no secret of its own Probot falls back on a well-known one.
  const settings = readSettings({ ...env, GITHUB_API_URL: baseUrl }, { poll: true });
  if (!env.WEBHOOK_SECRET?.trim()) throw new Error("WEBHOOK_SECRET is not set: expected the secret that Probot uses.");
  const mount = (routes: Hono): void => {
    try {
      addHandler?.(handlerFor(routes));
    } catch {
      app.log.warn("This Probot has no server, so paidan's API and board are not offered.");
    }
  };
  const credentials = { ...settings.credentials, webhookSecret: undefined };
  const service = await startService({ ...settings, credentials }, { log: app.log.child({ name: "paidan" }), mount });
  app.onAny(({ name, id, payload }) => service.intake.webhook(name, id, payload));
  if (signal?.aborted) await service.stop();
  signal?.addEventListener("abort", () => void service.stop());
}
