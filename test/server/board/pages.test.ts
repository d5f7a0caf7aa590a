import { join } from "node:path";
import Libsql from "libsql";
import { describe, expect, test, vi } from "vitest";
import { siteOf } from "../../../src/server/board/parts.ts";
import { warmBoards } from "../../../src/server/warm-boards.ts";
import { engines } from "../../support/database.ts";
import { agents, roster, startTeam } from "../../support/team.ts";
import { equip } from "../api/support.ts";
import { copies, linkTo, openTask, paidan, readerOf, refuseComments, taskAt, textOf } from "./support.ts";

const pages = [
  "",
  "/needs",
  "/plans",
  "/agents",
  "/tasks",
  "/tasks/1",
  "/holds",
  "/holds?path=a.md",
  "/failures",
  "/discussions",
  "/operations",
];

/** Every statement that the work sends to the database, with how many rows it gave. */
async function queriesOf(team, work) {
  const spy = vi.spyOn(team.store.db.getExecutor(), "executeQuery");
  await work();
  const queries = spy.mock.calls.map(([{ sql, parameters }], index) => ({
    sql,
    parameters,
    rows: spy.mock.settledResults[index].value.rows.length,
  }));
  spy.mockRestore();
  return queries;
}

describe.each(engines)("on %s", (engine) => {
  test("a link opens its own workspace, for reading, until it is revoked", async () => {
    const team = await startTeam({ engine });
    await openTask(team, "Private title", "a.md");
    const env = { ...team.database.env, PORT: new URL(team.service.url).port };
    const made = await paidan(env, "board");
    const token = new URL(made.out).searchParams.get("token");
    const reader = await readerOf(made.out);
    expect(reader.entry.headers.get("set-cookie")).toMatch(/Path=\/board\/\d+; HttpOnly; SameSite=Lax$/);
    const proxied = await fetch(made.out, { redirect: "manual", headers: { "x-forwarded-proto": "https" } });
    expect(proxied.headers.get("set-cookie")).toContain("Secure");
    expect(await reader.text()).toContain("Private title");
    const { headers } = await reader.get();
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self'; style-src 'self';/);
    expect([headers.get("cache-control"), headers.get("referrer-policy")]).toEqual(["no-store", "no-referrer"]);
    expect((await reader.get("", { method: "POST" })).status).toBe(404);
    const stored = await team.store.db.selectFrom("notes").selectAll().execute();
    expect(JSON.stringify([stored, team.logs])).not.toContain(token.slice(4));

    const other = team.sandbox.createRepo("acme/other", { files: { ".github/paidan.yml": roster } });
    await team.pass(61_000);
    const writer = await equip(team, "writer");
    const attempts = [
      ...pages.map((path) => fetch(reader.root + path)),
      fetch(`${team.service.url}/board`),
      fetch(`${team.service.url}/board?token=${writer.token}`),
      fetch(reader.root, { headers: { cookie: `paidan_board=${writer.token}` } }),
      fetch(`${team.service.url}/board/${other.id}`, { headers: { cookie: reader.cookie } }),
      fetch(`${team.service.url}/api/v1/tasks`, { headers: { authorization: `Bearer ${token}` } }),
    ];
    for (const response of await Promise.all(attempts)) {
      expect([response.url, response.status]).toEqual([response.url, 401]);
      expect(await response.text()).not.toMatch(/Private title|acme/);
    }
    const chinese = await fetch(reader.root, { headers: { "accept-language": "zh-CN,zh;q=0.9" } });
    expect(await chinese.text()).toContain("需要看板链接");

    const second = await paidan(env, "board", "--repo", "ACME/other", "--url", "https://paidan.example.com/");
    expect(second.out).toMatch(/^https:\/\/paidan.example.com\/board\?token=pdb_[0-9a-f]{40}$/);
    const [id, hub, , more] = (await paidan(env, "board", "--list", "--repo", "acme/collab")).out.split(/\s+/);
    expect([hub, more, made.err]).toEqual(["acme/collab", "read-only,", expect.stringContaining(`--revoke ${id}`)]);
    expect((await paidan(env, "board", "--revoke", id)).code).toBe(0);
    expect([(await reader.get()).status, (await fetch(made.out)).status]).toEqual([401, 401]);
    expect((await paidan(env, "board", "--revoke", second.out)).code).toBe(0);
    expect(await team.store.boardLinks.list()).toEqual([]);
    for (const [words, message] of [
      [[], "several hubs"],
      [["--repo", "acme/none"], "no roster of acme/none"],
      [["--repo", "acme/collab", "--url", "example.com"], "--url https://"],
      [["--revoke", id], "No link matches"],
    ]) {
      expect(await paidan(env, "board", ...words)).toEqual({ code: 1, out: "", err: expect.stringContaining(message) });
    }
  }, 180_000);

  test("the pages tell a task's story, and reading them writes nothing and calls nobody", async () => {
    const team = await startTeam({ engine, troubled: true });
    const { issue, branch } = await taskAt(team, "C-audit", "第一章", "book/a.md");
    await team.editor.push(team.hub, branch, { "book/a.md": "changed" });
    await (await equip(team, "checker-1")).post(`/tasks/${issue.number}/ack`);
    await openTask(team, "第二章", "maps/");
    await team.writer.openIssue(team.hub, { title: "bifrost结局", body: "为什么?" });
    await team.pass(60_000);
    refuseComments(team);
    await team.writer.comment(issue, "/status");
    const { text, get } = await readerOf(await linkTo(team));

    expect(await text()).toMatch(
      /第二章 writer to acknowledge due in 4 minutes.*checker-1 is working due in 29 minutes check fails/,
    );
    const story = await text("/tasks/1");
    expect(story).toMatch(
      /A-draft signed · checker-1 account.*Failure counted against editor.*C-audit acknowledged · checker-1 token/,
    );
    expect(story).toContain("book/a.md differs from what B-refine locked.");
    expect(await text("/tasks/1?lang=zh")).toContain("book/a.md 与 B-refine 锁定的内容不同");
    expect(await text("/holds")).toMatch(
      /book\/a.md locked B-refine editor #1 第一章 maps\/ reserved A-draft writer #3/,
    );
    expect(await text("/holds?path=./maps/old/town.svg")).toMatch(/maps\/old\/town.svg reserved .* #3 第二章/);
    expect(await text("/holds?path=free.md")).toContain("No task holds the file free.md.");
    expect(await text("/holds?path=../x")).toContain("Give the path of a file");
    expect(await text("/failures")).toContain("editor lock-conflict 1 1");
    expect(await text("/discussions")).toContain("bifrost结局 为什么? open writer lead 1");
    expect(await text("/discussion?id=BIFROST结局")).toContain("writer account → lead 溯本");
    expect(await text("/operations")).toMatch(/Resource not accessible.*paidan parked --retry --repo acme\/collab/);
    for (const path of ["/tasks/99", "/tasks/x", "/discussion?id=%00", "/nothing"]) {
      expect([path, (await get(path)).status]).toEqual([path, 404]);
    }
    for (const path of ["?page=-1", "/tasks?page=1e30", "/failures?page=999999", "/holds?path=%00"]) {
      expect([path, (await get(path)).status]).toEqual([path, 200]);
    }

    const calls = team.sandbox.calls.length;
    const queries = await queriesOf(team, () => Promise.all(pages.map((path) => text(path))));
    expect(new Set(queries.map(({ sql }) => sql.split(" ")[0]))).toEqual(new Set(["select"]));
    expect(team.sandbox.calls).toHaveLength(calls);
  });

  test("long lists are paged, and nothing is left out", async () => {
    const team = await startTeam({ engine });
    await copies(team, await team.task(await openTask(team, "Original", "a.md")), 2, 110);
    const { source } = await readerOf(await linkTo(team));
    for (const [path, size] of [
      ["", 20],
      ["/tasks", 50],
      ["/holds", 50],
    ]) {
      const seen = [];
      for (let next = "?page=1"; next; ) {
        const page = await source(path + next);
        const titles = new Set(textOf(page).match(/Copy \d+\.|Original/g));
        expect(titles.size).toBeLessThanOrEqual(size);
        seen.push(...titles);
        next = /rel="next" href="([^"]+)"/.exec(page)?.[1];
      }
      expect([path, seen.length, new Set(seen).size]).toEqual([path, 111, 111]);
    }
  });
});

test("twice as many finished tasks cost no more queries or rows, and no query walks over them", async () => {
  const team = await startTeam({ engine: "sqlite" });
  const merged = await team.task((await taskAt(team, "merged", "Old", "old.md")).issue);
  await openTask(team, "New", "a.md");
  const { text } = await readerOf(await linkTo(team));
  const cost = () =>
    queriesOf(team, async () => {
      for (const path of pages) await text(path);
    });
  await copies(team, merged, 1000, 510);
  // Only the first look fetches the open tasks whole.
  await cost();
  const before = await cost();
  await copies(team, merged, 2000, 510);
  const after = await cost();
  expect(after.map(({ rows }) => rows)).toEqual(before.map(({ rows }) => rows));
  const steps = new Set();
  const database = new Libsql(join(team.folder, "paidan.db"));
  // The open pull requests, and the index of plans, are each read as one range of terms.
  const isRange = ({ sql, parameters }) =>
    sql.includes('"term" >=') && parameters.some((each) => /^(open:|plan:|unopened:)$/.test(each));
  for (const { sql, parameters } of after.filter((query) => !isRange(query))) {
    for (const { detail } of database.prepare(`explain query plan ${sql}`).all([...parameters])) steps.add(detail);
  }
  database.close();
  // Each of these narrows to a key, a term, a task, unfinished work or, by age or type, the first page.
  const narrow = /key[=>]\?|rowid=\?|term=\?|task=\?|slot=\?|_waiting|_due|_parked|documents_by_age|ledger_by_type/;
  const growing = [...steps].filter((step) => /^(SCAN|SEARCH) (documents|terms|ledger|inbox|outbox|views)/.test(step));
  expect(growing.length).toBeGreaterThan(5);
  expect(growing.filter((step) => !narrow.test(step))).toEqual([]);
  expect(await text("/failures")).toContain("The latest 500, by agent and kind lead bypass 500");
});

test("the first page reads no pull request that it does not show, and its cards' clocks all at once", async () => {
  const team = await startTeam({ engine: "sqlite" });
  const { issue } = await taskAt(team, "A-draft", "New", "a.md");
  const [task, state] = [await team.task(issue), team.store.state(team.hub.id)];
  const pull = await state.get("pull", `${task.repo}#${task.pull}`);
  for (let number = 1000; number < 1100; number++) {
    await copies(team, { ...task, pull: number }, number, 1);
    await state.save({ kind: "pull", key: `${task.repo}#${number}`, document: { ...pull, number } }, 0);
  }
  const { text } = await readerOf(await linkTo(team));
  const queries = await queriesOf(team, text);
  const ofPulls = queries.filter(({ sql, parameters }) => sql.includes('"body"') && parameters.includes("pull"));
  expect(ofPulls.reduce((sum, { rows }) => sum + rows, 0)).toBe(20);
  expect(queries.filter(({ sql }) => sql.includes('"presence"'))).toHaveLength(1);
});

test("a start reads the open tasks ahead of the first page, but only for a board that somebody can open", async () => {
  const team = await startTeam({ engine: "sqlite" });
  await copies(team, await team.task(await openTask(team, "New", "a.md")), 1000, 30);
  const tasksRead = async (work) =>
    (await queriesOf(team, work))
      .filter(({ sql, parameters }) => sql.includes('"body"') && parameters.includes("task"))
      .reduce((sum, { rows }) => sum + rows, 0);
  const warm = () => warmBoards(team.service.runtime);
  expect(await tasksRead(warm)).toBe(0);
  const { text } = await readerOf(await linkTo(team));
  expect([await tasksRead(warm), await tasksRead(text)]).toEqual([31, 0]);
});

test("it speaks the roster's language, and shows the budget and a pause", async () => {
  const team = await startTeam({ config: agents, env: { PAIDAN_PACING: "on" } });
  await openTask(team, "第一章", "a.md");
  const { text } = await readerOf(await linkTo(team));
  const [installation] = await team.store.repos.installations();
  expect(await text("/operations")).toContain(`写入额度 ${team.writes().length} / 500`);
  await team.service.runtime.github.budget.pause(installation, team.clock.time + 60_000).catch(() => {});
  expect(await text("/operations?lang=en")).toContain("GitHub asked for a pause until");
});

test.each([
  ["https://api.github.com", "https://github.com"],
  ["https://git.example.com/api/v3", "https://git.example.com"],
  ["https://api.acme.ghe.com", "https://acme.ghe.com"],
  ["http://127.0.0.1:4000", undefined],
])("threads of %s link to %s", (api, site) => {
  expect(siteOf(api)).toBe(site);
});
