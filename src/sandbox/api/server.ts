import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { HttpError } from "../errors.ts";
import { isMutation } from "../graphql/parse.ts";
import type { World } from "../model/world.ts";
import { defaultRateLimits } from "../options.ts";
import { pause, realTime } from "../timing.ts";
import { serveAppPage } from "./app-pages.ts";
import { GitServer } from "./git-server.ts";
import { findRoute, type OperationId } from "./operations.ts";
import { RateLimiter } from "./rate-limits.ts";
import { type ApiResponse, errorResponse, type ParsedRequest, respond } from "./respond.ts";

/** One request to the API, as the log keeps it. */
export interface Call {
  method: string;
  /** As sent, without the query. */
  path: string;
  query: Record<string, string>;
  /** Undefined for a GraphQL query, and when the sandbox serves no such operation. */
  operation: OperationId | "graphql/commit" | undefined;
  /** It counts against the limits on writes. A request for a token or a GraphQL query does not. */
  writes: boolean;
  installation: number | undefined;
  /** The X-GitHub-Api-Version header. */
  apiVersion: string | undefined;
  /** 0 while under way, and for good if the connection was dropped. */
  status: number;
  /** An interceptor replaced the answer. */
  faulted: boolean;
  /** By the sandbox's clock. */
  at: number;
  /** By the real clock. */
  startedAt: number;
  endedAt: number | undefined;
  /** Interceptors always see it, but the log keeps it only with `recordBodies`. */
  requestBody?: unknown;
  responseBody?: unknown;
}

/** The steps come in this order: `delayMs`, `run`, then `drop` or `status`. With neither of those, the call goes on. */
export interface Fault {
  /** Whether the fault strikes before the call takes effect (the default), or after. */
  when?: "before" | "after";
  delayMs?: number;
  run?: () => unknown;
  drop?: boolean;
  status?: number;
  message?: string;
  headers?: Record<string, string>;
}

export type Interceptor = (call: Call) => Fault | undefined | Promise<Fault | undefined>;

const MALFORMED = Symbol("malformed JSON");

function parseBody(body: string): unknown {
  try {
    return body ? JSON.parse(body) : undefined;
  } catch {
    return MALFORMED;
  }
}

/** The HTTP edge: it logs API calls, and adds latency and faults to them. Git's requests pass by untouched. */
export class ApiServer {
  readonly calls: Call[] = [];
  readonly interceptors = new Set<Interceptor>();
  readonly limiter: RateLimiter | undefined;
  latencyMs: number;
  private readonly git: GitServer;
  private readonly closing = new AbortController();
  // Closing idle connections would race with a client's next call, and fail it now and then.
  private readonly server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    this.handle(request, response).catch((error: Error) => {
      this.send(response, errorResponse(new HttpError(500, `The sandbox failed: ${error.stack}`)));
    });
  });

  constructor(private readonly world: World) {
    const { rateLimits, latencyMs = 0 } = world.options;
    const limits = { ...defaultRateLimits, ...(typeof rateLimits === "object" && rateLimits) };
    this.git = new GitServer(world);
    this.latencyMs = latencyMs;
    this.limiter = rateLimits ? new RateLimiter(limits, world.now) : undefined;
    setMaxListeners(0, this.closing.signal);
  }

  async listen(port = 0): Promise<string> {
    await once(this.server.listen(port, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async close(): Promise<void> {
    this.closing.abort();
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
    await this.git.close();
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (await this.git.serve(request, response)) return;
    if (await serveAppPage(this.world, request, response)) return;
    const startedAt = realTime();
    const parsed = await this.read(request);
    const call = this.log(parsed, startedAt);
    await pause(this.latencyMs / 2, this.closing.signal);
    const result = await this.carryOut(parsed, call);
    await pause(this.latencyMs / 2, this.closing.signal);

    call.status = result?.status ?? 0;
    call.endedAt = realTime();
    if (!this.world.options.recordBodies) call.requestBody = undefined;
    else if (result?.bytes)
      call.responseBody = Buffer.isBuffer(result.body) ? result.body : JSON.parse(`${result.bytes}`);
    if (result) this.send(response, result);
    else response.destroy();
  }

  private async read(request: IncomingMessage): Promise<ParsedRequest> {
    const { method = "GET", headers } = request;
    const url = new URL(this.world.url + request.url);
    const path = url.pathname.replace(/^\/repositories\/(\d+)/, (byId, id) => {
      const repo = this.world.reposById.get(Number(id));
      return repo ? `/repos/${repo.fullName}` : byId;
    });
    const token = headers.authorization?.split(" ")[1];
    return { method, url, headers, token, route: findRoute(method, path), body: parseBody(await text(request)) };
  }

  private log({ method, url, route, token, headers, body }: ParsedRequest, startedAt: number): Call {
    const credential = this.world.tokens.get(token ?? "");
    const mutates = url.pathname === "/graphql" && isMutation(body);
    const call = {
      method,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      operation: mutates ? ("graphql/commit" as const) : route?.operation,
      writes: url.pathname === "/graphql" ? mutates : method !== "GET" && route?.needs !== "jwt",
      installation: credential?.kind === "installation" ? credential.installation.id : undefined,
      apiVersion: headers["x-github-api-version"]?.toString(),
      status: 0,
      faulted: false,
      at: this.world.now(),
      startedAt,
      endedAt: undefined,
      requestBody: body,
    };
    this.calls.push(call);
    return call;
  }

  /** Undefined means that the connection is to be dropped. */
  private async carryOut(parsed: ParsedRequest, call: Call): Promise<ApiResponse | undefined> {
    const act = (): ApiResponse =>
      parsed.body === MALFORMED
        ? errorResponse(new HttpError(400, "Problems parsing JSON"))
        : respond(this.world, parsed, this.limiter);
    let fault: Fault | undefined;
    for (const interceptor of this.interceptors) fault ??= await interceptor(call);
    if (!fault) return act();

    const done = fault.when === "after" ? act() : undefined;
    await pause(fault.delayMs, this.closing.signal);
    await fault.run?.();
    if (!fault.drop && !fault.status) return done ?? act();
    call.faulted = true;
    if (fault.drop || !fault.status) return undefined;
    return errorResponse(new HttpError(fault.status, fault.message ?? "Server Error", { headers: fault.headers }));
  }

  private send(response: ServerResponse, { status, headers, bytes }: ApiResponse): void {
    response.writeHead(status, { date: new Date(this.world.now()).toUTCString(), ...headers }).end(bytes);
  }
}
