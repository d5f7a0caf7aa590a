import type { Dispatcher, RequestInit as ProxiedInit } from "undici";

const apiVersion = "2022-11-28";
const proxyVariables = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

let proxy: Dispatcher | undefined;

/**
 * Every call to GitHub goes out through this. It names the version of the API, and honours `HTTPS_PROXY`, `HTTP_PROXY`
 * and `NO_PROXY`, which Node's own `fetch` does not.
 */
export async function fetchGitHub(url: string, init: RequestInit = {}): Promise<Response> {
  const headers = { ...Object.fromEntries(new Headers(init.headers)), "x-github-api-version": apiVersion };
  if (!proxyVariables.some((name) => process.env[name])) return fetch(url, { ...init, headers });
  const undici = await import("undici");
  proxy ??= new undici.EnvHttpProxyAgent();
  return (await undici.fetch(url, { ...(init as ProxiedInit), headers, dispatcher: proxy })) as Response;
}
