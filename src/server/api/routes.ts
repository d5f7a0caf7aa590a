import { Hono } from "hono";
import { apiLimits, apiRoot, taskCommands } from "../../api/basics.ts";
import * as inputs from "../../api/inputs.ts";
import { openApiDocument } from "../../api/openapi.ts";
import { Batch } from "../../engine/decide/batch.ts";
import { factsOf } from "../../engine/decide/facts.ts";
import { sessionKey } from "../../protocol/bifrost/session.ts";
import { taskOfThread } from "../../protocol/model/lookups.ts";
import type { ServerContext } from "../context.ts";
import { addWorkRoutes } from "../work/routes.ts";
import { type Caller, callerFor } from "./caller.ts";
import { bodyOf, type Env, issueIn, type RouteContext } from "./context.ts";
import { digestFor, needsFor } from "./digest.ts";
import { ApiError, parsed, refused } from "./errors.ts";
import { inboxOf } from "./inbox.ts";
import { IssueTexts } from "./issue-texts.ts";
import { confirm, identityOf, listFailures, listLocks, listSessions, listTasks } from "./lists.ts";
import { LongPolls } from "./long-poll.ts";
import { postPlan } from "./plans.ts";
import { RateLimit } from "./rate-limit.ts";
import { type Asked, cleaned, commandIn, commandsIn, messageIn, summaryIn } from "./requests.ts";
import { sessionView } from "./session-views.ts";
import { taskView } from "./task-views.ts";
import { submit } from "./writes.ts";

function sessionIn(c: RouteContext): string {
  return parsed(inputs.sessionId, c.req.param("session"), "bad-session-id");
}

/** A loop that only waits, or only keeps its claims, must not keep a dead agent alive. */
function isSignOfLife({ req }: RouteContext): boolean {
  const path = req.path.slice(apiRoot.length);
  if (path === "/inbox") return !inputs.inboxQuery.shape.passive.safeParse(req.query("passive")).data;
  return !/^\/(heartbeat|jobs\/[^/]+\/(claim|release))$/.test(path);
}

function addGuards(api: Hono<Env>, { runtime, stopped }: ServerContext): void {
  const { store, now, log } = runtime;
  const rate = new RateLimit(apiLimits.requestsPerMinute);
  api.use(async (c, next) => {
    const caller = await callerFor(store, /^Bearer +(\S+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "");
    const seconds = rate.secondsToWait(caller.tokenId, now());
    if (seconds > 0) {
      const message = `This token has made over ${apiLimits.requestsPerMinute} requests in a minute.`;
      const next = `Wait ${seconds} s. To watch for work, use the inbox's wait.`;
      throw new ApiError(429, { code: "rate-limited", message, next }, { "retry-after": `${seconds}` });
    }
    if (isSignOfLife(c)) await store.clocks.sawLife(caller.workspace.hub.id, { agent: caller.agent.id }, now());
    c.set("caller", caller);
    c.header("cache-control", "no-store");
    await next();
  });
  api.onError((error, c) => {
    if (error instanceof ApiError) return c.json({ error: error.error }, error.status, error.headers);
    // A server that stops does not wait for a request whose client has left.
    log[stopped.aborted ? "info" : "error"]({ path: c.req.path, reason: error.message }, "An API request failed");
    const message = "The server can't answer just now.";
    return c.json({ error: { code: "unavailable", message, next: "Try again, with the same idempotency key." } }, 503);
  });
}

function addReads(api: Hono<Env>, { runtime }: ServerContext, waiting: LongPolls, texts: IssueTexts): void {
  /** The token is checked anew at each look, since it may die during the wait. */
  const poll = <Reading>(
    c: RouteContext,
    seconds: number,
    read: (caller: Caller) => Promise<Reading>,
    isReady: (reading: Reading) => boolean,
  ): Promise<Reading> => {
    const { store, token, workspace } = c.var.caller;
    const wait = { workspace: workspace.hub.id, seconds, signal: c.req.raw.signal };
    return waiting.until(wait, async (state) => read(await callerFor(store, token, state)), isReady);
  };
  api.get("/me", (c) => c.json(identityOf(c.var.caller)));
  api.get("/inbox", async (c) => {
    const { wait, after } = parsed(inputs.inboxQuery, c.req.query());
    const inbox = await poll(
      c,
      wait,
      (caller) => inboxOf(caller, runtime.now()),
      ({ items, cursor }) => (after === undefined ? items.length > 0 : cursor !== after),
    );
    const { caller } = c.var;
    const withTexts = await texts.addTo({ ...caller, state: caller.store.state(caller.state.workspace) }, inbox);
    return c.json({ ...withTexts, needs: await needsFor(caller, runtime.now()) });
  });
  api.get("/digest", async (c) => c.json(await digestFor(c.var.caller, c.req.query(), runtime.now())));
  api.get("/tasks", async (c) => c.json(await listTasks(c.var.caller, parsed(inputs.tasksQuery, c.req.query()))));
  api.get("/tasks/:issue", async (c) => {
    const { caller } = c.var;
    const task = await taskOfThread(caller.state, { repo: caller.workspace.hub.id, number: issueIn(c) });
    if (!task) throw refused({ code: "no-task" }, caller, 404);
    return c.json(await taskView(caller, task));
  });
  api.get("/locks", async (c) => c.json(await listLocks(c.var.caller, parsed(inputs.pageQuery, c.req.query()))));
  api.get("/failures", async (c) =>
    c.json(await listFailures(c.var.caller, parsed(inputs.failuresQuery, c.req.query()))),
  );
  api.get("/confirmed", async (c) => {
    const facts = factsOf(new Batch(runtime, c.var.caller.workspace.hub.id));
    return c.json(await confirm(c.var.caller, facts, parsed(inputs.confirmedQuery, c.req.query()).path));
  });
  api.get("/sessions", async (c) => c.json(await listSessions(c.var.caller, parsed(inputs.pageQuery, c.req.query()))));
  api.get("/sessions/:session", async (c) => {
    const [id, { wait, after }] = [sessionIn(c), parsed(inputs.sessionQuery, c.req.query())];
    const session = await poll(
      c,
      wait,
      ({ state }) => state.get("session", sessionKey(id)),
      (found) => !found || found.turns.length > after || found.status === "closed",
    );
    if (!session) throw refused({ code: "no-session", session: id }, c.var.caller, 404);
    return c.json(sessionView(session, after));
  });
}

function addWrites(api: Hono<Env>, { runtime }: ServerContext, waiting: LongPolls): void {
  function write<About extends number | string>(
    path: string,
    aboutIn: (c: RouteContext) => About,
    read: (body: unknown, about: About, caller: Caller) => Promise<Asked>,
  ): void {
    api.post(path, async (c) => {
      const [{ caller }, about] = [c.var, aboutIn(c)];
      const asked = await read(await bodyOf(c), about, caller);
      const key = c.req.header("idempotency-key");
      const receipt = await submit(runtime, waiting, caller, { ...asked, about, key, signal: c.req.raw.signal });
      return c.json(receipt, receipt.status === "pending" ? 202 : 200);
    });
  }
  for (const name of taskCommands)
    write(`/tasks/:issue/${name}`, issueIn, (body, _, { roster }) => commandIn(name, body, roster));
  write("/tasks/:issue/commands", issueIn, async (body, _, { roster }) =>
    commandsIn(await cleaned(parsed(inputs.commandsInput, body).text), roster),
  );
  api.post("/plans", (c) => postPlan(c, runtime, waiting, c.var.caller));
  write("/sessions/:session/messages", sessionIn, async (body, session, { roster }) =>
    messageIn(session, await cleaned(parsed(inputs.messageInput, body)), roster),
  );
  write("/sessions/:session/summary", sessionIn, async (body, session) =>
    summaryIn(session, await cleaned(parsed(inputs.summaryInput, body))),
  );
  write("/sessions/:session/close", sessionIn, async (body, session) => {
    parsed(inputs.closeInput, body);
    return { requests: [{ kind: "bifrost", session, targets: [], message: "", close: true }], problems: [] };
  });
}

export function apiRoutes(context: ServerContext): Hono<Env> {
  const api = new Hono<Env>().basePath(apiRoot);
  const waiting = new LongPolls(context);
  let document: object | undefined;
  api.get("/openapi.json", (c) => {
    document ??= openApiDocument();
    return c.json(document);
  });
  addGuards(api, context);
  const texts = new IssueTexts(context.runtime);
  addReads(api, context, waiting, texts);
  addWorkRoutes(api, context.runtime, waiting, texts);
  addWrites(api, context, waiting);
  api.all("*", () => {
    throw new ApiError(404, {
      code: "no-route",
      message: "There is no such route.",
      next: `See ${apiRoot}/openapi.json.`,
    });
  });
  return api;
}
