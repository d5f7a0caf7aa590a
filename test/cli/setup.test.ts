import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { apiOf, readManifest, siteOf } from "../../src/cli/setup/manifest.ts";
import { saveApp } from "../../src/server/saved-app.ts";
import { readCredentials } from "../../src/server/settings.ts";
import { schemaViolations } from "../support/openapi.ts";
import { dispatchText } from "../support/team.ts";
import { freshSandbox, paidan, root, scratch, startPaidan } from "./run.ts";

const entities = { quot: '"', amp: "&", lt: "<", gt: ">", "#39": "'" };

/** Runs setup as far as GitHub's page, and gives the address that GitHub would send the browser back to. */
async function begin(sandbox, args) {
  const env = { PAIDAN_DATA: join(scratch(), "data") };
  const setup = startPaidan(["setup", ...args], { ...env, GITHUB_API_URL: sandbox.url });
  const link = await setup.prints(/http:\/\/127\.0\.0\.1:\d+\/\?state=\w+(?=\n)/);
  const page = await (await fetch(link)).text();
  const attribute = (name) =>
    new RegExp(`${name}="([^"]*)"`).exec(page)[1].replace(/&(#?\w+);/g, (_, entity) => entities[entity]);
  const [action, manifest] = [new URL(attribute("action")), JSON.parse(attribute("value"))];
  const back = `${manifest.redirect_url}?code=${sandbox.manifestCode(manifest)}&state=${action.searchParams.get("state")}`;
  return { env, setup, link, page, action, manifest, back, file: join(env.PAIDAN_DATA, "app.json") };
}

test("setup, init, doctor and serve take a newcomer to an enforced gate", async () => {
  const sandbox = await freshSandbox();
  const { env, setup, manifest, back } = await begin(sandbox, ["--poll", "--org", "acme"]);
  expect(Object.keys(manifest)).not.toContain("hook_attributes");
  expect(Object.keys(manifest)).not.toContain("default_events");
  await fetch(back);
  expect(await setup.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("paidan serve --poll") });

  const hub = sandbox.createRepo("acme/collab");
  const [lead, writer] = ["lead", "writer", "editor", "checker"].map((name) => sandbox.user(`${name}-account`));
  hub.setRole(lead, "admin");
  const clone = scratch();
  execFileSync("git", ["init", "-q"], { cwd: clone });
  execFileSync("git", ["remote", "add", "origin", "git@github.example:acme/collab.git"], { cwd: clone });
  await paidan(["init", "--controller", "lead-account"], env, clone);
  const roster = readFileSync(join(clone, ".github/paidan.yml"), "utf8").replace(/_(\w+)-login_/g, "$1-account");
  lead.push(hub, "main", { ".github/paidan.yml": roster });
  expect((await paidan(["init", "--apply"], { ...env, GITHUB_TOKEN: lead.token() }, clone)).code).toBe(0);
  expect(await paidan(["doctor"], env)).toMatchObject({ code: 0, stdout: expect.stringMatching(/0\. Warnings: 0/) });

  const issue = lead.openIssue(hub, { title: "One", body: dispatchText() });
  writer.push(hub, "one", { "chapters/01.md": "Draft" });
  const pull = writer.openPull(hub, { head: "one", title: "One", body: `Task: #${issue.number}` });
  startPaidan(["serve", "--poll"], { ...env, PORT: "0", PAIDAN_SWEEP: "200ms", PAIDAN_PACING: "off" });
  await vi.waitFor(() => {
    expect(pull.check("paidan")?.status).toBe("in_progress");
    expect(hub.read("OVERVIEW.md")).toContain("One");
  }, 40_000);
  expect(lead.merge(pull).reason).toContain("paidan");
  expect(sandbox.calls.flatMap(schemaViolations)).toEqual([]);
});

test("with a webhook, only the printed link registers, and only the owner can read the result", async () => {
  const sandbox = await freshSandbox();
  const name = '<b>"派单" & co';
  const flow = await begin(sandbox, ["--webhook-url", "https://bot.example", "--org", "@acme", "--name", name]);
  expect(flow.action.pathname).toBe("/organizations/acme/settings/apps/new");
  expect(flow.page).not.toContain(name);
  const hook_attributes = { url: "https://bot.example/api/github/webhooks", active: true };
  expect(flow.manifest).toMatchObject({ ...readManifest(), name, public: false, hook_attributes });
  expect((await fetch(new URL("/", flow.link))).status).toBe(403);
  expect((await fetch(flow.back.replace(/state=\w+/, "state=other"))).status).toBe(403);
  expect(sandbox.calls).toEqual([]);

  const recover = sandbox.intercept(() => ({ status: 502 }));
  expect(await (await fetch(flow.back)).text()).toContain("reload the page");
  expect(existsSync(flow.file)).toBe(false);
  recover();
  expect(await (await fetch(flow.back)).text()).toContain("/apps/paidan/installations/new");
  const { code, stdout, stderr } = await flow.setup.ended;
  const { appId, webhookSecret, publicKey } = sandbox.app;
  expect(code).toBe(0);
  expect(stdout + stderr).not.toMatch(new RegExp(`PRIVATE KEY|${webhookSecret}`));
  expect([flow.file, flow.env.PAIDAN_DATA].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(readFileSync(join(flow.env.PAIDAN_DATA, "app.pub.pem"), "utf8")).toBe(publicKey);
  expect(readCredentials(flow.env, { poll: false })).toMatchObject({ appId, webhookSecret, apiUrl: sandbox.url });

  const again = await paidan(["setup", "--poll"], { ...flow.env, GITHUB_API_URL: sandbox.url });
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining("already holds an App") });
});

test.each([
  [[], "--webhook-url"],
  [["--webhook-url", "http://localhost:8765"], "use --poll"],
  [["--webhook-url", "bot.example"], "https://"],
  [["--poll", "--org", "acme/collab"], "organisation's login"],
])("setup %j is refused", async (args, hint) => {
  const { url } = await freshSandbox();
  const result = await paidan(["setup", ...args], { GITHUB_API_URL: url });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(hint) });
});

test("on Enterprise Server, the page posts to that server", async () => {
  const sandbox = await freshSandbox();
  const { action } = await begin(sandbox, ["--poll", "--github-url", `${sandbox.url}/`]);
  expect(action.origin + action.pathname).toBe(`${sandbox.url}/settings/apps/new`);
});

test.each([
  ["https://github.com", "https://api.github.com"],
  ["https://acme.ghe.com", "https://api.acme.ghe.com"],
  ["https://api.git.example:8443", "https://api.git.example:8443/api/v3"],
])("the API of %s is %s", (site, api) => {
  expect([apiOf(`${site}/`), siteOf(api)]).toEqual([api, site]);
});

test("the environment wins, and another App takes nothing from the saved one", async () => {
  const { app, url } = await freshSandbox();
  const PAIDAN_DATA = scratch();
  const read = (env) => readCredentials({ PAIDAN_DATA, ...env }, { poll: true });
  expect(() => read({})).toThrow("APP_ID is not set");
  saveApp(PAIDAN_DATA, { appId: 7, privateKey: app.privateKey, webhookSecret: "saved", apiUrl: url });
  expect(() => saveApp(PAIDAN_DATA, { appId: 8, privateKey: app.privateKey, apiUrl: url })).toThrow("moved away");
  expect(read({ APP_ID: "", WEBHOOK_SECRET: "given" })).toMatchObject({ appId: 7, webhookSecret: "given" });
  expect(() => read({ PRIVATE_KEY_PATH: join(PAIDAN_DATA, "missing.pem") })).toThrow("PRIVATE_KEY_PATH");
  expect(() => read({ APP_ID: "8" })).toThrow("PRIVATE_KEY is not set");
  const other = { APP_ID: "8", PRIVATE_KEY: app.privateKey };
  expect(read(other)).toMatchObject({ appId: 8, webhookSecret: undefined });
  writeFileSync(join(PAIDAN_DATA, "app.json"), "MIIEow");
  expect(() => read({})).toThrow(/app\.json \(it is not as/);
  expect(read(other).appId).toBe(8);
});

test("app.yml asks for the events that are read, and no others", () => {
  const source = readFileSync(join(root, "src/github/webhooks/read-webhook.ts"), "utf8");
  const read = new Set([...source.matchAll(/\bname [!=]== "(\w+)"/g)].map(([, name]) => name));
  expect(new Set(readManifest().default_events)).toEqual(read);
});
