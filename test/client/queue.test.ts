import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatToken, labelOf } from "../../src/api/basics.ts";
import { queuedNotice } from "../../src/client/bifrost/command.ts";
import { Queue } from "../../src/client/bifrost/queue.ts";
import { bifrost, filesIn, scratchFolder, scriptedServer } from "./support.ts";

const tokenOf = (agent, workspace = 1) => formatToken({ workspace, agent }, "ab".repeat(20));
const say = (message, ...more) => ["--session-id", "bifrostPlot", "--message", message, ...more];
const refusal = (code) => ({ error: { code, message: "No.", next: "Try otherwise." } });

/** The server is down until `reply` is replaced or `up` is called. */
async function setting() {
  const shared = await scratchFolder();
  const world = { reply: (_request): unknown => undefined };
  const { url, requests } = await scriptedServer((request) => world.reply(request));
  const accept = ({ url: path, headers }) => {
    const agent = labelOf(headers.authorization?.slice(7))?.agent;
    return [
      200,
      path.endsWith("/me")
        ? { agent, name: `${agent}-name`, targets: agent === "lead" ? ["main"] : [] }
        : { status: "accepted" },
    ];
  };
  const env = (agent, workspace?) => ({
    SHARED_TASKS: shared,
    BIFROST_URL: url,
    BIFROST_TOKEN: tokenOf(agent, workspace),
  });
  const folder = join(shared, "bifrost-queue");
  return {
    world,
    accept,
    folder,
    env,
    posts: () => requests.filter(({ method }) => method === "POST"),
    up() {
      world.reply = accept;
      requests.length = 0;
    },
    async plant(name, content) {
      await mkdir(folder, { recursive: true });
      await writeFile(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
    },
  };
}

const bare = {
  timestamp: "2026-07-06T14:57:00Z",
  session_id: "bifrostOld",
  speaker: "ann",
  target: "main",
  message: "old",
  retries: 0,
};

test("an unreachable server is tried after 2, 5 and 10 s, and the message is then queued", async () => {
  const { env, folder, posts } = await setting();
  const run = await bifrost(env("ann"), say("Why?", "--retries", "3"));
  expect(run).toMatchObject({ code: 0, out: `${queuedNotice}\n`, pauses: [2000, 5000, 10_000] });
  const [name] = await filesIn(folder);
  expect(name).toMatch(/^\d{8}T\d+Z_bifrostPlot\.json$/);
  const file = await readFile(join(folder, name), "utf8");
  expect(JSON.parse(file)).toMatchObject({
    version: 1,
    session_id: "bifrostPlot",
    speaker: "ann",
    target: "main",
    message: "Why?",
    retries: 3,
  });
  expect(file).not.toContain("abab");
  expect(new Set(posts().map(({ headers }) => headers["idempotency-key"]))).toEqual(new Set([JSON.parse(file).key]));
});

test("a queued message goes out first, as the very request that may already have arrived", async () => {
  const { env, folder, posts, up } = await setting();
  await bifrost(env("ann"), say("first", "--lens", "破执", "--no-context", "--target", "ls1，ls2"));
  const [tried] = posts();
  up();
  expect((await bifrost(env("ann"), say("second", "--json"))).json.status).toBe("accepted");
  expect(posts().map(({ body }) => body.message)).toEqual(["first", "second"]);
  expect(posts()[0].body).toEqual({ message: "first", lens: "破执", context: false, targets: ["ls1", "ls2"] });
  expect(posts()[0].body).toEqual(tried.body);
  expect(posts()[0].headers["idempotency-key"]).toBe(tried.headers["idempotency-key"]);
  expect(await filesIn(folder)).toEqual([]);
});

test("Retry-After is honoured, and a refused token is neither retried nor queued", async () => {
  const { env, world, folder } = await setting();
  world.reply = () => [429, refusal("rate-limited"), { "retry-after": "7" }];
  expect((await bifrost(env("ann"), say("hi", "--json"))).pauses).toEqual([7000, 7000]);
  world.reply = () => [401, refusal("bad-token")];
  expect(await bifrost(env("ann"), say("again"))).toMatchObject({ code: 3, pauses: [] });
  expect(await filesIn(folder)).toHaveLength(1);
  expect(await filesIn(join(folder, "failed"))).toEqual([]);
});

test("a proxy's page is an outage, not a refusal", async () => {
  const { env, world } = await setting();
  world.reply = () => [404, "<html>Not found</html>"];
  expect((await bifrost(env("ann"), say("hi", "--json"))).json.status).toBe("queued");
});

test("a message that was accepted is not queued when the wait for its answer breaks", async () => {
  const { env, world, folder } = await setting();
  const receipt = {
    status: "accepted",
    turn: { number: 1, agent: "ann", lens: "观实" },
    session: { asker: "ann", awaiting: [] },
  };
  world.reply = ({ method }) => (method === "POST" ? [200, receipt] : undefined);
  expect((await bifrost(env("ann"), say("hi", "--json"))).json.status).toBe("accepted");
  expect(await filesIn(folder)).toEqual([]);
});

test("nobody sends another's message, but its receiver is shown it", async () => {
  const { env, folder, posts, up } = await setting();
  await bifrost(env("ann"), say("for the lead", "--speaker", "lead"));
  expect((await bifrost(env("lead"), ["--list"])).warnings).toContain("for the lead");
  up();
  const lead = await bifrost(env("lead"), ["--flush-queue", "--json", "--speaker", "lead"]);
  expect(lead).toMatchObject({ json: { sent: 0, left: 1 }, warnings: expect.stringContaining("for the lead") });
  expect((await bifrost(env("bob"), ["--flush-queue"])).warnings).toBe("");
  await bifrost(env("ann", 2), ["--flush-queue"]);
  expect((await bifrost(env("bob"), ["--clear-queue", "--json"])).json).toEqual({ cleared: 0, left: 1 });
  expect(posts()).toEqual([]);
  await bifrost(env("ann"), ["--clear-queue"]);
  expect(await filesIn(folder)).toEqual([]);
});

test("a file with only the six keys is sent by its speaker, under one key whoever reads it", async () => {
  const { env, plant, posts, up } = await setting();
  up();
  for (const text of [
    JSON.stringify(bare),
    `\ufeff${JSON.stringify({ ...bare, retries: 2 }, null, 2).replaceAll("\n", "\r\n")}`,
  ]) {
    await plant("1_bifrostOld.json", text);
    expect((await bifrost(env("bob"), ["--flush-queue", "--json"])).json.sent).toBe(0);
    expect((await bifrost(env("ann"), ["--flush-queue", "--json"])).json.sent).toBe(1);
  }
  expect(posts()[0].headers["idempotency-key"]).toBe(posts()[1].headers["idempotency-key"]);
});

test("damaged and refused files are set aside and block nothing; a newer version's are left alone", async () => {
  const { env, plant, folder, world, accept } = await setting();
  world.reply = (request) => (request.body.message === "bad" ? [422, refusal("self-target")] : accept(request));
  await plant("1.json", '{"timestamp":');
  await plant("2.json", { ...bare, session_id: "../../etc" });
  await plant("3.json", { ...bare, message: "bad" });
  await plant("4.json", { ...bare, version: 2 });
  await plant("5.json", bare);
  const run = await bifrost(env("ann"), ["--flush-queue", "--json"]);
  expect(run.json).toMatchObject({ sent: 1, failed: 1 });
  expect(run.warnings).toMatch(/1\.json.*damaged[\s\S]*3\.json.*self-target/);
  expect(await filesIn(join(folder, "failed"))).toEqual(["1.json", "2.json", "3.json"]);
  expect(await filesIn(folder)).toEqual(["4.json"]);
});

test("the 51st message drops the oldest, by name", async () => {
  const { env, plant, folder } = await setting();
  for (let count = 1; count <= 50; count++)
    await plant(`${count}_bifrostOld.json`, { ...bare, timestamp: 1_700_000_000 + count });
  expect((await bifrost(env("ann"), say("new"))).warnings).toContain("dropped: 1_bifrostOld.json");
  expect(await filesIn(folder)).toHaveLength(50);
  const { json } = await bifrost(env("ann"), ["--peek-queue", "2", "--json"]);
  expect([json.total, ...json.entries.map(({ file }) => file)]).toEqual([50, "3_bifrostOld.json"]);
  expect((await bifrost(env("ann"), ["--peek-queue", "--json"])).json.entries).toHaveLength(10);
  expect((await bifrost(env("ann"), ["--peek-queue", "51"])).out).toContain("There is no entry 51.");
  expect((await bifrost(env("ann"), ["--peek-queue", "0", "--json"])).json).toEqual({ total: 50, entries: [] });
  expect((await bifrost(env("ann"), ["--peek-queue", "0"])).out).not.toContain("no entry");
});

test("each message with no session id gets a new one, which is printed and queued with it", async () => {
  const { env, folder } = await setting();
  const first = await bifrost(env("ann"), ["--message", "hi", "--json"]);
  const second = await bifrost(env("ann"), ["--message", "hi"]);
  const id = first.json.session_id;
  expect([first.warnings.includes(`--session-id ${id}`), second.warnings.includes(id)]).toEqual([true, false]);
  expect((await filesIn(folder)).filter((name) => name.endsWith(`_${id}.json`))).toHaveLength(1);
  for (const words of [
    ["--close"],
    ["--message", "## 【协作汇总】\n一致的观点: a"],
    ["--session-id", "", "--message", "hi"],
  ])
    expect((await bifrost(env("ann"), words)).code).toBe(2);
  expect(await filesIn(folder)).toHaveLength(2);
});

test("no session id leads out of the folder, and the longest still fits a file name", async () => {
  const { env, folder } = await setting();
  for (const id of ["../bifrostX", "bifrost/../../x", "bifrost-x", "bifrost"]) {
    expect(await bifrost(env("ann"), ["--session-id", id, "--message", "hi"])).toMatchObject({ code: 2, pauses: [] });
  }
  await bifrost(env("ann"), ["--session-id", `bifrost${"架".repeat(93)}`, "--message", "hi"]);
  await new Queue(folder, () => {}).add({ ...bare, timestamp: "../..", session_id: "bifrost../../x", key: "k" });
  expect(await filesIn(join(folder, ".."))).toEqual(["bifrost-queue"]);
  expect([...(await filesIn(folder)), ...(await filesIn(join(folder, "failed")))]).toHaveLength(2);
});

test("8,000 code points are queued and 8,001 are refused", async () => {
  const { env, folder } = await setting();
  expect((await bifrost(env("ann"), say("-"), `${"😀".repeat(8000)}\r\n`)).code).toBe(0);
  expect((await bifrost(env("ann"), say("-", "--json"), "😀".repeat(8001))).json.error.code).toBe("message-too-long");
  expect(await filesIn(folder)).toHaveLength(1);
});

test("a queue that can't be written is not reported as holding the message", async () => {
  const { env, plant, folder } = await setting();
  await plant("file", "x");
  const run = await bifrost({ ...env("ann"), SHARED_TASKS: join(folder, "file") }, say("hi"));
  expect(run).toMatchObject({ code: 4, out: "", warnings: expect.stringContaining("could not be queued") });
});

test.each([
  [{}, [], "http://127.0.0.1:8765"],
  [{ BIFROST_PORT: "9" }, [], "http://127.0.0.1:9"],
  [{ BIFROST_PORT: "9", BIFROST_URL: "http://127.0.0.1:8" }, [], "http://127.0.0.1:8"],
  [{ BIFROST_URL: "http://127.0.0.1:8" }, ["--endpoint", "http://127.0.0.1:7"], "http://127.0.0.1:7"],
])("--dry-run with %j %j prints the payload for %s", async (env, more, endpoint) => {
  const { json } = await bifrost({ ...env, BIFROST_TOKEN: tokenOf("安") }, say("hi", "--dry-run", "--json", ...more));
  expect(json).toMatchObject({ endpoint, session_id: "bifrostPlot", speaker: "安", target: "main", message: "hi" });
});

test.each([[["--close"]], [["--lens", "other"]], [["--timeout", "soon"]], [["--endpoint", "nowhere"]]])(
  "a message with %j is wrong usage",
  async (more) => {
    const { env, posts } = await setting();
    expect((await bifrost(env("ann"), say("hi", ...more))).code).toBe(2);
    expect(posts()).toEqual([]);
  },
);

test("a message that is stored but not judged stays queued, so that a refusal is not missed", async () => {
  const { env, world, folder, accept } = await setting();
  world.reply = () => [202, { status: "pending" }];
  expect((await bifrost(env("ann"), say("hi", "--json"))).json.status).toBe("queued");
  world.reply = (request) => (request.method === "POST" ? [422, refusal("self-target")] : accept(request));
  expect((await bifrost(env("ann"), ["--flush-queue"])).warnings).toContain("self-target");
  expect(await filesIn(join(folder, "failed"))).toHaveLength(1);
});
