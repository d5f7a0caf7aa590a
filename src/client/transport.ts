import { setTimeout as sleep } from "node:timers/promises";
import { apiRoot } from "../api/basics.ts";
import type { ErrorOutput } from "../api/outputs.ts";

export interface ClientOptions {
  /** The server's address, such as http://127.0.0.1:8765. */
  url: string;
  token?: string;
  /** Seconds for one request, beyond any time that it asks the server to wait. Default 60. */
  timeout?: number;
  /** Further tries when the server is out of reach or busy. Default 2. */
  retries?: number;
  /** Replaces the pause between tries. */
  pause?: (milliseconds: number) => Promise<void>;
}

/** The server understood the request and said no. Sending it again won't help. */
export class Refused extends Error {
  readonly status: number;
  readonly code: string;
  readonly next: string;
  /** What was refused stands as an objection. */
  readonly objected?: true;
  /** For a refused plan: every problem, with its line. */
  readonly problems?: ErrorOutput["error"]["problems"];

  constructor(status: number, { code, message, next, objected, problems }: ErrorOutput["error"]) {
    super(message);
    this.status = status;
    this.code = code;
    this.next = next;
    this.objected = objected;
    this.problems = problems;
  }
}

/** No answer came, or only "not now". A write may have been stored all the same: repeat it with the same key. */
export class Unreachable extends Error {
  readonly retryAfter: number | undefined;

  constructor(message: string, retryAfter?: number) {
    super(message);
    this.retryAfter = retryAfter;
  }
}

export interface ApiRequest {
  path: string;
  query?: Record<string, string | number | undefined>;
  body?: object;
  key?: string;
  signal?: AbortSignal;
}

/** Past this, waiting would hold up the caller's work for longer than giving up does. */
const longestPause = 120_000;

function retryAfterOf(response: Response): number | undefined {
  const value = response.headers.get("retry-after") ?? "";
  const pause = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(pause) ? undefined : Math.max(0, pause);
}

function requestFor(options: ClientOptions, { path, query = {}, body, key }: ApiRequest): Request {
  const url = new URL(`${options.url.replace(/\/+$/, "")}${apiRoot}${path}`);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
  // The runtime's own complaint about such a header would quote the token.
  if (/[^!-~]/.test(options.token ?? "")) {
    throw new Refused(401, {
      code: "bad-token",
      message: "The token holds characters that no token has.",
      next: "Copy it again.",
    });
  }
  return new Request(url, {
    method: body ? "POST" : "GET",
    redirect: "manual",
    body: body && JSON.stringify(body),
    headers: {
      ...(options.token && { authorization: `Bearer ${options.token}` }),
      ...(body && { "content-type": "application/json" }),
      ...(key && { "idempotency-key": encodeURIComponent(key) }),
    },
  });
}

async function tryOnce<Output>(options: ClientOptions, call: ApiRequest): Promise<Output> {
  const seconds = (options.timeout ?? 60) + Number(call.query?.wait ?? 0);
  const timeout = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const signal = call.signal ? AbortSignal.any([timeout, call.signal]) : timeout;
  const response = await fetch(requestFor(options, call), { signal }).catch((error: Error) => {
    const cause = error.cause as NodeJS.ErrnoException | undefined;
    const why = timeout.aborted ? `no answer in ${seconds} s` : (cause?.code ?? cause?.message ?? error.message);
    throw new Unreachable(`Can't reach ${options.url}: ${why}.`);
  });
  const answer = (await response.json().catch(() => undefined)) as Partial<ErrorOutput> | undefined;
  if (response.ok && answer) return answer as Output;
  const { status } = response;
  const error = answer?.error?.code ? answer.error : undefined;
  if (error && status < 500 && status !== 429) throw new Refused(status, error);
  if (status === 401 || status === 403) {
    throw new Refused(401, {
      code: "bad-token",
      message: `${options.url} refused the token.`,
      next: "Ask for a new token.",
    });
  }
  // An answer that is not the API's own comes from a proxy or a wrong address, and says nothing about the request.
  throw new Unreachable(
    `${options.url} answered ${status}${error ? `: ${error.message}` : "."}`,
    retryAfterOf(response),
  );
}

export async function send<Output>(options: ClientOptions, call: ApiRequest): Promise<Output> {
  for (let tries = 0; ; tries++) {
    try {
      return await tryOnce(options, call);
    } catch (error) {
      if (!(error instanceof Unreachable) || tries >= (options.retries ?? 2) || call.signal?.aborted) throw error;
      if ((error.retryAfter ?? 0) > longestPause) throw error;
      const backOff = Math.min(tries === 0 ? 2000 : 5000 * 2 ** (tries - 1), longestPause);
      await (options.pause ?? sleep)(error.retryAfter ?? backOff);
    }
  }
}
