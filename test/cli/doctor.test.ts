import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { examine } from "../../src/cli/doctor/examine.ts";
import { readCredentials } from "../../src/server/settings.ts";
import { schemaViolations } from "../support/openapi.ts";
import { freshSandbox, paidan, scratch } from "./run.ts";

const path = ".github/paidan.yml";
const roster =
  "agents: { lead: { role: controller, github: lead } }\nrepositories: [acme/novel]\nmemory: acme/memory\n";

async function healthy() {
  const sandbox = await freshSandbox();
  sandbox.app.webhookUrl = "https://bot.example/api/github/webhooks";
  const lead = sandbox.user("lead");
  const hub = sandbox.createRepo("acme/collab", { files: { [path]: roster } });
  const novel = sandbox.createRepo("acme/novel", { files: { [path]: "hub: acme/collab" } });
  const memory = sandbox.createRepo("acme/memory");
  for (const repo of [hub, novel]) {
    repo.requireCheck("paidan");
    lead.label(lead.openIssue(repo, { title: "Labels" }), "task", "@lock", "force-unlock");
  }
  const env = { ...sandbox.env, PAIDAN_DATA: scratch() };
  const write = (repo, text) => sandbox.bot.push(repo, "main", { [path]: text });
  return { sandbox, app: sandbox.app, hub, novel, memory, env, write, request: { poll: false } };
}

async function troublesOf({ env, request }) {
  const findings = await examine(readCredentials(env, { poll: true }), request);
  return findings.filter(({ level }) => level !== "ok");
}

const reprotect = (repo, requirement) => {
  repo.rulesets.length = 0;
  repo.requireCheck("paidan", requirement);
};

test("a sound installation has no findings to act on, and is only read", async () => {
  const world = await healthy();
  expect(await troublesOf(world)).toEqual([]);
  const { calls } = world.sandbox;
  expect(calls.filter(({ method, path }) => method !== "GET" && !path.includes("access_tokens"))).toEqual([]);
  expect(calls.flatMap(schemaViolations)).toEqual([]);
});

test.each([
  ["fault credentials", /APP_ID/, ({ env }) => (env.APP_ID = "9")],
  ["fault credentials", /GITHUB_API_URL/, ({ sandbox }) => sandbox.intercept(() => ({ status: 502 }))],
  ["fault permissions", /checks \(write\)/, ({ app }) => (app.permissions.checks = "read")],
  ["fault events", /not sent push/, ({ app }) => (app.events = app.events.filter((name) => name !== "push"))],
  ["fault events", /WEBHOOK_SECRET/, ({ env }) => (env.WEBHOOK_SECRET = "")],
  ["warning permissions", /statuses \(read\), so .*requireChecks.*Grant/, ({ app }) => delete app.permissions.statuses],
  [
    "warning installation",
    /not granted statuses \(read\), so .*Accept/,
    ({ hub }) => delete hub.installation.permissions.statuses,
  ],
  [
    "warning roster",
    /flows\.fix\.A expects "check ci".*under checks/,
    ({ hub, write }) => {
      const stages =
        "A: { owner: lead, signer: lead, expect: check ci }, B: { owner: lead, signer: lead, expect: check test }";
      write(hub, `${roster}checks: [test]\nflows: { fix: { ${stages}, selfSign: true } }`);
    },
  ],
  ["warning events", /not sent status, so/, ({ app }) => (app.events = app.events.filter((name) => name !== "status"))],
  ["warning events", /no webhook URL/, ({ app }) => (app.webhookUrl = undefined)],
  ["warning events", /does not end in/, ({ app }) => (app.webhookUrl = "https://bot.example/")],
  ["fault installation", /not installed anywhere/, ({ hub }) => hub.installation.uninstall()],
  ["fault installation", /Unsuspend/, ({ hub }) => hub.installation.suspend()],
  ["fault installation", /contents \(write\)/, ({ hub }) => (hub.installation.permissions.contents = "read")],
  ["fault installation", /not installed here/, ({ request }) => (request.repo = "acme/other")],
  ["fault roster", /paidan\.yml:4: langage/, ({ hub, write }) => write(hub, `${roster}langage: en`)],
  ["fault roster", /paidan init/, ({ request }) => (request.repo = "acme/memory")],
  ["fault logins", /nobody/, ({ hub, write }) => write(hub, roster.replace("github: lead", "github: nobody"))],
  ["fault content", /not installed here/, ({ novel }) => novel.installation.remove(novel)],
  ["fault content", /hub: acme\/collab/, ({ novel, write }) => write(novel, null)],
  ["fault content", /Add acme\/novel/, ({ hub, write }) => write(hub, roster.replace("acme/novel", ""))],
  ["fault memory", /archived/, ({ memory }) => memory.archive()],
  ["fault memory", /does not name/, ({ sandbox, memory }) => sandbox.install("acme", [memory])],
  ["fault gate", /acme\/novel.*nothing stops/, ({ novel }) => novel.rulesets.pop()],
  ["fault gate", /not pinned/, ({ hub }) => reprotect(hub, { pinned: false })],
  ["fault records", /bypass list/, ({ hub }) => reprotect(hub, { appMayBypass: false })],
  ["fault records", /Classic protection/, ({ hub }) => reprotect(hub, { classic: true })],
  [
    "warning records",
    /stale/,
    ({ hub }) => (hub.rulesets[0].rules[0].parameters.strict_required_status_checks_policy = true),
  ],
  ["warning labels", /@lock/, ({ hub }) => hub.labels.delete("@lock")],
])("%s: %s", async (kind, words, damage) => {
  const world = await healthy();
  damage(world);
  const [first] = await troublesOf(world);
  expect(`${first.level} ${first.check}`).toBe(kind);
  expect(`${first.repository} ${first.message} ${first.remedy}`).toMatch(words);
  expect(first.remedy).not.toBe("");
});

test("an App from before statuses and comments on the diff has no fault, and is told each thing once", async () => {
  const world = await healthy();
  const { app, hub } = world;
  for (const { permissions } of [app, hub.installation]) delete permissions.statuses;
  app.events = app.events.filter((name) => name !== "status" && name !== "pull_request_review_comment");
  expect((await troublesOf(world)).map(({ level, message }) => `${level} ${message.split(",")[0]}`)).toEqual([
    "warning The App lacks statuses (read)",
    "warning The App is not sent pull_request_review_comment",
    "warning The App is not sent status",
  ]);
});

test.each(["owner", "html_url", "slug", "events", "permissions", "name", "account", "suspended_at"])(
  "every check is still made where GitHub gives null for %s",
  async (field) => {
    const world = await healthy();
    const send = fetch;
    const spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
      const response = await send(url, init);
      if (!/\/(app|installations|labels)$/.test(new URL(url).pathname)) return response;
      const nulled = JSON.parse(await response.text(), (key, value) => (key === field ? null : value));
      return Response.json(nulled, { status: response.status });
    });
    onTestFinished(() => spy.mockRestore());
    const findings = await examine(readCredentials(world.env, { poll: true }), world.request);
    expect(spy).toHaveBeenCalled();
    expect(findings.filter(({ message }) => message.includes("Could not be checked"))).toEqual([]);
    expect(findings.at(-1)).toMatchObject({ level: "ok", check: "records" });
  },
);

test("records on a branch of their own need no bypass, and polling needs no webhook", async () => {
  const world = await healthy();
  world.write(world.hub, `${roster}records: { branch: records }`);
  reprotect(world.hub, { appMayBypass: false });
  world.app.webhookUrl = undefined;
  expect(await troublesOf({ ...world, request: { poll: true, repo: "acme/novel" } })).toEqual([]);
});

test("a fault sets the exit code, and a warning does not", async () => {
  const { env, hub } = await healthy();
  const key = join(scratch(), "app.pem");
  writeFileSync(key, env.PRIVATE_KEY, { mode: 0o644 });
  const warned = await paidan(["doctor"], { ...env, PRIVATE_KEY: "", PRIVATE_KEY_PATH: key });
  expect(warned).toMatchObject({ code: 0, stdout: expect.stringContaining(`→ chmod 600 ${key}`) });
  hub.rulesets.pop();
  const { code, stdout } = await paidan(["doctor", "--json"], env);
  expect([code, JSON.parse(stdout).ok]).toEqual([1, false]);
  const unset = await paidan(["doctor", "--json"]);
  expect(JSON.parse(unset.stdout).findings).toMatchObject([{ level: "fault", check: "credentials" }]);
});
