import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Hono } from "hono";
import type { Notifier } from "../notify/notifier.ts";
import type { ServerContext } from "./context.ts";
import { coordinate } from "./coordinate.ts";
import { notifierFor } from "./notifications.ts";
import { openRuntime, type Surroundings } from "./runtime.ts";
import type { Settings } from "./settings.ts";
import { UsageError } from "./usage-error.ts";
import { warmBoardsSoon } from "./warm-boards.ts";

export interface Service extends ServerContext {
  url: string;
  /** There is one if PAIDAN_NOTIFY lists receivers. `settle` does not wait for it. */
  notifier?: Notifier;
  /** Resolves when nothing is due now and nothing is under way. */
  settle(): Promise<void>;
  /** Finishes the work in hand, and closes. What is left is in the database for the next start. */
  stop(): Promise<void>;
}

export interface ServiceOptions extends Surroundings {
  /** False leaves it to the caller to call `settle`, for a clock that is not the real one. */
  ticking?: boolean;
  /** Takes the routes for another server to offer. Nothing then listens here, and `url` is empty. */
  mount?: (routes: Hono) => void;
}

// On PostgreSQL, pg-boss wakes the work that a lane left for later. Only the tick starts sweeps and discovery, keeps the
// heartbeat, retries a failed lane, and finds what a dead replica or another process left due.
const tickMs = { sqlite: 200, postgres: 1000 };
const firstAnswerMs = 2000;

async function listen(server: Server, { host, port }: Settings): Promise<string> {
  await once(server.listen(port, host), "listening").catch((error: Error) => {
    throw new UsageError(`Can't listen on HOST ${host} and PORT ${port}: ${error.message}`);
  });
  return `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}

/** The whole server: routes, engine and publisher. */
export async function startService(settings: Settings, options: ServiceOptions = {}): Promise<Service> {
  const runtime = await openRuntime(settings, options);
  const { store, log, now } = runtime;
  const stopping = new AbortController();
  const stopped = stopping.signal;
  const coordination = await coordinate(runtime, settings, options.ticking !== false);
  // The first answer sets the clock. If there is none, discovery says why.
  const firstAnswer = runtime.github.botLogin().catch(() => {});
  const { createAdaptorServer, createApp, Intake, Scheduler } = await import("./service-parts.ts");
  const scheduler = new Scheduler(runtime, coordination, stopped);
  runtime.wake = (lane, id) => scheduler.wake(lane, id);
  runtime.announce = (workspace) => coordination.announce(workspace);
  const context = { runtime, intake: new Intake(runtime, () => scheduler.rediscover()), coordination, stopped };
  await Promise.race([firstAnswer, sleep(firstAnswerMs, undefined, { ref: false })]);
  // Before any timer can fire, so that the time that the server was down is on record.
  await scheduler.beat();
  await store.repos.sweepAllAt(now());
  const routes = await createApp(context);
  options.mount?.(routes);
  const server = createAdaptorServer({ fetch: routes.fetch, overrideGlobalObjects: false }) as Server;
  const close = async (): Promise<void> => {
    await coordination.close();
    await store.close();
  };
  const url = await (options.mount ? Promise.resolve("") : listen(server, settings)).catch(async (error) => {
    await close();
    throw error;
  });

  const keepTicking = async (): Promise<void> => {
    let lastReason: string | undefined;
    while (!stopped.aborted) {
      if (runtime.clock.hasJumped()) scheduler.rediscover();
      const reason = await scheduler.tick().then(() => undefined, String);
      if (reason !== undefined && reason !== lastReason) log.error({ reason }, "Could not read what is due");
      lastReason = reason;
      await sleep(tickMs[store.engine], undefined, { signal: stopped }).catch(() => {});
    }
  };
  const ticker = options.ticking === false ? undefined : keepTicking();
  if (ticker) void warmBoardsSoon(runtime, stopped);
  const notifier = await notifierFor(runtime, settings.notify);
  const notifying = ticker && notifier?.run(stopped);
  const settle = async (): Promise<void> => {
    while (!stopped.aborted && (await scheduler.tick())) await scheduler.idle();
  };
  const stop = async (): Promise<void> => {
    stopping.abort();
    const closed = once(server.close(), "close");
    await Promise.all([ticker, notifying, scheduler.idle()]);
    const impatience = setTimeout(() => server.closeAllConnections(), 1000);
    server.closeIdleConnections();
    await closed;
    clearTimeout(impatience);
    await close();
  };
  let stoppedOnce: Promise<void> | undefined;
  return { ...context, url, notifier, settle, stop: () => (stoppedOnce ??= stop()) };
}
