import { describe, expect, onTestFinished, test, vi } from "vitest";
import { GitHubClock } from "../../../src/engine/schedule/clock.ts";
import { engines } from "../../support/database.ts";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

const [minute, hour] = [60_000, 3_600_000];
const isOfRepo = ({ path }) => path.startsWith("/repos/");

/** A polling team whose machine has a clock of its own, `lead` ahead of GitHub's. */
async function skewedTeam(lead = 0, options = {}) {
  const github = { time: Math.floor(Date.now() / 1000) * 1000 - lead };
  const team = await startTeam({ poll: true, troubled: true, sandbox: { now: () => github.time }, ...options });
  /** The server runs all along. Nothing but its own schedule makes it sweep. */
  const run = async (ms) => {
    for (let left = ms; left > 0; left -= 30_000) {
      github.time += 30_000;
      team.clock.time += 30_000;
      await team.store.notes.set(0, "heartbeat", (await team.store.notes.get(0, "heartbeat")) + 30_000);
      await team.settle();
    }
  };
  const say = (login, thread, text) => team.sandbox.user(`${login}-account`).comment(thread, text);
  const dispatch = (output = "a.md") =>
    team.sandbox.user("lead-account").openIssue(team.hub, { title: "第一章", body: dispatchText({ output }) });
  return { team, github, run, say, dispatch };
}

/** Hides the Date header, so that the server has only the machine's clock, as the first release had. */
function withoutDates() {
  const get = Headers.prototype.get;
  const spy = vi.spyOn(Headers.prototype, "get").mockImplementation(function (name) {
    return name === "date" ? null : get.call(this, name);
  });
  onTestFinished(() => spy.mockRestore());
  return () => spy.mockRestore();
}

test.each([
  ["back while it runs", -hour, false],
  ["back between two runs", -hour, true],
  ["forward between two runs", hour, true],
])("with the machine's clock set %s, sweeps go on and a deadline falls on time", async (_, jump, restarts) => {
  const { team, run, dispatch } = await skewedTeam();
  const first = dispatch();
  await run(3 * minute);
  if (restarts) await team.stop();
  team.clock.time += jump;
  await (restarts ? team.start() : team.settle());
  const second = dispatch("b.md");
  await run(2 * minute);
  expect([team.replies(first).length, team.replies(second).length, team.failures()]).toEqual([1, 1, []]);
  await run(0.5 * minute);
  expect(team.failures()).toHaveLength(1);
  const [called, calledAgain] = first.comments.filter(({ body }) => body.startsWith("@"));
  expect(Date.parse(calledAgain.createdAt) - Date.parse(called.createdAt)).toBe(5 * minute);
});

test.each([
  ["the machine sleeps for an hour", hour],
  ["only the machine's clock leaps an hour", 0],
])("nobody is blamed when %s, and the deadline still comes", async (_, atGitHub) => {
  const { team, github, run, dispatch } = await skewedTeam();
  dispatch();
  await run(2 * minute);
  team.clock.time += hour;
  github.time += atGitHub;
  await team.settle();
  await run(3 * minute);
  expect(team.failures()).toEqual([]);
  await run(3 * minute);
  expect(team.failures()).toHaveLength(1);
});

test("a leap that comes between two timers is on record before the second fires", async () => {
  const { team, github, run, dispatch } = await skewedTeam();
  const first = dispatch();
  await run(3 * minute);
  const second = dispatch("b.md");
  await run(2.5 * minute);
  const awake = team.sandbox.intercept(({ path }) => {
    if (!path.includes(`/issues/${first.number}/comments`)) return;
    github.time += hour;
    awake();
  });
  await run(0.5 * minute);
  expect([team.replies(first).length, team.replies(second).length]).toEqual([2, 1]);
});

test.each([hour, -hour])("a machine that is %i ms ahead of GitHub drops no act and blames nobody", async (lead) => {
  const { team, run, say, dispatch } = await skewedTeam(lead, { config: null });
  await run(minute);
  team.sandbox.user("owner-account").push(team.hub, "main", { ".github/paidan.yml": roster }, { bypass: true });
  const issue = dispatch();
  await run(minute);
  say("writer", issue, "/ack");
  await run(29 * minute);
  expect([(await team.events()).at(-1).type, team.failures()]).toEqual(["Acknowledged", []]);
  await run(2 * minute);
  expect(team.failures()).toHaveLength(1);
});

describe.each(engines)("on %s", (engine) => {
  test("a database that a fast clock wrote keeps its waits, its pause and its budget", async () => {
    const showDates = withoutDates();
    const options = { engine, env: { PAIDAN_PACING: "on" }, config: `${roster}timeouts: { ack: 2h }\n` };
    const { team, run, say, dispatch } = await skewedTeam(hour, options);
    const [installation] = await team.store.repos.installations();
    const issue = dispatch();
    const limited = { status: 429, headers: { "retry-after": "120" } };
    const lift = team.sandbox.intercept(({ path }) => (/\d\/labels$/.test(path) ? limited : undefined));
    await run(minute);
    lift();
    // A limit on a write holds back only writes. One on a read pauses everything.
    const liftReads = team.sandbox.intercept((call) => (isOfRepo(call) ? limited : undefined));
    await team.sweep();
    liftReads();
    const used = await team.store.writes.count(installation, 0);
    await team.stop();
    showDates();
    await team.start();
    const { now } = team.service.runtime;
    const usedSince = (time) => team.store.writes.count(installation, time);
    expect([await usedSince(now() - minute), await usedSince(now())]).toEqual([used, 0]);
    expect((await team.callsFor(() => run(1.5 * minute))).filter(isOfRepo)).toEqual([]);
    say("writer", issue, "/ack");
    await run(minute);
    expect([issue.labels.includes("stage:A-draft"), (await team.events()).at(-1).type]).toEqual([true, "Acknowledged"]);
    await run(28 * minute);
    expect(team.failures()).toEqual([]);
    await run(2 * minute);
    expect(team.failures()).toHaveLength(1);
  });
});

test("a start on a clock that was set back, while GitHub is down, goes on from the stored time", async () => {
  const { team, run, dispatch } = await skewedTeam();
  dispatch();
  await run(3 * minute);
  const { floor } = await team.store.repos.get(team.hub.id);
  await team.stop();
  team.clock.time -= hour;
  const mend = team.sandbox.intercept(() => ({ status: 502 }));
  await team.start();
  mend();
  await run(3 * minute);
  expect([(await team.store.repos.get(team.hub.id)).floor, team.failures().length]).toEqual([floor, 1]);
});

test("a token that GitHub no longer takes is replaced, whatever the machine's clock says of its age", async () => {
  const { team, run, dispatch } = await skewedTeam();
  const tokens = () => team.sandbox.calls.filter(({ path }) => path.includes("access_tokens")).length;
  const before = tokens();
  team.sandbox.intercept((call) => (isOfRepo(call) && tokens() === before ? { status: 401 } : undefined));
  // Octokit itself tries again with a token that is a few seconds old.
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 20_000 });
  onTestFinished(() => vi.useRealTimers());
  const issue = dispatch();
  await run(1.5 * minute);
  expect(team.replies(issue)).toHaveLength(1);
});

describe("the clock", () => {
  const start = Date.UTC(2030, 0, 1);
  const answer = (clock, time, init = {}, during = () => {}) =>
    clock.watch(async () => {
      during();
      return new Response("", { ...init, headers: { date: new Date(time).toUTCString(), ...init.headers } });
    })("", {});

  test("is not moved by a slow answer, an error page, a cached copy or a date that is none", async () => {
    let time = start;
    const clock = new GitHubClock(() => time);
    await answer(clock, start, {}, () => (time += 20_000));
    await answer(clock, start + hour, { status: 502 });
    await answer(clock, start - hour, { headers: { age: "3600" } });
    await answer(clock, 0, { headers: { date: "soon" } });
    expect(clock.now()).toBe(start + 20_000);
  });

  test("of a real server ignores the machine's, and asks GitHub when that has jumped", async () => {
    const clock = new GitHubClock();
    const before = clock.now();
    expect(clock.hasJumped()).toBe(false);
    vi.useFakeTimers({ toFake: ["Date"], now: before + 9 * hour });
    onTestFinished(() => vi.useRealTimers());
    expect([clock.hasJumped(), clock.hasJumped(), Math.round((clock.now() - before) / hour)]).toEqual([true, false, 0]);
    await answer(clock, before + 9 * hour);
    expect(Math.round((clock.now() - before) / hour)).toBe(9);
  });
});
