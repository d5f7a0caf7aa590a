import { join } from "node:path";
import { sql } from "kysely";
import Libsql from "libsql";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Changeset } from "../../../src/protocol/model/changeset.ts";
import { Inbox } from "../../../src/store/inbox.ts";
import { Outbox } from "../../../src/store/outbox.ts";
import { engines } from "../../support/database.ts";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

const minute = 60_000;
const dispatched = (team, output, hub = team.hub) =>
  team.lead.openIssue(hub, { title: "第一章", body: dispatchText({ output }) });
const parkedOf = async (team) => (await team.store.backlog.parked()).map(({ source, key }) => `${source} ${key}`);
const health = async (team, query = "") => (await fetch(`${team.service.url}/healthz${query}`)).status;

async function metric(team, name) {
  const lines = (await (await fetch(`${team.service.url}/metrics`)).text()).split("\n");
  return Number(lines.find((line) => line.startsWith(`paidan_${name} `)).split(" ")[1]);
}

/** Lets seconds go by one at a time, and gives those in which something was logged that fits. */
async function secondsWith(team, seconds, fits) {
  const found = [];
  for (let second = 1; second <= seconds; second++) {
    const from = team.logs.length;
    await team.pass(1000);
    found.push(
      ...team.logs
        .slice(from)
        .filter(fits)
        .map(() => second),
    );
  }
  return found;
}

describe.each(engines)("on %s", (engine) => {
  test.each([500, 403])(
    "a timer that always meets a %i backs off, is parked, and holds up no other",
    async (status) => {
      const team = await startTeam({ engine, troubled: true });
      const [doomed, other] = [await dispatched(team, "a.md"), await dispatched(team, "b.md")];
      await team.pass(5 * minute - 2000);
      const mend = team.sandbox.intercept(({ method, path }) =>
        method === "GET" && path.includes(`/issues/${doomed.number}/`) ? { status } : undefined,
      );
      expect(await secondsWith(team, 3, ({ timer }) => timer)).toEqual([1, 3]);
      expect([await metric(team, "failing"), team.replies(other).length]).toEqual([1, 2]);
      await team.stop();
      await team.start();
      expect(await secondsWith(team, 70, ({ timer }) => timer)).toEqual([4, 12, 28]);
      expect(await parkedOf(team)).toEqual([`timer task:${doomed.number}`]);
      expect([await metric(team, 'parked{source="timer"}'), await metric(team, "failing")]).toEqual([1, 0]);

      mend();
      await team.pass(5 * minute);
      expect([await parkedOf(team), team.replies(doomed).length]).toEqual([[], 2]);
    },
  );

  test("sweeps that fail back off, are parked and fail only the deep health check, until one succeeds", async () => {
    const team = await startTeam({ engine, troubled: true, env: { PAIDAN_SWEEP: "10s" } });
    const lastGood = team.clock.time / 1000;
    const mend = team.sandbox.intercept(({ path }) => (path.startsWith("/repos/") ? { status: 502 } : undefined));
    const isSweep = ({ repository }) => repository;
    expect(await secondsWith(team, 49, isSweep)).toEqual([10, 15, 25, 45]);
    expect(await health(team, "?deep")).toBe(200);
    expect(await secondsWith(team, 76, isSweep)).toEqual([36, 76]);
    expect([await health(team), await health(team, "?deep"), await health(team, "?deep=1")]).toEqual([200, 503, 503]);
    expect(await parkedOf(team)).toEqual(["sweep acme/collab"]);
    expect(await metric(team, "last_good_sweep_timestamp_seconds")).toBe(lastGood);
    expect([await metric(team, "sweeps_behind"), await metric(team, 'parked{source="sweep"}')]).toEqual([1, 1]);

    mend();
    await team.store.backlog.retry(team.hub.id, team.clock.time);
    await team.settle();
    expect([await health(team, "?deep"), await parkedOf(team)]).toEqual([200, []]);
    expect(await metric(team, "last_good_sweep_timestamp_seconds")).toBe(team.clock.time / 1000);
  });

  test("/healthz is 503 while the database can be read but not written", async () => {
    const team = await startTeam({ engine, troubled: true });
    const [refuse, allow] = {
      sqlite: ["pragma query_only = on", "pragma query_only = off"],
      postgres: [
        "alter table notes add constraint refused check (false) not valid",
        "alter table notes drop constraint refused",
      ],
    }[engine];
    expect(await health(team)).toBe(200);
    await sql.raw(refuse).execute(team.store.db);
    expect([await health(team), await health(team, "?deep"), await metric(team, "inbox_depth")]).toEqual([503, 503, 0]);
    await sql.raw(allow).execute(team.store.db);
    expect(await health(team)).toBe(200);
  });
});

test("/healthz answers while another process holds SQLite's lock, and the waiting write then goes through", async () => {
  const team = await startTeam({ engine: "sqlite", troubled: true });
  const other = new Libsql(join(team.folder, "paidan.db"));
  onTestFinished(() => other.close());
  other.exec("begin immediate");
  const written = team.store.transaction(({ notes }) => notes.set(0, "kept", true));
  expect(await health(team)).toBe(503);
  other.exec("rollback");
  await written;
  expect(await health(team)).toBe(200);
  for (const write of [() => team.store.notes.set(0, "kept", "again"), () => team.store.retries.clear("sweep", 1)]) {
    other.exec("begin immediate");
    setTimeout(() => other.exec("rollback"), 100);
    await write();
    expect(other.inTransaction).toBe(false);
  }
  expect([await health(team), await team.store.notes.get(0, "kept")]).toEqual([200, "again"]);
});

test.each([
  ["changes nothing", Changeset.prototype, "emit", async () => {}],
  ["always has to give way", Inbox.prototype, "dueAhead", async () => 0],
])("a timer that %s is parked, and does not spin", async (_, owner, method, broken) => {
  const team = await startTeam({ troubled: true });
  const issue = await dispatched(team, "a.md");
  await team.pass(5 * minute - 1000);
  const spy = vi.spyOn(owner, method).mockImplementation(broken);
  onTestFinished(() => spy.mockRestore());
  expect(await secondsWith(team, 35, ({ timer }) => timer)).toEqual([1, 3, 7, 15, 31]);
  expect(await parkedOf(team)).toEqual([`timer task:${issue.number}`]);
});

test("a timer that was parked while GitHub was down fires as soon as a sweep succeeds", async () => {
  const team = await startTeam({ troubled: true });
  const issue = await dispatched(team, "a.md");
  const mend = team.sandbox.intercept(() => ({ status: 503 }));
  for (let minutes = 0; minutes < 10; minutes++) await team.pass(minute);
  expect(await parkedOf(team)).toContain(`timer task:${issue.number}`);
  mend();
  await team.pass(minute);
  expect([await parkedOf(team), team.replies(issue).length]).toEqual([[], 2]);
});

test.each([
  ["the installations", "/app/installations"],
  ["an installation's repositories", "/installation/repositories"],
])("discovery that can't list %s backs off and is parked, and sweeps go on", async (_, listing) => {
  const team = await startTeam({ troubled: true, env: { PAIDAN_SWEEP: "10s" } });
  const mend = team.sandbox.intercept(({ path }) => (path.startsWith(listing) ? { status: 500 } : undefined));
  expect(await secondsWith(team, 90, ({ lane }) => lane === "discovery")).toEqual([10, 15, 25, 45, 85]);
  expect([await parkedOf(team), await health(team, "?deep")]).toEqual([["lane discovery"], 503]);
  expect(await metric(team, "last_good_sweep_timestamp_seconds")).toBe(team.clock.time / 1000);
  mend();
  await team.pass(40_000);
  expect([await parkedOf(team), await health(team, "?deep")]).toEqual([[], 200]);
});

test("a lane that throws for one hub backs off and is parked, while another hub is served", async () => {
  const team = await startTeam({ troubled: true });
  const other = team.sandbox.createRepo("acme/other", { files: { ".github/paidan.yml": roster } });
  await team.pass(minute);
  const { next } = Outbox.prototype;
  const spy = vi.spyOn(Outbox.prototype, "next").mockImplementation(function (workspace, ...rest) {
    return workspace === team.hub.id ? Promise.reject(new Error("A damaged row")) : next.call(this, workspace, ...rest);
  });
  onTestFinished(() => spy.mockRestore());
  const [stuck, served] = [await dispatched(team, "a.md"), await dispatched(team, "a.md", other)];
  expect(await secondsWith(team, 40, ({ lane }) => lane === "publish")).toEqual([1, 3, 7, 15, 31]);
  expect([team.replies(stuck).length, team.replies(served).length]).toEqual([0, 1]);
  expect(await team.store.backlog.parked({ workspace: team.hub.id })).toMatchObject([
    { source: "lane", key: "publish", error: "A damaged row" },
  ]);
  spy.mockRestore();
  await team.pass(30_000);
  expect([await parkedOf(team), team.replies(stuck).length]).toEqual([[], 1]);
});
