import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { freshSandbox, paidan, root, scratch } from "../cli/run.ts";
import { requireProgram } from "../support/programs.ts";
import { eventually, signIn } from "./agent.ts";

const program = join(root, "dist/cli/paidan.js");

/** `paidan sandbox` in a folder that is also its temporary one, so that whatever it leaves shows there. */
function startCommand(flags: string[], env = {}) {
  const folder = scratch();
  const options = { cwd: folder, env: { PATH: process.env.PATH, TMPDIR: folder, ...env } };
  const child = spawn(process.execPath, [program, "sandbox", "--port", "0", ...flags], options);
  const closed = once(child, "close");
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const prints = (pattern: RegExp) => eventually(async () => (pattern.test(output) ? output : expect.fail(output)));
  const stop = async (signal: NodeJS.Signals) => {
    child.kill(signal);
    return { exit: await closed, left: readdirSync(folder) };
  };
  return { prints, stop };
}

test("the printed commands work as they stand, and Ctrl-C leaves nothing behind", async () => {
  requireProgram("curl");
  // The user's own database and proxy are not used: this server could stand in for neither.
  const { host } = new URL((await freshSandbox()).url);
  const theirs = { DATABASE_URL: `postgres://${host}/mine`, HTTP_PROXY: `http://${host}` };
  const { prints, stop } = startCommand(["--env", "it's here.sh"], theirs);
  const commands = /^ {2}\. .*(?=\nComments)/ms.exec(await prints(/Ctrl-C/))?.[0];
  const script = `set -e\npaidan() { "${process.execPath}" "${program}" "$@"; }\n${commands}\npaidan status 1`;
  const options = { cwd: scratch(), env: { PATH: process.env.PATH } };
  const { stdout } = await promisify(execFile)("sh", ["-c", script], options);
  expect(stdout).toMatch(/A-draft: owner writer, signed by checker \(token\) at \w+, locked/);
  await prints(/\[check on #2: in_progress\]/);
  expect(await stop("SIGINT")).toEqual({ exit: [0, null], left: [] });
});

test("a user's roster gets its accounts, repositories and tokens, here with lag and polling", async () => {
  requireProgram("curl");
  const roster = join(scratch(), "paidan.yml");
  const agents = `
  铸渊: { role: controller, github: "@Lead" }
  one: { role: worker, github: pool }
  two: { role: worker, github: pool }
  headless: { role: deputy }
  "checker-*": { role: verifier, github: "checker[bot]" }`;
  writeFileSync(roster, `repositories: [acme/novel]\nagents:${agents}\n`);
  const { prints, stop } = startCommand(["--roster", roster, "--json", "--lag", "--poll"]);
  const access = JSON.parse(await prints(/\n/));
  expect(access.agents.map((agent) => [agent.id, agent.login, !!agent.githubToken, !!agent.paidanToken])).toEqual([
    ["铸渊", "Lead", true, true],
    ["one", "pool", true, false],
    ["two", "pool", true, false],
    ["headless", null, false, true],
    ["checker-*", "checker[bot]", true, false],
  ]);
  expect((await fetch(access.boardUrl, { redirect: "manual" })).status).toBeLessThan(400);

  const lead = await signIn(access.githubApiUrl, access.hub, access.agents[0].githubToken);
  expect((await lead.call("GET labels")).map(({ name }) => name)).toEqual(expect.arrayContaining(["task", "@lock"]));
  const body = "派单: one\n任务: 写\n输入: 无\n输出: acme/novel:a.md\n期望: 无\n签字人: headless\n锁: @lock=true";
  await lead.call("POST issues", { title: "一", body });
  const worker = await signIn(access.githubApiUrl, access.hub, access.agents[1].githubToken);
  await worker.hears(/acme\/novel/);
  const author = await signIn(access.githubApiUrl, "acme/novel", access.agents[1].githubToken);
  await expect(author.pushes("main", { "a.md": "一" })).rejects.toThrow('Required status check "paidan"');
  expect(await stop("SIGTERM")).toEqual({ exit: [0, null], left: [] });
});

test("a mistake is named, and nothing is left or overwritten", async () => {
  const [folder, temporary] = [scratch(), scratch()];
  const text = "agents:\n  lead: { role: boss }\n";
  writeFileSync(join(folder, "mine"), text);
  const { port } = new URL((await freshSandbox()).url);
  const mistakes = [
    [["--roster", "mine"], "mine:2: "],
    [["--roster", "absent"], "Can't read the roster"],
    [["--port", port], `Can't listen on port ${port}`],
    [["--port", "http"], "Expected a port"],
    [["--port", "0", "--env", "mine"], "Give --env a new file's name"],
  ] as const;
  for (const [flags, message] of mistakes) {
    const result = await paidan(["sandbox", ...flags], { TMPDIR: temporary }, folder);
    expect(result).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(message) });
  }
  expect([readFileSync(join(folder, "mine"), "utf8"), readdirSync(temporary)]).toEqual([text, []]);
});
