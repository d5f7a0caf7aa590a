import { setTimeout as sleep } from "node:timers/promises";
import { Hono } from "hono";
import type { ServerContext } from "./context.ts";

const patienceMs = 3000;

/** GitHub is left out on purpose: a restart would not mend it, and webhooks are still stored while it is down. */
export function healthRoutes({ runtime: { store, log } }: ServerContext): Hono {
  return new Hono().get("/healthz", async (c) => {
    const answered = new AbortController();
    const reason = await Promise.race([
      store.notes.get(0, "heartbeat").then(() => undefined, String),
      sleep(patienceMs, `no answer in ${patienceMs} ms`, { signal: answered.signal }),
    ]);
    answered.abort();
    c.header("cache-control", "no-store");
    if (reason === undefined) return c.json({ status: "ok" });
    log.error({ reason }, "The database does not answer");
    return c.json({ status: "unavailable", cause: "The database does not answer. See the server's log." }, 503);
  });
}
