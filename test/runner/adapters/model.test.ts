import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { modelServer, type Step } from "../../support/model-server.ts";
import { put, workplace } from "./support.ts";

const key = "the-models-key";
const call = (name: string, input: object | string) => ({ calls: [{ name, input }] });
const finish = call("finish", { message: "Done." });
const review = { kind: "review" } as const;

async function withModel(steps: Step[], keys: object = {}) {
  const place = workplace({ MODEL_KEY: `${key}\r\n`, WRONG_KEY: "another-key", PAIDAN_TOKEN: "a-token" });
  const { url, requests } = await modelServer(steps, key);
  const entry = { use: "model", baseUrl: `${url}/v1/`, model: "scripted", apiKeyEnv: "MODEL_KEY", ...keys };
  const toolResults = (): string[] =>
    requests.at(-1)?.body.messages.flatMap(({ role, content }) => (role === "tool" ? content : []));
  return { ...place, url, entry, requests, toolResults };
}

test("a model reads, writes, edits and deletes, and its tokens are priced", async () => {
  const { run, entry, checkout, toolResults, requests } = await withModel(
    [
      { reasoning: "Look first.", ...call("list_files", { path: "." }) },
      call("read_file", { path: "outline.md" }),
      call("write_file", { path: "chapters/一.md", content: "<think>Rain?</think>\n夜雨 came." }),
      call("edit_file", { path: "./chapters/一.md", old: "came", new: "cost $&" }),
      call("delete_file", { path: "chapters/old.md" }),
      finish,
    ],
    { price: { input: 1000, output: 10_000 } },
  );
  for (const path of ["outline.md", "chapters/old.md", ".git/config"]) put(join(checkout, path), "\ufeff大纲");
  expect(await run(entry)).toEqual({
    end: "finished",
    answer: { message: "Done." },
    usage: { model: "scripted", inputTokens: 600, outputTokens: 60, usd: 1.2 },
  });
  expect(toolResults()).toEqual(["chapters/\noutline.md", "大纲", "Written.", "Replaced.", "Deleted."]);
  expect(readdirSync(join(checkout, "chapters"))).toEqual(["一.md"]);
  expect(readFileSync(join(checkout, "chapters/一.md"), "utf8")).toBe("夜雨 cost $&.");
  expect(requests[1]?.body.messages[1].reasoning_content).toBe("Look first.");
});

test("an edit keeps a file's byte-order mark and line ends", async () => {
  const edit = call("edit_file", { path: "chapters/1.md", old: "a\nb", new: "x\ny" });
  const { run, entry, checkout } = await withModel([edit, finish]);
  const path = put(join(checkout, "chapters/1.md"), "\ufeffa\r\nb\r\nc\r\n");
  await run(entry);
  expect(readFileSync(path, "utf8")).toBe("\ufeffx\r\ny\r\nc\r\n");
});

test("no tool leaves the checkout or writes outside the outputs", async () => {
  const reads = ["../secret", "chapters/up/secret", "chapters/link", ".git/config", "chapters/../.GIT/config"];
  const writes = [...reads, "README.md", "chapters/readme", "chapters/dangling", "chapters/up/new", "chapters/.git/x"];
  const calls = [
    { name: "list_files", input: { path: "chapters/up" } },
    ...reads.map((path) => ({ name: "read_file", input: { path } })),
    ...writes.map((path) => ({ name: "write_file", input: { path, content: "changed" } })),
    ...writes.map((path) => ({ name: "delete_file", input: { path } })),
  ];
  const { run, entry, folder, checkout, toolResults } = await withModel([{ calls }, finish]);
  const kept = ["secret", "checkout/README.md", "checkout/.git/config", "checkout/chapters/1.md"];
  for (const path of kept) put(join(folder, path), "kept");
  const links = { up: "../..", link: "../../secret", readme: "../README.md", dangling: "../../new" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(checkout, "chapters", name));
  await run(entry);
  expect(toolResults()).toEqual(calls.map(() => expect.stringMatching(/^Error: /)));
  expect(toolResults().join()).not.toContain(folder);
  for (const path of kept) expect(readFileSync(join(folder, path), "utf8")).toBe("kept");
  expect(existsSync(join(folder, "new"))).toBe(false);
});

test("a reviewer can't write, and is told of its mistakes until it gives a verdict", async () => {
  const { run, entry, checkout, toolResults } = await withModel([
    call("write_file", { path: "chapters/1.md", content: "x" }),
    call("read_file", '{"path": '),
    call("finish", { verdict: "fine" }),
    { calls: [...call("read_file", { path: "gone" }).calls, ...call("finish", { verdict: "approve" }).calls] },
    call("finish", { verdict: "reject", message: "太短" }),
  ]);
  expect(await run(entry, review)).toMatchObject({ answer: { verdict: "reject", message: "太短" } });
  expect(toolResults()).toEqual(
    ["no tool write_file", "not valid JSON", "verdict must be", "no such file", "by itself"].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expect(readdirSync(checkout)).toEqual([]);
});

test("a long file comes in pages", async () => {
  const steps = [call("read_file", { path: "long" }), call("read_file", { path: "long", offset: 40_000 }), finish];
  const { run, entry, checkout, toolResults } = await withModel(steps);
  put(join(checkout, "long"), `${"x".repeat(40_000)}end`);
  await run(entry);
  expect(toolResults()).toEqual([expect.stringMatching(/x\n\[3 more characters.*40000/), "end"]);
});

test.each([
  [{ text: '{"verdict": "approve"}', finishReason: "length" }, {}, "cut off (length)", 1],
  [{ ...call("finish", { verdict: "approve" }), finishReason: null }, {}, "the stream ended", 1],
  [call("list_files", { path: "." }), {}, "not done after 3 turns", 3],
  [call("list_files", { path: "." }), { tokens: 200 }, "budget", 2],
  [{ status: 400, message: "No tools here" }, {}, "400 No tools here", 1],
])("gives up on %j", async (step, budget, cause, count) => {
  const { run, entry, requests } = await withModel([step], { maxTurns: 3 });
  expect(await run(entry, { ...review, budget })).toMatchObject({
    end: "failed",
    cause: expect.stringContaining(cause),
  });
  expect(requests).toHaveLength(count);
});

test.each([401, 402, 429])("a %i is reported at the first answer, with its reset", async (status) => {
  const headers = { "retry-after": "Tue, 01 Jan 2030 00:00:00 GMT" };
  const { run, entry, requests } = await withModel([{ status, message: "No.", headers }]);
  expect(await run(entry)).toMatchObject({ end: "credential", resetsAt: Date.UTC(2030, 0, 1) });
  expect(requests).toHaveLength(1);
});

test("a server's passing fault does not cost the run", async () => {
  const { run, entry } = await withModel([{ status: 503, message: "Busy" }, finish]);
  expect(await run(entry)).toMatchObject({ end: "finished" });
});

test("a server that never answers is left when the run is stopped", async () => {
  const { run, entry, requests, stop } = await withModel([{ hang: true }]);
  const outcome = run(entry);
  await vi.waitUntil(() => requests.length > 0, { timeout: 20_000 });
  stop();
  expect(await outcome).toMatchObject({ end: "stopped" });
});

test("the runner's own OpenAI settings never go to another server", async () => {
  for (const name of ["OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"])
    vi.stubEnv(name, "ours");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { url, requests } = await modelServer([finish]);
  expect(await workplace().run({ use: "model", baseUrl: `${url}/v1`, model: "m" })).toMatchObject({ end: "finished" });
  expect(JSON.stringify(requests[0]?.headers)).not.toContain("ours");
});

test("the check finds a wrong key, model or address, and spends no tokens", async () => {
  const { open, entry, url, requests } = await withModel([]);
  const check = async (keys: object) => (await open({ ...entry, ...keys })).check();
  const problem = (key: string, words: string) => [{ key, message: expect.stringContaining(words) }];
  expect(await check({})).toEqual([]);
  expect(await check({ baseUrl: `${url}/v1/chat/completions` })).toEqual([]);
  expect(await check({ apiKeyEnv: "UNSET" })).toEqual(problem("apiKeyEnv", "UNSET is not set"));
  expect(await check({ apiKeyEnv: "PAIDAN_TOKEN" })).toEqual(problem("apiKeyEnv", "no agent gets"));
  expect(await check({ apiKeyEnv: "WRONG_KEY" })).toEqual(problem("apiKeyEnv", "provided: [redacted]"));
  expect(await check({ model: "other" })).toEqual(problem("model", "It lists: scripted"));
  expect(await check({ baseUrl: url })).toEqual(problem("baseUrl", "/v1"));
  expect(requests).toEqual([]);
});
