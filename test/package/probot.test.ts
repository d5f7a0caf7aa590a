import { once } from "node:events";
import { createServer } from "node:net";
import { pino } from "pino";
import { Probot, Server } from "probot";
import { expect, onTestFinished, test, vi } from "vitest";
import paidan from "../../src/index.ts";
import { freshSandbox, scratch } from "../cli/run.ts";
import { dispatchText, roster } from "../support/team.ts";

const log = pino({ level: "silent" });

/** Probot reads port 0 as its default. */
async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

async function host() {
  const sandbox = await freshSandbox();
  const hub = sandbox.createRepo("acme/collab", { files: { ".github/paidan.yml": roster } });
  const { appId, privateKey, webhookSecret: secret } = sandbox.app;
  const env = { ...sandbox.env, PAIDAN_DATA: scratch(), PAIDAN_SWEEP: "1h", PAIDAN_PACING: "off" };
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const settings = { appId, privateKey, secret, baseUrl: sandbox.url, log };
  return { sandbox, hub, settings, options: { env, signal: stop.signal } };
}

test("inside another Probot, the pipeline runs on its webhooks and shares its server", async () => {
  const { sandbox, hub, settings, options } = await host();
  const server = new Server({ Probot: Probot.defaults(settings), host: "127.0.0.1", port: await freePort(), log });
  await server.load((app, given) => paidan(app, { ...given, ...options }));
  server.addHandler((request, response) => request.url === "/boardroom" && Boolean(response.end("The host's own")));
  const listener = await server.start();
  onTestFinished(() => void listener.close());
  const url = `http://127.0.0.1:${listener.address().port}`;
  sandbox.webhooks.deliverTo(`${url}/api/github/webhooks`);
  const issue = sandbox.user("lead-account").openIssue(hub, { title: "One", body: dispatchText() });
  await vi.waitFor(() => expect(hub.read(".paidan/ledger/0000000001.jsonl")).toContain("Dispatched"), 20_000);
  await vi.waitFor(() => expect(issue.comments.map(({ body }) => body).join()).toContain("/ack"), 20_000);
  // The first catch-up is over and the next is an hour away, so only a webhook can bring this.
  sandbox.user("writer-account").comment(issue, "/ack");
  await vi.waitFor(() => expect(hub.read(".paidan/ledger/0000000001.jsonl")).toContain("Acknowledged"), 20_000);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  expect((await fetch(`${url}/api/v1/inbox`)).status).toBe(401);
  expect(await (await fetch(`${url}/boardroom`)).text()).toBe("The host's own");
});

test("it loads into a Probot with no server, but not with no webhook secret", async () => {
  const { sandbox, hub, settings, options } = await host();
  const probot = new Probot(settings);
  const env = { ...options.env, WEBHOOK_SECRET: "" };
  await expect(probot.load(paidan, { ...options, env })).rejects.toThrow("WEBHOOK_SECRET");
  sandbox.user("lead-account").openIssue(hub, { title: "One", body: dispatchText() });
  await probot.load(paidan, options);
  await vi.waitFor(() => expect(hub.read(".paidan/ledger/0000000001.jsonl")).toContain("Dispatched"), 20_000);
});
