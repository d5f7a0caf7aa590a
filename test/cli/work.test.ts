import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createToken } from "../../src/cli/tokens.ts";
import { startRig } from "../runner/rig.ts";
import { modelServer } from "../support/model-server.ts";
import { paidan, scratch } from "./run.ts";

async function withServer() {
  const rig = await startRig();
  const token = (agent: string, work = true) => createToken(rig.store, agent, undefined, { work });
  const base = { PAIDAN_URL: rig.service.url, PAIDAN_DATA: scratch() };
  const run = (args: string[], env = {}) => paidan(args, { ...base, ...env }, rig.folder);
  return { rig, token, run };
}

test("one agent's program does what waits with --once, and its transcript can be read", async () => {
  const { rig, token, run } = await withServer();
  await rig.dispatch({ output: "a.md" });
  rig.teamFile({ writer: `echo "$1 $COLOUR $UNNAMED" > a.md; printf 'Thinking\\033[2J hard\\n'` });
  const env = { PAIDAN_TOKEN: await token("writer"), COLOUR: "red", UNNAMED: "hidden" };
  const { code, stdout } = await run(["work", "--once", "--env", "COLOUR", "--", "./writer.sh", "--flag"], env);
  expect([code, rig.hub.read("a.md", "paidan/task-1")]).toEqual([0, "--flag red \n"]);
  expect(stdout).toMatch(/writer {2}#1 A-draft delivered a.md.*handed in\n$/s);
  expect((await run(["work", "log", "#1"])).stdout).toMatch(/You are writer.*Thinking hard.*writer.sh finished/s);
  expect(await run(["work", "log", "7"])).toMatchObject({ code: 1, stderr: expect.stringContaining("no run for 7") });
});

test("each fault of a team file is refused at the start with its line, and --check lists them all", async () => {
  const { rig, token, run } = await withServer();
  const entries = [
    "writer: { use: command, command: [sh] }",
    "editor: { use: command, command: [no-such-program] }",
    "checker: { use: model, baseUrl: 'http://127.0.0.1:9/v1', model: m, apiKeyEnv: UNSET_KEY }",
    "nobody: { use: command, command: [sh], tokenEnv: PAIDAN_TOKEN_WRITER }",
    "auditor: { use: command, command: [sh] }",
  ];
  writeFileSync(join(rig.folder, "team.yml"), `agents:\n${entries.map((entry) => `  ${entry}\n`).join("")}`);
  const env = { PAIDAN_TOKEN_AUDITOR: await token("auditor", false) };
  for (const agent of ["writer", "editor", "checker"]) env[`PAIDAN_TOKEN_${agent.toUpperCase()}`] = await token(agent);
  const faults =
    /team.yml:3: editor: no-such-program.*team.yml:4: checker: UNSET_KEY.*team.yml:5: nobody: .*belongs to writer.*team.yml:6: auditor: .*without --work/s;
  expect(await run(["work", "--team", "team.yml"], env)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(faults),
  });
  const { code, stdout } = await run(["work", "--check"], env);
  expect([code, stdout]).toEqual([1, expect.stringMatching(faults)]);
  expect(stdout).toContain("ok       team.yml:2: writer: sh is ready for acme/hub");
});

test("--check ends the pause of an agent whose program answers again", async () => {
  const { rig, token, run } = await withServer();
  await rig.dispatch();
  await (
    await rig.work({ writer: `[ $run -gt 2 ] || answer '{"credential": {"message": "No quota."}}'` }, { once: true })
  ).done;
  const env = { PAIDAN_TOKEN_WRITER: await token("writer") };
  expect((await run(["work", "--check"], env)).stdout).toMatch(/paused until .*No quota/);
  expect((await run(["work", "--check"], env)).stdout).toContain("no longer paused");
  expect((await (await rig.client("writer")).inbox()).pausedUntil).toBeUndefined();
});

test("serve --work starts no unwrapped program unless it is trusted, and refuses an agent off the roster", async () => {
  const { rig, run } = await withServer();
  rig.teamFile({ stranger: "true" });
  const serve = (...flags: string[]) =>
    run(["serve", "--work", "team.yml", ...flags], { ...rig.sandbox.env, PORT: "0" });
  expect(await serve()).toMatchObject({ code: 1, stderr: expect.stringMatching(/team.yml:2: .*--trust-programs/) });
  const trusted = await serve("--trust-programs");
  expect(trusted).toMatchObject({ code: 1, stderr: expect.stringMatching(/team.yml:2: .*not on the roster/) });
});

test("every adapter answers from the built package", async () => {
  const { rig, token, run } = await withServer();
  const model = await modelServer([{ text: "From model." }]);
  const printing = (...events: object[]) => [
    "sh",
    "-c",
    events.map((each) => `echo '${JSON.stringify(each)}'`).join(";"),
  ];
  const reply = (id: number, result: object) => `read -r _; echo '${JSON.stringify({ jsonrpc: "2.0", id, result })}'`;
  const acp = [
    `echo '{"message": "From acp."}' > "$PAIDAN_RESULT"`,
    ...[{ protocolVersion: 1 }, { sessionId: "s" }, { stopReason: "end_turn" }].map((result, id) => reply(id, result)),
    "read -r _",
  ];
  const codexMessage = { type: "item.completed", item: { type: "agent_message", text: "From codex." } };
  const team = {
    writer: { use: "command", command: ["echo", "From command."] },
    spare: { use: "claude", command: printing({ type: "result", is_error: false, result: "From claude." }) },
    editor: { use: "codex", command: printing(codexMessage, { type: "turn.completed" }) },
    checker: { use: "acp", command: ["sh", "-c", acp.join(";")] },
    auditor: { use: "model", baseUrl: `${model.url}/v1`, model: "scripted" },
  };
  rig.teamFile(team, { turns: 20 });
  const env = {};
  for (const agent of Object.keys(team)) env[`PAIDAN_TOKEN_${agent.toUpperCase()}`] = await token(agent);
  await (await rig.client("lead")).say("bifrostAll", { message: "Who is there?", targets: Object.keys(team) });
  const { code, stdout } = await run(["work", "--once"], env);
  const answers = (await rig.events("SessionTurnTaken")).slice(1).map(({ turn }) => turn.message);
  expect([code, answers.sort()], stdout).toEqual([
    0,
    Object.values(team)
      .map(({ use }) => `From ${use}.`)
      .sort(),
  ]);
});
