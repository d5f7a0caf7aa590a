import { onTestFinished, vi } from "vitest";

/** Changes the JSON of the sandbox's answers to reads of matching paths. Returns the way to stop. */
export function rewriteAnswers(path, rewrite) {
  const send = globalThis.fetch;
  const spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
    if (init?.method !== "GET" || !path.test(new URL(url).pathname)) return send(url, init);
    const { "if-none-match": _, ...headers } = init.headers;
    const response = await send(url, { ...init, headers });
    return response.ok ? Response.json(rewrite(await response.json())) : response;
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}
