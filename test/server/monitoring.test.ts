import { describe, expect, test, vi } from "vitest";
import { engines } from "../support/database.ts";
import { roster, startTeam } from "../support/team.ts";
import { openTask, paidan, refuseComments } from "./board/support.ts";

async function scrape(team) {
  const response = await fetch(`${team.service.url}/metrics`);
  expect(response.headers.get("content-type")).toMatch(/^text\/plain; version=0.0.4/);
  const text = await response.text();
  expect(text).not.toMatch(/acme|collab|writer/);
  const samples = [...text.matchAll(/^paidan_(\S+) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name, Number(value)]));
}

async function health(team) {
  const response = await fetch(`${team.service.url}/healthz`);
  return [response.status, (await response.json()).status];
}

function failReads(team, status) {
  return team.sandbox.intercept(({ method }) => (method === "GET" ? { status } : undefined));
}

describe.each(engines)("on %s", (engine) => {
  test("the metrics show an act that waits, then how long it took, and the budget", async () => {
    const team = await startTeam({ engine, troubled: true, env: { PAIDAN_PACING: "on" } });
    const [installation] = await team.store.repos.installations();
    const { issue } = await team.begin();
    await team.pass(180_000);
    const before = await scrape(team);
    const mend = failReads(team, 502);
    await team.writer.comment(issue, "/sign");
    team.clock.time += 7000;
    const waiting = await scrape(team);
    expect(waiting).toMatchObject({ inbox_depth: 1, inbox_oldest_age_seconds: 7, decision_lag_seconds_sum: 0 });

    mend();
    let delay = 2000;
    team.sandbox.intercept(({ method, path }) => {
      if (method !== "POST" || !path.endsWith("/comments")) return;
      team.clock.time += delay;
      delay = 0;
    });
    await team.pass(0);
    // The call has answered the hand-in, so the card waits.
    await team.pass(120_000);
    const after = await scrape(team);
    const gained = Object.fromEntries(
      Object.entries(after).map(([name, value]) => [name, value - (before[name] ?? 0)]),
    );
    expect(gained).toMatchObject({
      inbox_depth: 0,
      inbox_oldest_age_seconds: 0,
      writes_waiting: 0,
      decision_lag_seconds_sum: 7,
      'write_lag_seconds_count{what="card"}': 1,
      'write_lag_seconds_sum{what="card"}': 129,
      'write_lag_seconds_bucket{le="5",what="message"}': 0,
      'write_lag_seconds_bucket{le="10",what="message"}': expect.toSatisfy((count) => count > 0),
    });
    expect(after).toMatchObject({
      [`write_budget_used{installation="${installation}"}`]: await team.store.writes.count(installation, 0),
      [`write_budget_limit{installation="${installation}"}`]: 500,
    });

    team.sandbox.intercept(({ method }) =>
      method === "POST" ? { status: 429, headers: { "retry-after": "30" } } : undefined,
    );
    await team.writer.comment(issue, "/status");
    expect(await scrape(team)).toMatchObject({
      [`github_pause_seconds{installation="${installation}"}`]: 30,
      writes_waiting: expect.toSatisfy((count) => count > 0),
    });
  });

  test("parked acts and writes are counted, listed and retried while the server runs, and happen once", async () => {
    const team = await startTeam({ engine, troubled: true });
    const run = (...words) => paidan(team.database.env, "parked", ...words);
    team.sandbox.createRepo("acme/other", { files: { ".github/paidan.yml": roster } });
    await team.pass(61_000);
    expect((await run()).out).toBe("Nothing is parked.");
    const { issue: second } = await team.begin();
    let mend = refuseComments(team, "Resource not accessible\u001b[2J");
    const first = await openTask(team, "第一章", "a.md");
    mend();
    mend = failReads(team, 403);
    await team.writer.comment(second, "/sign");
    mend();
    const counts = (count) =>
      Object.fromEntries(["inbox", "outbox", "view"].map((source) => [`parked{source="${source}"}`, count]));
    expect(await scrape(team)).toMatchObject({ ...counts(1), inbox_depth: 0 });
    const { out } = await run();
    expect(out).toMatch(/acme\/collab {2}view {2}card:3 {2}Resource not accessible.*paidan parked --retry$/s);
    expect(out).not.toContain("\u001b");
    expect(JSON.parse((await run("--json")).out).parked.map(({ source }) => source)).toEqual([
      "inbox",
      "outbox",
      "view",
    ]);

    expect((await run("--retry", "--repo", "acme/other")).out).toBe("Nothing is parked.");
    expect(await run("--repo", "acme/typo")).toMatchObject({ code: 1, err: expect.stringContaining("acme/typo") });
    expect(await team.store.backlog.parked()).toHaveLength(3);
    expect((await run("--retry", "--repo", "acme/collab")).out).toContain("Handed 3 back");
    // The command reads the machine's clock. A retried write then waits until GitHub's lists would show an earlier try.
    await team.pass(Math.max(0, Date.now() - team.clock.time));
    await team.pass(5000);
    expect(await scrape(team)).toMatchObject(counts(0));
    expect([team.cards(first).length, team.replies(first).length]).toEqual([1, 1]);
    expect((await team.events()).filter(({ type }) => type === "HandedIn")).toHaveLength(1);
  }, 180_000);
});

test("two services in one process keep their own metrics", async () => {
  const [busy, idle] = [await startTeam(), await startTeam()];
  const { decision_lag_seconds_count: atRest } = await scrape(idle);
  await openTask(busy, "第一章", "a.md");
  expect((await scrape(busy)).decision_lag_seconds_count).toBeGreaterThan(atRest);
  expect((await scrape(idle)).decision_lag_seconds_count).toBe(atRest);
});

test("/healthz is 503 while the database fails or hangs, and 200 while only GitHub is down", async () => {
  const team = await startTeam({ troubled: true });
  failReads(team, 502);
  expect(await health(team)).toEqual([200, "ok"]);
  const queries = vi.spyOn(team.store.db.getExecutor(), "executeQuery");
  queries.mockRejectedValueOnce(new Error("disk I/O error"));
  expect(await health(team)).toEqual([503, "unavailable"]);
  expect(team.logs.at(-1)).toMatchObject({ level: 50, reason: expect.stringContaining("disk I/O error") });
  queries.mockReturnValueOnce(new Promise(() => {}));
  expect(await health(team)).toEqual([503, "unavailable"]);
  expect(await health(team)).toEqual([200, "ok"]);
});

test("the log follows a delivery by its id, from arrival through a retry to the decision, without its text", async () => {
  const team = await startTeam({ troubled: true });
  const { issue } = await team.begin();
  const mend = failReads(team, 502);
  await team.writer.comment(issue, "Private words\n\n/sign");
  mend();
  await team.pass(1000);
  const { id } = team.sandbox.webhooks.deliveries.findLast(
    ({ event, body }) => event === "issue_comment" && body.includes("Private words"),
  );
  expect(team.logs.filter(({ delivery }) => delivery === id)).toMatchObject([
    { msg: "Received a webhook", event: "issue_comment" },
    { msg: "Will try an act again", workspace: team.hub.id },
    { msg: "Decided", level: 30, events: expect.arrayContaining(["HandedIn"]) },
  ]);
  expect(JSON.stringify(team.logs)).not.toContain("Private words");
});
