import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { operations } from "../../src/api/operations.ts";
import { equip, teamWithTokens } from "../server/api/support.ts";
import { requireProgram } from "../support/programs.ts";
import { dispatchText, roster, startTeam } from "../support/team.ts";
import { scratchFolder } from "./support.ts";

const programs = { paidan: resolve("dist/cli/paidan.js"), bifrost: resolve("dist/cli/bifrost.js") };
const run = promisify(execFile);

/** Runs a script as a reader would, with the built programs standing for `paidan` and `bifrost`. */
async function shell(script: string, env) {
  const names = Object.entries(programs).map(([name, path]) => `${name}() { "${process.execPath}" "${path}" "$@"; }`);
  return (await run("sh", ["-ec", [...names, script].join("\n")], { env: { PATH: process.env.PATH, ...env } })).stdout;
}

function blocksOf(path: string, language = "sh") {
  const fences = readFileSync(path, "utf8").matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"));
  return [...fences].map(([, text]) => text.replace(/\b12\b/g, "1").replaceAll("--timeout 5", "--timeout 0.5"));
}

async function mcpClient(agent) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [programs.paidan, "mcp"], env: agent.env() }),
  );
  onTestFinished(() => client.close());
  return { client, call: (name, input = {}) => client.callTool({ name, arguments: input }) };
}

test("the official MCP client finds a tool for every operation, and works and discusses through them", async () => {
  const { team, lead, writer } = await teamWithTokens();
  await team.lead.openIssue(team.hub, { title: "第一章" });
  const [boss, worker] = [await mcpClient(lead), await mcpClient(writer)];
  const offered = [...Object.keys(operations).filter((name) => !operations[name].forRunners), "whoami"];
  expect((await boss.client.listTools()).tools.map(({ name }) => name).sort()).toEqual(offered.sort());
  expect((await worker.call("whoami")).structuredContent).toMatchObject({ agent: "writer", hub: "acme/collab" });

  const waiting = worker.call("inbox", { wait: 30 });
  await boss.call("dispatch", {
    issue: 1,
    agent: "writer",
    task: "写",
    outputs: ["a.md"],
    signer: "deputy",
    stage: "A",
  });
  expect((await waiting).structuredContent.items).toMatchObject([{ task: 1, action: "ack" }]);
  expect(await boss.call("ack", { issue: 1 })).toMatchObject({
    isError: true,
    structuredContent: { error: { code: "not-allowed" } },
  });
  expect((await worker.call("ack", { issue: 1 })).structuredContent.task.next.action).toBe("work");
  expect((await worker.call("sign", { issue: 1, as: "deputy" })).isError).toBe(true);

  const session = "bifrost架构";
  for (const _ of [1, 2]) await worker.call("bifrost", { session, message: "q", key: "once" });
  await boss.call("bifrost", { session, message: "a" });
  expect((await worker.call("session", { session, after: 1 })).structuredContent.turns).toMatchObject([
    { message: "a" },
  ]);
  const ended = await worker.call("conclude", { session, agreements: "x", disagreements: "y", judgement: "z" });
  expect(ended.structuredContent.session.status).toBe("closed");
});

test("every command in SKILL.md works", async () => {
  const { team, lead, writer, checker, deputy } = await teamWithTokens();
  const [find, ack, status, handIn, fail, lesson, reject, withdraw, sign, ...rest] = blocksOf("SKILL.md");
  const [_withFlow, _plan, dispatch, _signD, ask, answer, conclude, ...more] = rest;
  expect(more).toEqual([]);
  await team.lead.openIssue(team.hub, { title: "第一章" });
  await shell(dispatch.replace("checker", "checker-1"), lead.env());
  expect(await shell(find, writer.env())).toContain("next: paidan ack 1");
  await team.writer.push(team.hub, "one", { "chapters/01.md": "雨".repeat(900) });
  const pull = await team.writer.openPull(team.hub, { head: "one", body: "Task: acme/collab#1" });
  await shell([ack, status, handIn, fail, lesson].join("\n"), writer.env());
  expect((await checker.paidan("reject", 1, "--json")).json.error.objected).toBe(true);
  expect(await shell(withdraw, checker.env())).toContain("checker-1 to sign");
  await shell(reject, checker.env());
  await team.pass(1000);
  await shell(ack, writer.env());
  expect(await shell(sign.replace("3f2c1ab", pull.headSha.slice(0, 7)), checker.env())).toContain(
    "#1 in_progress B-refine",
  );
  await shell(ask, writer.env());
  await shell(answer, deputy.env());
  expect(await shell(conclude, writer.env())).toContain("closed");
});

test("SKILL.md's commands for a controller with flows work", async () => {
  const flows = "flows: { short: { A: { owner: writer, signer: checker-1 } } }\ndefaultFlow: short\n";
  const team = await startTeam({ config: roster + flows });
  const env = (await equip(team, "lead")).env();
  const [withFlow, plan, , signD] = blocksOf("SKILL.md").slice(9);
  const issue = await team.lead.openIssue(team.hub, { title: "第一章" });
  await shell(withFlow, env);
  await team.pass(1000);
  await team.writer.comment(issue, "/ack");
  await team.writer.push(team.hub, "one", { "chapters/01.md": "雨" });
  const pull = await team.writer.openPull(team.hub, { head: "one", body: "Task: #1" });
  await team.checker.comment(issue, "/sign\n/lock");
  expect(await shell(signD.replace("3f2c1ab", pull.headSha.slice(0, 7)), env)).toContain("gate: success");
  await team.lead.merge(pull);
  const file = join(await scratchFolder(), "plan.md");
  writeFileSync(file, blocksOf("SKILL.md", "markdown")[0]);
  expect(await shell(plan.replaceAll("plan.md", file), env)).toMatch(/dry run.*Accepted\. The harbour: 2 tasks/s);
});

test("every command in the manual's pages on the API and on Bifrost works, while the server runs", async () => {
  requireProgram("curl");
  const team = await startTeam({ config: `${roster}bifrost: { targets: { ls1: deputy } }\n` });
  await team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText() });
  const [tokens, curl, ...more] = blocksOf("docs/reference/api.md");
  const [discuss, ...rest] = blocksOf("docs/reference/bifrost.md");
  expect([...more, ...rest]).toEqual([]);
  expect(await shell(tokens, team.database.env)).toMatch(
    /^sk-paidan-\S+\n(\w{12}) {2}acme\/collab {2}writer .* live\nRevoked \1\.\n$/,
  );
  const env = (await equip(team, "writer")).env();
  const [program] = blocksOf("docs/reference/api.md", "ts");
  await run(process.execPath, ["--input-type=module", "-e", program.replace("http://127.0.0.1:8765", env.PAIDAN_URL)], {
    env,
  });
  expect((await team.task({ number: 1 })).stages["A-draft"].attempt.acknowledgedAt).toBeDefined();
  expect(await shell(curl, env)).toContain('"status":"accepted"');
  expect(await shell(discuss, env)).toMatch(/One skill file.*closed/s);
  await expect(shell("paidan ack twelve", env)).rejects.toMatchObject({ code: 2 });
  await expect(shell("paidan token create nobody", team.database.env)).rejects.toMatchObject({
    code: 1,
    stdout: "",
  });
});

/** The bytes of code that a built program loads. */
async function codeLoadedBy(...words: string[]): Promise<number> {
  const hooks = join(await scratchFolder(), "hooks.mjs");
  writeFileSync(
    hooks,
    'import { writeSync } from "node:fs"; export function load(url, context, next) { writeSync(2, url + "\\n"); return next(url, context); }',
  );
  const register = `data:text/javascript,import { register } from "node:module"; register("file://${hooks}");`;
  const { stderr } = await run(process.execPath, ["--import", register, ...words], { env: {} });
  return stderr.match(/^file:.*/gm).reduce((sum, url) => sum + readFileSync(new URL(url)).length, 0);
}

test("bifrost, which agents start for every message, loads under 200 KB of code", async () => {
  const words = ["--session-id", "bifrostX", "--message", "hi", "--dry-run"];
  expect(await codeLoadedBy(programs.bifrost, ...words)).toBeLessThan(200_000);
});

test("paidan parse shares the server's parser, but loads none of the rest", async () => {
  const comment = join(await scratchFolder(), "comment.md");
  writeFileSync(comment, "/ack");
  expect(await codeLoadedBy(programs.paidan, "parse", comment)).toBeLessThan(700_000);
});
