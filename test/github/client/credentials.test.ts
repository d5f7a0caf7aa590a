import { expect, onTestFinished, test } from "vitest";
import { confinedFetch } from "../../../src/github/client/fetches.ts";
import { startSandbox } from "../../../src/sandbox/index.ts";

test("a call goes only to the configured GitHub", async () => {
  const [configured, other] = await Promise.all([startSandbox(), startSandbox()]);
  onTestFinished(() => Promise.all([configured.close(), other.close()]));
  const call = confinedFetch(configured.url, new AbortController().signal);
  await call(`${configured.url}/app`, { method: "GET" });
  await expect(call(`${other.url}/app`, { method: "GET" })).rejects.toThrow("GITHUB_API_URL");
  expect([configured.calls.length, other.calls.length]).toEqual([1, 0]);
});
