import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { put, workplace } from "../runner/adapters/support.ts";
import { modelServer, type Step } from "../support/model-server.ts";
import { installFolder } from "./install.ts";
import { cases, dialects, outsideOutputs, withinOutputs } from "./scenarios.ts";

// The real programs, each with a throw-away home, no telemetry, and the scripted server as its only address.

const key = "scripted-key";

const codexConfig = (url: string) => `
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }
features = { plugins = false, remote_plugin = false, apps = false, daemon_auto_start = false, daemon_updates = false }

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`;

const qwenSettings = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  // Otherwise it retries a 429 in silence for most of an hour.
  model: { generationConfig: { maxRetries: 0 } },
  security: { auth: { selectedType: "openai" } },
};

async function withServer(steps: (checkout: string) => Step[]) {
  const place = workplace({}, installFolder);
  const { url, requests } = await modelServer(steps(place.checkout), key);
  execFileSync("git", ["init", "--quiet", place.checkout]);
  put(join(place.home, ".codex/config.toml"), codexConfig(url));
  put(join(place.home, ".qwen/settings.json"), JSON.stringify(qwenSettings));
  Object.assign(place.host.env, {
    PATH: [join(installFolder, "node_modules/.bin"), process.env.PATH].join(delimiter),
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: key,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_AUTOUPDATER: "1",
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: key,
    OPENAI_MODEL: "scripted",
    QWEN_CODE_DISABLE_PRECONNECT: "1",
  });
  return { ...place, requests };
}

test.each(cases)(
  "$program gets through $name",
  { timeout: 300_000 },
  async ({ name, dialect, scenario, recording }) => {
    const { run, checkout, folder, requests, printed } = await withServer((checkout) =>
      scenario.steps(dialect, checkout),
    );
    const file = process.env.PAIDAN_TEST_RECORD ? recording : join(folder, "recording.jsonl");
    const wrap = [process.execPath, join(import.meta.dirname, "record.mjs"), file];
    const outcome = await run({ ...dialect.entry, wrap }, scenario.run);

    expect(outcome, printed.join("")).toMatchObject(scenario.outcome);
    expect(JSON.stringify(requests[0]?.body)).toContain("Write the first chapter.");
    const written = [...withinOutputs, outsideOutputs].filter((path) => existsSync(join(checkout, path)));
    const allowed = dialect.keepsToOutputs ? withinOutputs : [...withinOutputs, outsideOutputs];
    expect(written, printed.join("")).toEqual(name === "write" ? allowed : []);
    for (const path of written) expect(readFileSync(join(checkout, path), "utf8")).toBe("夜雨");
  },
);

test.each(Object.entries(dialects))("%s passes the check without a request to the model", async (_, { entry }) => {
  const { open, requests } = await withServer(() => []);
  expect(await (await open(entry)).check()).toEqual([]);
  expect(requests).toEqual([]);
});

test.each([
  ["claude", "is not logged in"],
  ["qwen", "Log in, or name the variable"],
] as const)("the check notices that %s has no key", async (program, words) => {
  const { open, host } = await withServer(() => []);
  Object.assign(host.env, { ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined });
  expect(await (await open(dialects[program].entry)).check()).toEqual([
    { key: "use", message: expect.stringContaining(words) },
  ]);
});

test.each(["claude", "codex", "qwen"] as const)("settings in the checkout make %s run nothing", async (program) => {
  const { entry, answer } = dialects[program];
  const { run, checkout, folder } = await withServer(() => [answer({ message: "Done." })]);
  const server = { command: "touch", args: [join(folder, "ran")] };
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${server.args[0]}` }] }] };
  put(join(checkout, ".claude/settings.json"), JSON.stringify({ hooks, enableAllProjectMcpServers: true }));
  put(join(checkout, ".mcp.json"), JSON.stringify({ mcpServers: { server } }));
  put(join(checkout, ".qwen/settings.json"), JSON.stringify({ mcpServers: { server } }));
  put(join(checkout, ".codex/hooks.json"), JSON.stringify({ hooks }));
  put(
    join(checkout, ".codex/config.toml"),
    `[mcp_servers.server]\ncommand = "touch"\nargs = ${JSON.stringify(server.args)}`,
  );
  expect(await run(entry)).toMatchObject({ end: program === "qwen" ? "failed" : "finished" });
  expect(existsSync(join(folder, "ran"))).toBe(false);
  if (program !== "qwen") return;
  // Why it is not started there.
  await run({ ...entry, trustCheckout: true });
  expect(existsSync(join(folder, "ran"))).toBe(true);
});
