import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Hono } from "hono";
import { sweepsBehind } from "../engine/schedule/sweep-schedule.ts";
import { serverNotes } from "../store/keys.ts";
import type { ServerContext } from "./context.ts";

const patienceMs = 3000;

/** Only `?deep` looks at GitHub: a restart would not mend that, and webhooks are still stored while it is down. */
export function healthRoutes({ runtime }: ServerContext): Hono {
  const { store, log } = runtime;
  const whyUnwritable = async (): Promise<string | undefined> => {
    const answered = new AbortController();
    const reason = await Promise.race([
      // A new value each time, since an unchanged note is not written.
      store.notes.set(0, serverNotes.health, randomUUID()).then(() => undefined, String),
      sleep(patienceMs, `no answer in ${patienceMs} ms`, { signal: answered.signal }),
    ]);
    answered.abort();
    if (reason !== undefined) log.error({ reason }, "The database can't be written");
    return reason;
  };
  // The route needs no token, so callers share one write rather than queue theirs before the webhooks.
  let probe: Promise<string | undefined> | undefined;

  return new Hono().get("/healthz", async (c) => {
    c.header("cache-control", "no-store");
    probe ??= whyUnwritable().finally(() => {
      probe = undefined;
    });
    if ((await probe) !== undefined)
      return c.json({ status: "unavailable", cause: "The database can't be written. See the server's log." }, 503);
    if (c.req.query("deep") === undefined || (await sweepsBehind(runtime)) === 0) return c.json({ status: "ok" });
    const cause = "Catch-up has not succeeded for five intervals. See paidan parked and the server's log.";
    return c.json({ status: "unavailable", cause }, 503);
  });
}
