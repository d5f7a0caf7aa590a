import { createPublicKey } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { restoreWorkspace } from "../../src/cli/database/restore.ts";
import { readClone } from "../../src/ledger/clone.ts";
import { isSegmentPath } from "../../src/ledger/segments.ts";
import { verifyLedger } from "../../src/ledger/verify.ts";
import { indexOf } from "../../src/protocol/model/state.ts";
import { openRuntime } from "../../src/server/runtime.ts";
import { startService } from "../../src/server/service.ts";
import { readSettings } from "../../src/server/settings.ts";
import { freshSandbox } from "../cli/run.ts";
import { engines, query } from "../support/database.ts";
import { verdictOf } from "../support/team.ts";
import { freshDatabase, opened } from "./support.ts";

const folder = join(import.meta.dirname, "../fixtures/release-0.1.0");
const records = join(folder, "records");
const unpacked = (name) => gunzipSync(readFileSync(join(folder, name)));
const past = JSON.parse(unpacked("github.json.gz").toString());
const oldKey = createPublicKey(past.publicKey);

async function oldDatabase(engine) {
  const database = await freshDatabase(engine);
  const { url, folder: data } = database.location;
  if (url) await query(url, unpacked("postgres.sql.gz").toString());
  else writeFileSync(join(data, "paidan.db"), unpacked("paidan.db.gz"));
  return database;
}

/** Today's sandbox, brought to where the release left its own, with the same ids and commits. */
async function oldGitHub() {
  const clock = { time: past.start };
  const sandbox = await freshSandbox({ now: () => clock.time });
  const hub = sandbox.createRepo("acme/collab", { files: past.files });
  hub.requireCheck("paidan");
  for (const { login, id } of past.users) sandbox.user(login, { id });
  const token = hub.world.issueToken({ kind: "installation", installation: hub.installation, expiresAt: Infinity });
  for (const { time, lastId, login, verb, thread, args, method, path, body } of past.steps) {
    [clock.time, hub.world.lastId] = [time, lastId];
    const headers = { authorization: `token ${token}` };
    if (login) sandbox.user(login)[verb](thread ? hub.thread(thread) : hub, ...args);
    else expect((await fetch(sandbox.url + path, { method, headers, body: JSON.stringify(body) })).ok).toBe(true);
  }
  expect([hub.id, hub.head()]).toEqual([past.hub, past.tip]);
  const files = readdirSync(records, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  sandbox.bot.push(
    hub,
    "records",
    Object.fromEntries(files.map((it) => [relative(records, it), readFileSync(it, "utf8")])),
  );
  clock.time += 3_600_000;
  return { sandbox, hub, clock };
}

async function serve({ sandbox, hub, clock }, database) {
  const complaints = [];
  const log = pino({ level: "warn" }, { write: (line) => complaints.push(JSON.parse(line)) });
  const settings = readSettings({ ...sandbox.env, ...database.env, PORT: "0", PAIDAN_PACING: "off" }, { poll: true });
  const service = await startService(settings, { now: () => clock.time, log, ticking: false });
  onTestFinished(() => service.stop());
  await service.settle();
  const { store } = service.runtime;
  const act = async (login, verb, ...args) => {
    clock.time += 4000;
    const result = sandbox.user(login)[verb](...args);
    await store.repos.sweepAllAt(clock.time);
    await service.settle();
    return result;
  };
  return { url: service.url, store, complaints, act, task: (number) => store.state(hub.id).get("task", number) };
}

/** Takes the task that was rejected on to its merge, and checks what the old and the new release wrote together. */
async function goOn({ sandbox, hub }, { store, act, task, complaints }) {
  const [issue, pull] = [hub.thread(5), hub.pull(6)];
  await act("editor-account", "push", hub, "task-5", { "Notes/Café.md": "新的结尾\n" });
  for (const signer of ["checker[bot]", "lead-account", "lead-account"]) {
    if ((await task(5)).current === "C-audit") await act("checker[bot]", "comment", issue, "/ack");
    await act(signer, "approve", pull);
    await act(signer, "label", pull, "@lock");
  }
  expect(pull.check("paidan").conclusion).toBe("success");
  await act("lead-account", "merge", pull);
  expect([(await task(5)).phase, (await task(7)).stages["A-draft"].attempt.handIn.by.agent]).toEqual([
    "merged",
    "writer",
  ]);

  const said = (number) => hub.thread(number).comments.filter(({ author }) => author === sandbox.bot);
  const cards = [1, 3, 5, 7, 10, 11].map((number) => said(number).filter(({ body }) => / card:\d+ -->$/.test(body)));
  expect([cards.map(({ length }) => length), said(11).length]).toEqual([[1, 1, 1, 1, 1, 1], 2]);
  const failures = (text) => text.split("\n").filter((line) => /] FAIL: (?!lock-conflict)/.test(line));
  const [before, after] = [readFileSync(join(records, "OVERVIEW.md"), "utf8"), hub.read("OVERVIEW.md", "records")];
  expect(failures(after)).toEqual(failures(before));
  expect(after).toContain("| #5 | Café | done |");
  const paths = hub.paths("records").filter(isSegmentPath);
  const segments = paths.map((path) => ({ path, text: hub.read(path, "records") }));
  const verified = await verifyLedger(segments, { keys: [oldKey, createPublicKey(sandbox.app.publicKey)] });
  expect(verified).toMatchObject({ ok: true, otherKeys: [], head: await store.ledger.head(hub.id) });
  expect([complaints, await store.backlog.parked()]).toEqual([[], []]);
}

test("the first release's ledger verifies", async () => {
  const { ok, state } = await verifyLedger(await readClone(records), { keys: [oldKey], hub: past.hub });
  const tasks = await Promise.all([1, 3, 5, 7].map((number) => state.get("task", number)));
  expect([ok, ...tasks.map(({ phase, current }) => `${phase} ${current}`)]).toEqual([
    true,
    "merged D-sign",
    "done D-sign",
    "open B-refine",
    "open A-draft",
  ]);
});

describe.each(engines)("on %s", (engine) => {
  test("the first release's database opens whole, with every document under today's index terms", async () => {
    const store = await opened((await oldDatabase(engine)).location);
    const { entries } = await verifyLedger(await readClone(records), { keys: [oldKey] });
    expect((await store.ledger.after(past.hub, 0)).slice(0, entries.length)).toEqual(entries);
    expect(await store.backlog.load()).toMatchObject({ acts: 1, writes: 4 });
    expect(await store.clocks.dueTimers(past.hub, Number.MAX_SAFE_INTEGER)).toHaveLength(5);
    const documents = await store.db.selectFrom("documents").selectAll().execute();
    const wanted = documents.flatMap(({ kind, key, body }) =>
      indexOf({ kind, key, document: JSON.parse(body) }).map((term) => `${kind} ${key} ${term}`),
    );
    const terms = await store.db.selectFrom("terms").selectAll().execute();
    expect(new Set(terms.map(({ kind, key, term }) => `${kind} ${key} ${term}`))).toEqual(new Set(wanted));
  });

  test("a server on that database does the waiting work once, keeps its locks and its token, and goes on", async () => {
    const github = await oldGitHub();
    const server = await serve(github, await oldDatabase(engine));
    const { hub } = github;
    const inbox = await fetch(`${server.url}/api/v1/inbox`, { headers: { authorization: `Bearer ${past.token}` } });
    expect(await inbox.text()).toContain("写附录");
    await server.act("lead-account", "push", hub, "respelt", { "notes/CAFE\u0301.md": "抢先" });
    const respelt = await server.act("lead-account", "openPull", hub, { head: "respelt", title: "Notes" });
    expect(verdictOf(respelt.check("paidan"))).toMatchObject({ conclusion: "failure" });
    expect(respelt.check("paidan").summary).toContain("#5");
    await server.act("writer-account", "comment", hub.thread(9), "那支线呢?");
    expect((await server.store.state(hub.id).get("session", "bifrostplot")).turns).toHaveLength(3);
    expect(hub.pull(4).check("paidan").conclusion).toBe("success");
    await server.act("lead-account", "merge", hub.pull(4));
    expect((await server.task(3)).phase).toBe("merged");
    await goOn(github, server);
  });

  test("a lost database is restored from that ledger, and a task goes on to its merge", async () => {
    const [github, database] = [await oldGitHub(), await freshDatabase(engine)];
    const settings = readSettings({ ...github.sandbox.env, ...database.env }, { poll: true });
    const { store, github: client } = await openRuntime(settings, { now: () => github.clock.time });
    await restoreWorkspace(store, client, { repo: "acme/collab", earlierKeys: [oldKey] }).finally(() => store.close());
    await goOn(github, await serve(github, database));
  });
});
