import { Hono } from "hono";
import type { ServerContext } from "./context.ts";
import type { Metrics } from "./metrics.ts";
import { onFirstUse } from "./on-first-use.ts";

/** prom-client is loaded by the first scrape or the first timing, so the start does not wait for it. */
export function metricsRoutes({ runtime }: ServerContext): Hono {
  const { lag, log } = runtime;
  const metrics = onFirstUse(async () => (await import("./metrics.ts")).metricsOf(runtime));
  const record = (use: (loaded: Metrics) => void): void =>
    void metrics().then(use, (error: Error) => log.error({ reason: error.message }, "Could not record a timing"));
  lag.on("decided", (ms) => record(({ decided }) => decided(ms)));
  lag.on("written", (ms, what) => record(({ written }) => written(ms, what)));

  return new Hono().get("/metrics", async (c) => {
    const { scrape, contentType } = await metrics();
    return c.body(await scrape(), 200, { "content-type": contentType });
  });
}
