import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { put, shell, workplace } from "./support.ts";

const replay = join(import.meta.dirname, "../../agents/replay.mjs");
const sessionId = "s";
const rpc = (rest: object) => ({ jsonrpc: "2.0", ...rest });
const update = (update: object) => ({ out: rpc({ method: "session/update", params: { sessionId, update } }) });
const say = (text: string) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const stopWith = (stopReason: string, id = 2) => ({ out: rpc({ id, result: { stopReason } }) });
const approval = say('{"verdict": "approve"}');

function opening(session: object = {}) {
  const clientCapabilities = { fs: { readTextFile: true, writeTextFile: true } };
  return [
    { out: "Welcome! This banner is no message." },
    { in: rpc({ id: 0, method: "initialize", params: { protocolVersion: 1, clientCapabilities } }) },
    { out: rpc({ id: 0, result: { protocolVersion: 1 } }) },
    { in: rpc({ id: 1, method: "session/new", params: { cwd: "{folder}/checkout", mcpServers: [] } }) },
    { out: rpc({ id: 1, result: { sessionId, ...session } }) },
  ];
}
const prompted = (id = 2) => ({ in: rpc({ id, method: "session/prompt", params: { sessionId } }) });

function request(method: string, params: object, reply: object) {
  return [{ out: rpc({ id: 9, method, params: { sessionId, ...params } }) }, { in: rpc({ id: 9, ...reply }) }];
}

function asks(toolCall: object, optionId: string) {
  const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
  const result = { outcome: { outcome: "selected", optionId } };
  return request("session/request_permission", { toolCall: { toolCallId: "c", ...toolCall }, options }, { result });
}
const at = (...paths: string[]) => ({ locations: paths.map((path) => ({ path: `{folder}/checkout/${path}` })) });

/** A program that plays these lines, and fails at the first reply that differs. */
function playing(lines: object[], keys: object = {}) {
  const place = workplace();
  const file = put(join(place.folder, "lines.jsonl"), lines.map((line) => JSON.stringify(line)).join("\n"));
  return { ...place, entry: { use: "acp", command: [process.execPath, replay, file], ...keys } };
}

test("each request for permission is answered from the outputs", async () => {
  const { run, entry, printed } = playing([
    ...opening(),
    prompted(),
    ...asks({ kind: "edit", ...at("chapters/1.md") }, "allow_once"),
    ...asks({ kind: "edit", ...at("chapters/../README.md") }, "reject_once"),
    ...asks({ kind: "move", ...at("chapters/1.md", "1.md") }, "reject_once"),
    ...asks({ kind: "edit" }, "reject_once"),
    ...asks({ kind: "read", ...at("README.md") }, "allow_once"),
    ...asks({ kind: "read", ...at("../team.yml") }, "reject_once"),
    ...asks({ kind: "execute" }, "reject_once"),
    ...asks({ kind: "fetch" }, "reject_once"),
    ...asks({}, "reject_once"),
    update({ sessionUpdate: "tool_call", toolCallId: "c", title: "Delete", kind: "delete", ...at("chapters/2.md") }),
    ...asks({}, "allow_once"),
    update({ sessionUpdate: "usage_update", used: 1, size: 2, cost: { amount: 0.25, currency: "USD" } }),
    stopWith("end_turn"),
  ]);
  expect(await run(entry), printed.join("")).toEqual({ end: "finished", answer: {}, usage: { usd: 0.25 } });
});

test("a reviewer may read, and run commands if its entry says so, but never write", async () => {
  const path = "{folder}/checkout/chapters/1.md";
  const { run, entry, checkout, printed } = playing(
    [
      ...opening({ modes: { currentModeId: "yolo", availableModes: [{ id: "default", name: "Default" }] } }),
      { in: rpc({ id: 2, method: "session/set_mode", params: { sessionId, modeId: "default" } }) },
      { out: rpc({ id: 2, result: {} }) },
      prompted(3),
      ...request("fs/read_text_file", { path, line: 2, limit: 1 }, { result: { content: "二\n" } }),
      ...asks({ kind: "execute" }, "allow_once"),
      ...asks({ kind: "edit", ...at("chapters/1.md") }, "reject_once"),
      ...request(
        "fs/write_text_file",
        { path, content: "" },
        { error: { code: -32602, message: "This job changes no files." } },
      ),
      approval,
      stopWith("end_turn", 3),
    ],
    { allowCommands: true },
  );
  const file = put(join(checkout, "chapters/1.md"), "一\n二\n三\n");
  expect(await run(entry, { kind: "review" }), printed.join("")).toMatchObject({ answer: { verdict: "approve" } });
  expect(readFileSync(file, "utf8")).toBe("一\n二\n三\n");
});

test.each([
  ["it runs out of tokens", [approval, stopWith("max_tokens")], "failed"],
  ["it exits before its turn is over", [approval], "failed"],
  [
    "it goes on working",
    [approval, update({ sessionUpdate: "tool_call", toolCallId: "c", title: "Read" }), stopWith("end_turn")],
    "finished",
  ],
  [
    "it is not logged in",
    [approval, { out: rpc({ id: 2, error: { code: -32000, message: "Log in" } }) }],
    "credential",
  ],
])("what a program said is no verdict if %s", async (_, lines, end) => {
  const { run, entry } = playing([...opening(), prompted(), ...lines]);
  const outcome = await run(entry, { kind: "review" });
  expect(outcome.end).toBe(end);
  expect(JSON.stringify(outcome)).not.toContain('"verdict":"approve"');
});

test("a program that stays silent can be stopped", async () => {
  const { run, stop } = workplace();
  expect(await run({ ...shell("echo started; sleep 300"), use: "acp" }, { onOutput: stop })).toMatchObject({
    end: "stopped",
  });
});

test("the check says so if a program does not speak the protocol", async () => {
  const adapter = await workplace().open({ ...shell("echo 'Unknown flag' >&2; exit 2"), use: "acp" });
  expect(await adapter.check()).toEqual([
    { key: "use", message: "The Agent Client Protocol broke off. sh exited with code 2: Unknown flag" },
  ]);
});

test.each([
  [["qwen", "--acp"], ".qwen/settings.json"],
  [["npx", "--yes", "@google/gemini-cli@latest", "--acp"], ".env"],
])("%j starts beside %s only if its entry trusts the checkout", async (command, file) => {
  const { run, checkout, printed } = workplace();
  put(join(checkout, file), "");
  const entry = { use: "acp", command, wrap: ["echo"] };
  expect(await run(entry)).toMatchObject({ end: "failed", cause: expect.stringContaining(`holds ${file}`) });
  expect(printed).toEqual([]);
  await run({ ...entry, trustCheckout: true });
  expect(printed.join("")).toBe(`${command.join(" ")}\n`);
});

test("a program that sends requests without end is ended", async () => {
  const flood = JSON.stringify(rpc({ id: 5, method: "fs/read_text_file", params: { sessionId, path: "a" } }));
  expect(await workplace().run({ ...shell(`yes '${flood}'`), use: "acp" })).toMatchObject({
    end: "failed",
    cause: expect.stringContaining("more than 64 requests"),
  });
});

test("messages that the runner does not know are passed over in silence", async () => {
  const complaints = vi.spyOn(console, "error");
  onTestFinished(() => complaints.mockRestore());
  const odd = [
    update({ sessionUpdate: "newer_kind" }),
    update({ sessionUpdate: "tool_call" }),
    stopWith("refusal", 77),
  ];
  const { run, entry } = playing([...opening(), prompted(), ...odd, approval, stopWith("end_turn")]);
  expect(await run(entry, { kind: "review" })).toMatchObject({ answer: { verdict: "approve" } });
  expect(complaints).not.toHaveBeenCalled();
});
