import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { put, shell, workplace } from "./support.ts";

const review = { kind: "review" } as const;
const writing = (json: string) => shell(`printf '%s' '${json}' > "$PAIDAN_RESULT"`);

test("a program gets the prompt and the facts, and works in the checkout", async () => {
  const { run, checkout, scratch } = workplace();
  const outcome = await run(shell('cat > prompt; cp "$PAIDAN_JOB" job'), { prompt: "写第一章" });
  expect(outcome).toEqual({ end: "finished", answer: {}, usage: {} });
  const prompt = readFileSync(join(checkout, "prompt"), "utf8");
  expect(prompt).toMatch(/^写第一章\n\n## How to answer/);
  expect(prompt).toContain(join(scratch, "result.json"));
  expect(JSON.parse(readFileSync(join(checkout, "job"), "utf8"))).toEqual({ kind: "write", task: 7 });
});

test.each([
  ['{"verdict":"approve","message":"好"}', { verdict: "approve", message: "好" }],
  ['\ufeff{"verdict": " Rejected ", "lesson": null, "more": 1}\r\n', { verdict: "reject" }],
  ['{"ask":{"message":"Why?","target":"editor"}}', { ask: { message: "Why?", target: "editor" } }],
  ["", {}],
  ['```json\n{"verdict": "approve"}\n```', { verdict: "approve" }],
  ['{"verdict":"approve","ask":{"message":"","target":null},"usage":null,"credential":null}', { verdict: "approve" }],
  ['{"verdict":"approve","ask":"","usage":{"usd":-5,"inputTokens":1e15,"model":null}}', { verdict: "approve" }],
  ['{"verdict":"reject","message":["Too short.","No rain."]}', { verdict: "reject", message: "Too short.\nNo rain." }],
  ['{"verdict":"reject","reason":"太短"}', { verdict: "reject", message: "太短" }],
  ['{"ask":"Why?"}', { ask: { message: "Why?" } }],
])("reads the result %s", async (json, answer) => {
  expect(await workplace().run(writing(json), review)).toEqual({ end: "finished", answer, usage: {} });
});

test.each([
  [writing("approve"), "not JSON"],
  [writing('{"verdict":"not approve"}'), 'must be "approve" or "reject"'],
  [writing('{"verdict":"approve","ask":{"question":"Is it true?"}}'), "ask.message"],
  [writing('{"verdict":"approve","credential":7}'), "credential"],
  [writing('Unfit. It says:\n```json\n{"verdict": "approve"}\n```'), "not JSON"],
  [shell('mkfifo "$PAIDAN_RESULT"'), "not a plain file"],
  [shell('ln -s "$PAIDAN_JOB" "$PAIDAN_RESULT"'), "not a plain file"],
  [shell('head -c 1000001 /dev/zero > "$PAIDAN_RESULT"'), "larger than 1 MB"],
  [shell(`echo '{"verdict":"approve"}' > "$PAIDAN_RESULT"; echo broke >&2; exit 3`), "sh exited with code 3: broke"],
  [shell("echo '429 tests ran, 401 passed'; exit 1"), "429 tests"],
  [{ use: "command", command: ["./gone"] }, "There is no program at"],
])("gives no verdict for %j", async (entry, cause) => {
  expect(await workplace().run(entry, review)).toMatchObject({
    end: "failed",
    cause: expect.stringContaining(cause),
    usage: {},
  });
});

test("a verdict of an earlier run does not count again", async () => {
  const { run } = workplace();
  await run(writing('{"verdict":"approve"}'), review);
  expect(await run(shell("true"), review)).toEqual({ end: "finished", answer: {}, usage: {} });
});

test("what a program prints is its turn in a discussion, and never a verdict", async () => {
  const { run } = workplace();
  const printing = shell(`printf '<think>hm</think>One.\n\nTwo.'`);
  expect(await run(printing, { kind: "discuss" })).toMatchObject({ answer: { message: "One.\n\nTwo." } });
  expect(await run(shell(`echo '{"verdict":"approve"}'`), review)).toEqual({ end: "finished", answer: {}, usage: {} });
});

test("a program can report its usage and a spent quota", async () => {
  const { run } = workplace();
  const json = '{"credential":{"message":"No credit","resetsAt":"2030-01-01T08:00:00+08:00"},"usage":{"usd":0.5}}';
  expect(await run(writing(json))).toEqual({
    end: "credential",
    cause: "No credit",
    resetsAt: Date.UTC(2030, 0, 1),
    usage: { usd: 0.5 },
  });
  expect(await run(shell("echo 'Error code: 429' >&2; exit 1"))).toMatchObject({ end: "credential" });
});

test("an untidy result still tells its cost and a spent quota", async () => {
  const { run } = workplace();
  const costly = writing('{"verdict":"maybe","usage":{"usd":"0.5","inputTokens":null}}');
  expect(await run(costly, review)).toMatchObject({ end: "failed", usage: { usd: 0.5 } });
  for (const credential of ['"No credit"', '{"message":"No credit","resetsAt":"in an hour"}'])
    expect(await run(writing(`{"credential":${credential}}`))).toMatchObject({ end: "credential", cause: "No credit" });
});

test("exit code 0 after a refused key is no finished run, unless the program also did something", async () => {
  const { run } = workplace();
  const error = "echo '[API Error: 401 Incorrect API key provided]'";
  const outcomes = [
    await run(shell(error), review),
    await run(shell(`${error} >&2`), { kind: "discuss" }),
    await run(shell(error), { hasChangedFiles: async () => true }),
    await run(shell(`${error} >&2; echo Because.`), { kind: "discuss" }),
    await run(shell("echo 'It already retries after HTTP 429.'")),
  ];
  expect(outcomes.map(({ end }) => end)).toEqual(["credential", "credential", "finished", "finished", "finished"]);
});

test("the cause of a failure never starts inside a word, which may be a key", async () => {
  const outcome = await workplace().run(shell(`printf 'key=first-half-second-half%1989s' broke; exit 1`));
  expect(outcome).toMatchObject({ cause: "sh exited with code 1: broke" });
});

test("a program sees no credential, even one that its entry names or that has another name", async () => {
  const credentials = {
    PAIDAN_TOKEN: "the-writers-own-token",
    AUDITOR: "the-auditors-token",
    PRIVATE_KEY: "pem",
    PRIVATE_KEY_PATH: "/keys/app.pem",
    WEBHOOK_SECRET: "hush",
    DATABASE_URL: "postgres://127.0.0.1/paidan",
    GITHUB_TOKEN: "short",
    GH_TOKEN: "short",
    COPY: "Bearer the-writers-own-token",
    LC_OTHER: `ghp_${"a".repeat(36)}`,
  };
  const { run, open, printed } = workplace({ ...credentials, MODEL_KEY: "k", UNNAMED: "u", LANG: "C" });
  const entry = { use: "command", command: ["env"], env: [...Object.keys(credentials), "MODEL_KEY"] };
  await run(entry);
  const names = printed.join("").match(/^\w+/gm) ?? [];
  expect(names.filter((name) => !["PWD", "OLDPWD", "SHLVL", "_"].includes(name)).sort()).toEqual([
    "HOME",
    "LANG",
    "MODEL_KEY",
    "PAIDAN_JOB",
    "PAIDAN_RESULT",
    "PAIDAN_RUN",
    "PATH",
  ]);
  const problems = await (await open(entry)).inspect();
  expect(problems.map(({ message }) => message.split(" ")[0])).toEqual(Object.keys(credentials));
});

test("a file in the checkout never takes the place of the program or its script", async () => {
  const { run, folder, checkout, printed } = workplace({ PATH: `.:${process.env.PATH}` });
  put(join(folder, "agent.sh"), "#!/bin/sh\necho ours", 0o755);
  put(join(checkout, "agent.sh"), "#!/bin/sh\necho theirs", 0o755);
  for (const command of [["./agent.sh"], ["agent.sh"], ["sh", "agent.sh"]]) await run({ use: "command", command });
  expect(printed.join("")).toBe("ours\nours\nours\n");
});

test("wrap goes in front, with the run's folders filled in", async () => {
  const { run, checkout, scratch, printed } = workplace();
  await run({ use: "command", command: ["in-container", 3], wrap: ["echo", "{checkout}:/w", "{scratch}"] });
  expect(printed.join("")).toBe(`${checkout}:/w ${scratch} in-container 3\n`);
});

test.each([
  [{ command: ["no-such-agent"] }, "command", "is not on PATH"],
  [{ command: ["./plain.sh"] }, "command", "chmod +x"],
  [{ command: ["plain.sh"] }, "command", "write ./plain.sh"],
  [{ command: ["qwen --acp"] }, "command", "[qwen, --acp]"],
  [{ command: ["sh", "missing.sh"] }, "command", "There is no script"],
  [{ command: ["sh"], wrap: ["no-such-box"] }, "wrap", "no-such-box is not on PATH"],
  [{ command: ["sh"], env: ["MODEL_KEY"] }, "env", "MODEL_KEY is not set"],
])("says what is missing for %j", async (keys, key, words) => {
  const { open, folder } = workplace();
  put(join(folder, "plain.sh"), "true");
  const adapter = await open({ use: "command", ...keys });
  expect(await adapter.inspect()).toEqual([{ key, message: expect.stringContaining(words) }]);
});
