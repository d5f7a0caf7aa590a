import nock from "nock";
import { expect, onTestFinished, test } from "vitest";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

test("with pacing on, a burst stays inside GitHub's limits, and a pass is withdrawn ahead of the queue", async () => {
  const team = await startTeam({ env: { PAIDAN_PACING: "on" }, sandbox: { rateLimits: true } });
  const { hub, sandbox } = team;
  await team.deputy.push(hub, "notes", { "notes.md": "x" });
  const pull = await team.deputy.openPull(hub, { head: "notes" });
  expect(team.gate(pull)).toBe("success");
  const issues = Array.from({ length: 36 }, (_, index) =>
    sandbox.user("lead-account").openIssue(hub, { title: `${index}`, body: dispatchText({ output: `${index}.md` }) }),
  );
  await team.settle();
  const untold = () => issues.filter((issue) => team.replies(issue).length === 0);
  expect(untold().length).toBeGreaterThan(0);

  await team.lead.openIssue(hub, { title: "笔记", body: dispatchText({ output: "notes.md" }) });
  expect(team.gate(pull)).toBe("failure");
  await team.pass(64_000);
  expect(untold()).toEqual([]);
  await team.pass(64_000);
  expect(issues.filter((issue) => team.said(issue).length !== 2 || issue.labels.length !== 2)).toEqual([]);
  expect(hub.read("OVERVIEW.md").match(/in_progress/g)).toHaveLength(37);
  expect(sandbox.breaches).toBe(0);
});

test("each kind of rate limit on a read stops all calls until it ends, and loses nothing", async () => {
  const team = await startTeam({ troubled: true });
  const reset = () => `${team.clock.time / 1000 + 60}`;
  const limits = [
    () => ({ status: 429, headers: { "retry-after": "60" } }),
    () => ({ status: 403, headers: { "retry-after": "60" } }),
    () => ({ status: 403, message: "You have exceeded a secondary rate limit." }),
    () => ({ status: 403, headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset() } }),
  ];
  for (const limit of limits) {
    const issue = await team.lead.openIssue(team.hub, { title: "问" });
    const lift = team.sandbox.intercept(({ installation }) => (installation ? limit() : undefined));
    await team.lead.comment(issue, "/help");
    await team.sweep();
    lift();
    const meanwhile = await team.callsFor(() => team.pass(59_000));
    expect(meanwhile.filter(({ installation }) => installation)).toEqual([]);
    await team.pass(2000);
    await team.pass(4000);
    expect(team.replies(issue)).toHaveLength(1);
  }
});

test("answers that never came from GitHub give no pass and double no comment", async () => {
  const team = await startTeam({ troubled: true });
  const { deputy, hub, sandbox } = team;
  await team.begin();
  onTestFinished(() => nock.restore());
  const html = { "content-type": "text/html" };
  const json = { "content-type": "application/json" };
  const proxy = nock(sandbox.url, { allowUnmocked: true });
  proxy.get(/compare/).reply(200, "<html>Sign in to the network</html>", html);
  proxy.get(/compare/).reply(200, '{"total_commits":1,"files":[', json);
  proxy.post(/comments$/).replyWithError(new Error("socket hang up"));
  await deputy.push(hub, "held", { "chapters/01.md": "x" });
  const pull = await deputy.openPull(hub, { head: "held" });
  await deputy.comment(pull, "/help");
  for (let retry = 0; retry < 4; retry++) await team.pass(2000);
  expect(proxy.isDone()).toBe(true);
  expect([...hub.checkRuns.values()].filter(({ conclusion }) => conclusion === "success")).toEqual([]);
  expect(team.reasons(pull)).toEqual(["held-by-task"]);
  expect(team.replies(pull)).toHaveLength(1);
});

test("a pass that GitHub carries out only after it was withdrawn is withdrawn again", async () => {
  const team = await startTeam({ troubled: true });
  const work = await team.begin();
  await team.reach(work, "D-sign");
  await team.lead.approve(work.pull);
  let late: { path: string; requestBody?: unknown } | undefined;
  const mend = team.sandbox.intercept((call) => {
    if (call.operation !== "checks/update") return undefined;
    late ??= call;
    return { status: 504 };
  });
  await team.lead.label(work.pull, "@lock");
  await team.lead.comment(work.issue, "/cancel 写错了");
  mend();
  await team.pass(2000);
  expect(team.gate(work.pull)).toBe("failure");

  await team.pass(60_000);
  const client = team.service.runtime.github.repo(await team.store.repos.get(team.hub.id));
  const check_run_id = Number(late.path.split("/").at(-1));
  await client.write("check", (rest, where) => rest.checks.update({ ...where, ...late.requestBody, check_run_id }));
  expect(team.gate(work.pull)).toBe("success");
  await team.pass(60_000);
  expect(team.gate(work.pull)).toBe("failure");

  await team.pass(300_000);
  const later = await team.callsFor(() => team.pass(3600_000));
  expect(later.filter(({ path }) => path.includes("check-runs"))).toEqual([]);
});

test("the next agent is called only once @lock is off, unless the label is stuck for half a minute", async () => {
  const team = await startTeam({ troubled: true });
  const { issue, pull } = await team.begin();
  const failRemovals = () =>
    team.sandbox.intercept(({ path }) => (path.includes("/labels/%40lock") ? { status: 502 } : undefined));
  await team.checker.approve(pull);
  const mend = failRemovals();
  await team.checker.label(pull, "@lock");
  await team.pass(1000);
  expect([pull.labels, team.lastReply(issue)]).toEqual([["@lock"], expect.not.stringContaining("@editor-account")]);
  mend();
  await team.pass(1000);
  expect([pull.labels, team.lastReply(issue)]).toEqual([[], expect.stringContaining("@editor-account")]);

  await team.editor.comment(issue, "/ack");
  await team.checker.approve(pull);
  failRemovals();
  await team.checker.label(pull, "@lock");
  for (let tries = 0; tries < 12; tries++) await team.pass(5000);
  expect([pull.labels, team.lastReply(issue)]).toEqual([["@lock"], expect.stringMatching(/acknowledge.*C-audit/)]);
});

test("a comparison that GitHub can't make fails the gate, until it can", async () => {
  const team = await startTeam();
  const lift = team.sandbox.intercept(({ path }) => (path.includes("/compare/") ? { status: 422 } : undefined));
  await team.deputy.push(team.hub, "notes", { "notes.md": "x" });
  const pull = await team.deputy.openPull(team.hub, { head: "notes" });
  await team.passSeconds(8);
  expect(team.reasons(pull)).toEqual(["facts-unreadable"]);
  lift();
  await team.sweep();
  expect(team.gate(pull)).toBe("success");
});

test("when the hour's budget for calls is spent, checks are still written and nobody's clock runs", async () => {
  const team = await startTeam({ env: { PAIDAN_PACING: "on" } });
  const { hub } = team;
  for (let write = 0; write < 400; write++)
    await team.store.writes.take(hub.installation.id, [{ windowMs: 3600_000, writes: 500 }], team.clock.time - 120_000);
  const issue = await team.lead.openIssue(hub, { title: "第一章", body: dispatchText() });
  await team.deputy.push(hub, "notes", { "notes.md": "x" });
  expect(team.gate(await team.deputy.openPull(hub, { head: "notes" }))).toBe("success");
  await team.pass(50 * 60_000);
  expect(team.said(issue)).toEqual([]);
  await team.pass(10 * 60_000);
  expect(team.replies(issue)).toEqual([expect.stringContaining("must acknowledge")]);
  expect(team.failures()).toEqual([]);
});

test("a deadline stands still for a rate limit's pause, and only once if the bot is also down for some of it", async () => {
  const team = await startTeam({ troubled: true, config: `timeouts: { ack: 90s }\n${roster}` });
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText() });
  const limit = { status: 429, headers: { "retry-after": "150" } };
  const lift = team.sandbox.intercept(({ installation }) => (installation ? limit : undefined));
  await team.sweep();
  lift();
  await team.stop();
  await team.pass(100_000);
  await team.start();
  await team.pass(139_000);
  expect(team.replies(issue)).toHaveLength(1);
  await team.pass(2000);
  expect(team.lastReply(issue)).toContain("this is a retry");
});
