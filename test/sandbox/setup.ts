import { createPrivateKey, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { type Sandbox, type SandboxOptions, startSandbox } from "../../src/sandbox/index.ts";
import { schemaViolations } from "../support/openapi.ts";

export function jwt({ app }: Sandbox, key = app.privateKey) {
  const parts = [{ alg: "RS256" }, { iss: app.appId }].map((part) =>
    Buffer.from(JSON.stringify(part)).toString("base64url"),
  );
  return [...parts, sign("sha256", Buffer.from(parts.join(".")), createPrivateKey(key)).toString("base64url")].join(
    ".",
  );
}

/** A sandbox on a fake clock, with one repository. When the test ends, every answer is checked against the schemas. */
export async function setup(options: SandboxOptions = {}) {
  const clock = { now: Date.parse("2030-01-01T00:00:00.500Z") };
  const sandbox = await startSandbox({ now: () => clock.now, recordBodies: true, ...options });
  onTestFinished(async () => {
    await sandbox.close();
    expect(sandbox.calls.flatMap(schemaViolations).filter((line) => line.includes(": response"))).toEqual([]);
  });
  const repo = sandbox.createRepo("acme/hub", { files: { "README.md": "hello\n", "docs/第一章.md": "一\n" } });
  const installation = repo.installation ?? expect.unreachable();

  /** A path with no leading slash is inside the repository. */
  const as =
    (token: string) =>
    async (line: string, body?: unknown, headers: Record<string, string> = {}) => {
      const [method, path = ""] = line.split(" ");
      const response = await fetch(sandbox.url + (path.startsWith("/") ? path : `/repos/acme/hub/${path}`), {
        method,
        headers: { authorization: `Bearer ${token}`, ...headers },
        body: JSON.stringify(body),
        redirect: "manual",
      });
      const raw = await response.text();
      const json = response.headers.get("content-type")?.includes("json") ? JSON.parse(raw) : raw;
      return { status: response.status, headers: response.headers, json };
    };
  const [lead, worker] = [sandbox.user("lead"), sandbox.user("worker")];
  const propose = (branch: string, files: Record<string, string | null> = { [`${branch}.md`]: branch }, body = "") => {
    worker.push(repo, branch, files);
    return worker.openPull(repo, { head: branch, body });
  };
  return { sandbox, clock, repo, installation, lead, worker, propose, as, api: as(installation.token()) };
}

/** Receives the sandbox's webhooks on a port of its own. */
export async function listen(sandbox: Sandbox, status = 200) {
  const received: {
    name: string;
    body: string;
    headers: Record<string, unknown>;
    payload: ReturnType<typeof JSON.parse>;
  }[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const payload = JSON.parse(body);
    const name = [request.headers["x-github-event"], payload.action].filter(Boolean).join(".");
    received.push({ name, body, headers: request.headers, payload });
    response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  sandbox.webhooks.deliverTo(url);
  const take = async () => {
    await sandbox.webhooks.idle();
    return received.splice(0);
  };
  return { url, take };
}
