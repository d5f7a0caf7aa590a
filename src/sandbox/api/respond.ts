import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { z } from "zod";
import { found, HttpError } from "../errors.ts";
import { execute } from "../graphql/execute.ts";
import { mutationRoot } from "../graphql/mutations.ts";
import { isMutation } from "../graphql/parse.ts";
import { queryRoot } from "../graphql/schema.ts";
import type { Repo } from "../model/repo.ts";
import type { World } from "../model/world.ts";
import { authorize, canSee, verifyJwt, verifyToken } from "./access.ts";
import { appHandlers } from "./apps.ts";
import { checkHandlers } from "./checks.ts";
import { contentHandlers } from "./contents.ts";
import { Exchange, type Handlers } from "./exchange.ts";
import { gitHandlers } from "./git.ts";
import { issueHandlers } from "./issues.ts";
import type { Route } from "./operations.ts";
import { peopleHandlers } from "./people.ts";
import type { RateLimiter } from "./rate-limits.ts";
import { repoHandlers } from "./repos.ts";
import { reviewHandlers } from "./reviews.ts";
import { maybeHide, withStaleRefs } from "./stale.ts";
import { statusHandlers } from "./statuses.ts";

const handlers: Handlers = {
  ...peopleHandlers,
  ...appHandlers,
  ...checkHandlers,
  ...contentHandlers,
  ...gitHandlers,
  ...issueHandlers,
  ...repoHandlers,
  ...reviewHandlers,
  ...statusHandlers,
};

const API_VERSION = "2022-11-28";
const needsCommits = /^git\/|^repos\/(get-commit|compare)/;
const graphqlRequest = z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).nullish() });

export interface ParsedRequest {
  method: string;
  url: URL;
  route: Route | undefined;
  headers: IncomingHttpHeaders;
  token: string | undefined;
  body: unknown;
}

export interface ApiResponse {
  status: number;
  headers: Record<string, string>;
  /** JSON, or a Buffer for the raw media type. */
  body?: object;
  bytes?: Buffer;
}

export function errorResponse({ status, message, errors, headers }: HttpError): ApiResponse {
  const body = { message, errors, documentation_url: "https://docs.github.com/rest", status: `${status}` };
  return withBody(status, headers, body);
}

function withBody(status: number, headers: Record<string, string>, body: object): ApiResponse & { bytes: Buffer } {
  const isRaw = Buffer.isBuffer(body);
  const type = `${isRaw ? "application/vnd.github.raw" : "application/json"}; charset=utf-8`;
  return {
    status,
    headers: { ...headers, "content-type": type },
    body,
    bytes: isRaw ? body : Buffer.from(JSON.stringify(body)),
  };
}

/** Finds the repository in the path. A former name gets a redirect, which keeps the method of a write. */
function locateRepo(exchange: Exchange, method: string): void {
  const { world, credential, url, params } = exchange;
  if (params.repo === undefined) return;
  const name = `${params.owner}/${params.repo}`.toLowerCase();
  const repo = found(world.repos.get(name));
  if (credential && !canSee(credential, repo)) throw new HttpError(404, "Not Found");
  if (repo.fullName.toLowerCase() !== name) {
    const location =
      world.url + url.pathname.replace(/^\/repos\/[^/]+\/[^/]+/, `/repositories/${repo.id}`) + url.search;
    throw new HttpError(method === "GET" ? 301 : 307, "Moved Permanently", { headers: { location } });
  }
  const moved = repo.threads[Number(params.issue_number) - 1]?.movedTo;
  if (moved) {
    if (credential && !canSee(credential, moved.repo)) throw new HttpError(404, "Not Found");
    const there = `/repositories/${moved.repo.id}/issues/${moved.number}`;
    const location = world.url + url.pathname.replace(/^.*?\/issues\/\d+(?=\/|$)/, there) + url.search;
    throw new HttpError(method === "GET" ? 301 : 307, "Moved Permanently", { headers: { location } });
  }
  exchange.target = repo;
}

/** GraphQL has an hourly budget of its own, but a mutation counts against the limits on writes like any other. */
function serveGraphql(exchange: Exchange, request: ParsedRequest, limiter: RateLimiter | undefined): ApiResponse {
  const { world } = exchange;
  const credential = verifyToken(world, request.token);
  const { query, variables } = exchange.body(graphqlRequest);
  const writes = isMutation(request.body);
  exchange.credential = credential;
  if (writes && credential.kind === "installation") limiter?.charge(credential.installation.id, true);
  const writable = (name: string): Repo => {
    const repo = found(world.repos.get(name.toLowerCase()));
    authorize(credential, repo, "contents", true);
    return repo;
  };
  const root = writes ? mutationRoot(exchange.actor, writable) : queryRoot(world, (repo) => canSee(credential, repo));
  return withBody(200, {}, execute(root, query, variables ?? {}));
}

function serve(exchange: Exchange, request: ParsedRequest, limiter: RateLimiter | undefined): ApiResponse {
  const { world } = exchange;
  const version = request.headers["x-github-api-version"] ?? API_VERSION;
  if (version !== API_VERSION) throw new HttpError(400, `The API version "${version}" is not supported.`);
  if (request.method === "POST" && request.url.pathname === "/graphql" && world.options.graphql !== false) {
    return serveGraphql(exchange, request, limiter);
  }
  const { operation, needs, params } = found(request.route);
  const writes = request.method !== "GET";
  exchange.params = params;
  exchange.accept = request.headers.accept ?? "";
  if (needs === "jwt") verifyJwt(world, request.token);
  else if (needs !== "nothing" || request.token) exchange.credential = verifyToken(world, request.token);

  const { credential } = exchange;
  if (credential?.kind === "installation") limiter?.charge(credential.installation.id, writes);
  locateRepo(exchange, request.method);
  if (credential && needs !== "jwt" && needs !== "nothing" && needs !== "token") {
    authorize(credential, exchange.repo, needs, writes);
  }
  const { target } = exchange;
  if (target?.refs.size === 0 && needsCommits.test(operation)) throw new HttpError(409, "Git Repository is empty.");
  if (target) maybeHide(exchange, operation, writes, request.body);
  const body = withStaleRefs(target, operation, () => found(handlers[operation])(exchange));
  if (exchange.status === 204) return { status: 204, headers: exchange.headers };
  const full = withBody(exchange.status, exchange.headers, body);
  if (writes) return full;

  // As on GitHub, an ETag holds for one token only.
  const tag = `"${createHash("sha1").update(`${request.token}`).update(full.bytes).digest("hex")}"`;
  const headers = { etag: `W/${tag}` };
  // The App signs a new token for each call. Two from one second are alike, but no caller can count on that.
  const isUnchanged = needs !== "jwt" && request.headers["if-none-match"]?.includes(tag);
  if (!isUnchanged) return { ...full, headers: { ...full.headers, ...headers } };
  if (credential?.kind === "installation") limiter?.refund(credential.installation.id);
  return { status: 304, headers };
}

/** Carries out one call, all at once, so no other call can see it half done. */
export function respond(world: World, request: ParsedRequest, limiter: RateLimiter | undefined): ApiResponse {
  const exchange = new Exchange(world, request.url, request.body);
  let result: ApiResponse;
  try {
    result = serve(exchange, request, limiter);
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    result = errorResponse(error);
  }
  const { credential } = exchange;
  result.headers["x-github-api-version-selected"] = API_VERSION;
  if (credential?.kind === "installation") Object.assign(result.headers, limiter?.headers(credential.installation.id));
  return result;
}
