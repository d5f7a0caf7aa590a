import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import type { Octokit } from "@octokit/rest";
import { Hono } from "hono";
import { html } from "hono/html";
import { z } from "zod";
import { appsPage, manifestFor, type Registration } from "./manifest.ts";

const appSchema = z.object({
  id: z.int().positive(),
  html_url: z.url({ protocol: /^https?$/ }),
  pem: z.string(),
  webhook_secret: z.string().nullish(),
});

export type RegisteredApp = z.infer<typeof appSchema>;

export interface SetupRequest extends Registration {
  port: number;
  github: Octokit;
  /** GitHub hands the key out once, so the browser is told of success only after this. */
  save(app: RegisteredApp): void;
  warn(message: string): void;
}

export interface Setup {
  /** The page to open. */
  url: string;
  registered: Promise<RegisteredApp>;
  close(): void;
}

type Html = ReturnType<typeof html>;

function page(title: string, body: Html): Html {
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width" />
      <meta name="color-scheme" content="light dark" />
      <title>paidan setup</title>
      <body style="font: 1rem/1.6 system-ui; max-width: 36rem; margin: 4rem auto; padding: 0 1rem">
        <h1>${title}</h1>
        ${body}
      </body>
    </html>`;
}

function startPage(request: Registration, origin: string, state: string): Html {
  const { name, site, organization, webhookUrl } = request;
  return page(
    "Register paidan",
    html`<p>
        This makes a private App named <b>${name}</b> for ${organization ?? "your personal account"} on ${site}. It can be
        installed on that account alone. ${webhookUrl ? `Its webhooks go to ${webhookUrl}.` : "It has no webhook."}
      </p>
      <form method="post" action="${appsPage(site, organization)}/new?state=${state}">
        <input type="hidden" name="manifest" value="${JSON.stringify(manifestFor(request, `${origin}/registered`))}" />
        <button style="font: inherit" autofocus>Continue on GitHub</button>
      </form>`,
  );
}

/** Serves GitHub's manifest flow on loopback, to the one browser that has the printed link. */
export async function startSetup(request: SetupRequest): Promise<Setup> {
  const state = randomBytes(24).toString("hex");
  const app = new Hono();
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;
  const origin = (): string => `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  // A code works once, so a reload reuses the answer that it gave.
  let conversion: Promise<RegisteredApp> | undefined;
  let saved = false;

  const convert = async (code: string): Promise<RegisteredApp> => {
    try {
      return appSchema.parse((await request.github.rest.apps.createFromManifest({ code })).data);
    } catch (error) {
      conversion = undefined;
      throw error;
    }
  };

  app.use(async (c, next) => {
    c.header("cache-control", "no-store");
    c.header("referrer-policy", "no-referrer");
    if (c.req.query("state") === state) return next();
    return c.html(page("Wrong link", html`<p>Open the whole link that <code>paidan setup</code> printed.</p>`), 403);
  });
  app.get("/", (c) => c.html(startPage(request, origin(), state)));
  const registered = new Promise<RegisteredApp>((resolve) => {
    app.get("/registered", async (c) => {
      const code = c.req.query("code") ?? "";
      if (!/^[\w-]{1,200}$/.test(code)) return c.text("GitHub sent no code. Open the printed link again.\n", 400);
      try {
        conversion ??= convert(code);
        const made = await conversion;
        if (!saved) request.save(made);
        saved = true;
        resolve(made);
        const install = html`<p><a href="${made.html_url}/installations/new">Install it</a> on your repositories.</p>`;
        return c.html(page("The App is registered", install));
      } catch (error) {
        const message =
          `The App's credentials were not saved: ${(error as Error).message}\n` +
          "Mend that, and reload the page within the hour. After that, delete the App at " +
          `${appsPage(request.site, request.organization)} and start again.`;
        request.warn(message);
        return c.html(page("Not finished", html`<p>${message}</p>`), 502);
      }
    });
  });

  await once(server.listen(request.port, "127.0.0.1"), "listening");
  const close = (): void => {
    server.close();
    // A browser keeps spare connections open. The last page needs only a moment to leave.
    setTimeout(() => server.closeAllConnections(), 500).unref();
  };
  return { url: `${origin()}/?state=${state}`, registered, close };
}
