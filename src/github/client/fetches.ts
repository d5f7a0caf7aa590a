import { deflateSync, inflateSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { fetchGitHub } from "./proxy.ts";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

interface Remembered {
  etag: string;
  headers: [string, string][];
  body: Uint8Array;
}

// Only the threads that are in hand need fit: catch-up keeps its own place, in the database.
const cacheBytes = 4 * 1024 * 1024;
// GitHub gives up on a request after ten seconds. A write must be over before another replica may take over.
const timeoutMs = { read: 30_000, write: 15_000 };
// What is addressed by hash never changes, and is cached in its parsed form.
const immutable = /\/(git\/(blobs|trees|commits)|compare)\//;

/** On Enterprise Server it is beside the REST API, and not under it. */
export function graphqlUrl(apiUrl: string): string {
  return `${apiUrl.replace(/\/api\/v3$/, "/api")}/graphql`;
}

function redirectOf(response: Response, url: string): string | undefined {
  const location = [301, 302, 307, 308].includes(response.status) ? response.headers.get("location") : null;
  return location === null ? undefined : new URL(location, url).href;
}

/**
 * GitHub redirects a write to a renamed repository, and also one to an issue that was transferred. Only the first
 * may be followed: the second would land in somebody else's repository, so it is answered as for a deleted issue.
 */
async function writeInPlace(send: Fetch, repository: string, url: string, init: RequestInit): Promise<Response> {
  const response = await send(url, { ...init, redirect: "manual" });
  const target = redirectOf(response, url);
  if (target === undefined) return response;
  await response.body?.cancel();
  const probe = await send(repository, { method: "GET", headers: init.headers, redirect: "manual" });
  if (probe.status >= 400) return probe;
  await probe.body?.cancel();
  const renamed = redirectOf(probe, repository);
  if (renamed !== undefined && target.startsWith(`${renamed}/`)) return writeInPlace(send, renamed, target, init);
  return Response.json({ message: "This issue was transferred to another repository." }, { status: 410 });
}

/** A fetch that goes nowhere but to GitHub's API, and does not wait for ever. */
export function confinedFetch(apiUrl: string, stopped: AbortSignal): Fetch {
  const send: Fetch = async (url, init) => {
    stopped.throwIfAborted();
    if (!url.startsWith(`${apiUrl}/`) && url !== graphqlUrl(apiUrl))
      throw new Error("Refused to send the App's credentials outside GITHUB_API_URL.");
    const signal = AbortSignal.timeout(init.method === "GET" ? timeoutMs.read : timeoutMs.write);
    return fetchGitHub(url, { ...init, signal });
  };
  return (url, init) => {
    const path =
      init.method === "GET" ? undefined : /^\/repos\/[^/]+\/[^/]+(?=\/issues\/)/.exec(url.slice(apiUrl.length));
    return path ? writeInPlace(send, apiUrl + path[0], url, init) : send(url, init);
  };
}

/** A fetch that asks "has this changed?" for whatever it has lately read: GitHub's 304 costs no quota. */
export function conditionalFetch(send: Fetch): Fetch {
  const cache = new LRUCache<string, Remembered>({
    maxSize: cacheBytes,
    sizeCalculation: ({ body }, key) => body.length + key.length + 1000,
  });
  return async (url, init) => {
    if (init.method !== "GET" || immutable.test(url)) return send(url, init);
    const headers = new Headers(init.headers);
    const key = `${headers.get("accept")} ${url}`;
    const known = cache.get(key);
    if (known) headers.set("if-none-match", known.etag);
    const response = await send(url, { ...init, headers });
    if (known && response.status === 304) return new Response(inflateSync(known.body), { headers: known.headers });
    const etag = response.headers.get("etag");
    if (response.status !== 200 || !etag) return response;
    const body = Buffer.from(await response.arrayBuffer());
    const kept = [...response.headers].filter(([name]) => name === "content-type" || name === "link");
    // A copy of its own: zlib's result, like any small Buffer, keeps a much larger block alive.
    cache.set(key, { etag, headers: kept, body: new Uint8Array(deflateSync(body, { level: 1 })) });
    return new Response(body, { headers: response.headers });
  };
}
