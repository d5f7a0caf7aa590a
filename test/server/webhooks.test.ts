import { spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createRequire } from "node:module";
import { expect, onTestFinished, test, vi } from "vitest";
import { readSettings } from "../../src/server/settings.ts";
import { dispatchText, startTeam } from "../support/team.ts";

async function post(team, event, body, secret = team.env.WEBHOOK_SECRET) {
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  const headers = { "x-github-event": event, "x-github-delivery": randomUUID(), "x-hub-signature-256": signature };
  const response = await fetch(`${team.service.url}/api/github/webhooks`, { method: "POST", headers, body });
  await response.text();
  return response.status;
}

function serve(env) {
  const child = spawn(process.execPath, ["dist/cli/paidan.js", "serve"], { env });
  const server = { child, output: "", ended: once(child, "close") };
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (chunk) => {
      server.output += chunk;
    });
  onTestFinished(() => child.kill("SIGKILL"));
  return server;
}

test("a forged, oversized or malformed delivery gets a 4xx and changes nothing", async () => {
  const team = await startTeam({ troubled: true });
  team.sandbox.webhooks.hold();
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText() });
  const [{ body }] = team.sandbox.webhooks.dropHeld();
  expect(await post(team, "issues", body, "a guess")).toBe(400);
  for (const malformed of ["", body.slice(0, -1), "null", "[]", JSON.stringify({ ...JSON.parse(body), issue: 7 })])
    expect(await post(team, "issues", malformed), malformed.slice(0, 20)).toBe(400);
  expect(await post(team, "issues", body.padEnd(26 * 1024 * 1024))).toBe(413);
  await team.settle();
  expect(team.said(issue)).toEqual([]);
  expect(await post(team, "issues", body)).toBe(200);
  await team.settle();
  expect(team.cards(issue)).toHaveLength(1);
});

test("every example that GitHub publishes of the App's events is taken, and none is left stuck", async () => {
  const team = await startTeam();
  const { hub } = team;
  const events =
    /^(issues|issue_comment|pull_request(_review(_comment)?)?|push|status|check_(run|suite)|merge_group|repository|installation.*|ping)$/;
  const examples = createRequire(import.meta.url)("@octokit/webhooks-examples").filter(({ name }) => events.test(name));
  expect(examples.length).toBeGreaterThan(11);
  for (const { name, examples: payloads } of examples) {
    for (const payload of payloads) {
      const repository = payload.repository && { ...payload.repository, id: hub.id, full_name: hub.fullName };
      const merge_group = payload.merge_group && { ...payload.merge_group, head_sha: hub.head() };
      const body = JSON.stringify({ ...payload, repository, merge_group, installation: { id: hub.installation.id } });
      expect(await post(team, name, body), `${name}.${payload.action}`).toBe(200);
    }
  }
  await team.settle();
  // The examples name threads and commits that are not there, which is believed only after a while.
  for (let waits = 0; waits < 8; waits++) await team.pass(20_000);
  expect(await team.store.backlog.parked()).toEqual([]);
  expect(await team.store.backlog.nextAt()).toBeUndefined();
});

test("each missing or bad setting is named, and no value is repeated", async () => {
  const team = await startTeam({ engine: "sqlite" });
  const faults = [
    ["APP_ID", undefined],
    ["APP_ID", "Iv1.abc"],
    ["PRIVATE_KEY", undefined],
    ["PRIVATE_KEY", "hunter2"],
    ["WEBHOOK_SECRET", " "],
    ["PORT", "70000"],
    ["GITHUB_API_URL", "hunter2"],
    ["DATABASE_URL", "mysql://hunter2"],
    ["PAIDAN_SWEEP", "60"],
    ["PAIDAN_SWEEP", "soon"],
    ["PAIDAN_PACING", "maybe"],
    ["LOG_LEVEL", "loud"],
  ];
  const read = (change) => () => readSettings({ ...team.env, ...change }, { poll: false });
  for (const [name, value] of faults)
    expect(read({ [name]: value })).toThrow(new RegExp(`^${name} (?!.*hunter2)`, "s"));
  const misplaced = { PRIVATE_KEY: undefined, PRIVATE_KEY_PATH: team.env.PRIVATE_KEY };
  expect(read(misplaced)).toThrow(/^PRIVATE_KEY_PATH (?!.*BEGIN)/s);

  const { port } = new URL(team.service.url);
  for (const [name, value] of Object.entries({ PORT: port, PAIDAN_DATA: "package.json" })) {
    const server = serve({ ...team.env, PAIDAN_DATA: `${team.folder}/second`, [name]: value });
    expect((await server.ended)[0]).toBeGreaterThan(0);
    expect(server.output.trim().split("\n")).toEqual([expect.stringContaining(name)]);
  }
});

test("SIGTERM in the middle of a write ends the process cleanly, and the next start doubles nothing", async () => {
  const team = await startTeam();
  const { sandbox, hub } = team;
  await team.stop();
  const server = serve(team.env);
  const url = await vi.waitFor(() => /listening on (http[^"]+)/.exec(server.output)[1], 30_000);
  sandbox.webhooks.deliverTo(`${url}/api/github/webhooks`);
  const lift = sandbox.intercept(({ method, path }) => {
    if (method !== "POST" || !path.endsWith("/comments")) return undefined;
    lift();
    server.child.kill("SIGTERM");
    return { when: "after", delayMs: 200 };
  });
  const issue = sandbox.user("lead-account").openIssue(hub, { title: "第一章", body: dispatchText() });
  expect(await server.ended).toEqual([0, null]);
  expect(server.output).not.toMatch(/"level":[456]0/);

  team.clock.time = Date.now() + 1000;
  await team.start();
  expect([team.cards(issue).length, team.replies(issue).length]).toEqual([1, 1]);
});
