import { Octokit } from "@octokit/rest";
import { fetchGitHub } from "../../github/client/proxy.ts";

const timeoutMs = 30_000;

/** GitHub as a person or as nobody, rather than as the App. Its failures are thrown, not logged. */
export function personalClient(apiUrl: string, token?: string): Octokit {
  const quiet = (): void => {};
  return new Octokit({
    baseUrl: apiUrl,
    auth: token,
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
    request: {
      fetch: (url: string, init: RequestInit) => fetchGitHub(url, { ...init, signal: AbortSignal.timeout(timeoutMs) }),
    },
  });
}
