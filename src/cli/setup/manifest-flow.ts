import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdaptorServer } from "@hono/node-server";
import type { Octokit } from "@octokit/rest";
import { type Context, Hono } from "hono";
import { type Conversion, convert, type RegisteredApp } from "./conversion.ts";
import { appsPage, type Registration } from "./manifest.ts";
import { registeredPage, startPage, surplusPage, unfinishedPage, wrongLinkPage } from "./pages.ts";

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
  /** Resolves once every tab that has come back from GitHub has its answer. */
  close(): Promise<void>;
}

/** Serves GitHub's manifest flow on loopback, to the one browser that has the printed link. */
export async function startSetup(request: SetupRequest): Promise<Setup> {
  const state = randomBytes(24).toString("hex");
  const app = new Hono();
  const server = createAdaptorServer({ fetch: app.fetch, overrideGlobalObjects: false }) as Server;
  const origin = (): string => `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  // A code works once, so a reload reuses the answer that it gave. Each tab's code is another App.
  const conversions = new Map<string, Promise<Conversion>>();
  let saved: { code: string; app: RegisteredApp } | undefined;

  const convertOnce = async (code: string): Promise<Conversion> => {
    const conversion = conversions.get(code) ?? convert(request.github, code);
    conversions.set(code, conversion);
    if ("cause" in (await conversion)) conversions.delete(code);
    return conversion;
  };

  const unfinished = (c: Context, cause: string, status: 400 | 500 | 502, retry?: string) => {
    request.warn(`Not finished. ${cause} The page in the browser says how to go on.`);
    return c.html(unfinishedPage(request, cause, { retry, start: `/?state=${state}` }), status);
  };

  app.use(async (c, next) => {
    c.header("cache-control", "no-store");
    c.header("referrer-policy", "no-referrer");
    return c.req.query("state") === state ? next() : c.html(wrongLinkPage(), 403);
  });
  app.get("/", (c) => c.html(startPage(request, origin(), state)));
  const registered = new Promise<RegisteredApp>((resolve) => {
    app.get("/registered", async (c) => {
      const code = c.req.query("code") ?? "";
      if (!/^[\w-]{1,200}$/.test(code)) return unfinished(c, "GitHub sent the browser back with no code.", 400);
      const retry = `/registered?code=${code}&state=${state}`;
      const conversion = saved ?? (await convertOnce(code));
      if (saved && saved.code !== code) {
        request.warn(
          `A second App was registered, and not saved. Delete it at ${appsPage(request.site, request.organization)}.`,
        );
        return c.html(surplusPage(request, saved.app), 409);
      }
      if ("cause" in conversion) return unfinished(c, conversion.cause, 502, conversion.isFinal ? undefined : retry);
      try {
        if (!saved) request.save(conversion.app);
      } catch (error) {
        return unfinished(c, `The credentials can't be written to disk: ${(error as Error).message}`, 500, retry);
      }
      saved = { code, app: conversion.app };
      resolve(conversion.app);
      // This server ends now, to give the terminal back. The browser's own copy serves whoever comes back to the page.
      c.header("cache-control", "private, max-age=86400, immutable");
      return c.html(registeredPage(request, conversion.app));
    });
  });

  await once(server.listen(request.port, "127.0.0.1"), "listening");
  const close = async (): Promise<void> => {
    await Promise.all(conversions.values());
    server.close();
    // A browser keeps spare connections open. The last page needs only a moment to leave.
    setTimeout(() => server.closeAllConnections(), 500).unref();
  };
  return { url: `${origin()}/?state=${state}`, registered, close };
}
