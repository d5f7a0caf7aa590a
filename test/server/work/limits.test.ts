import { expect, test } from "vitest";
import { dispatchText, fullPlan, roster } from "../../support/team.ts";
import { acknowledged, eventsOfType, runnerFor } from "./support.ts";

const minute = 60_000;
const config = `timeouts: { ack: 5m, silence: 10m, sign: 10m }\n${roster}`;
const run = { kind: "write", program: "claude", seconds: 90, tokens: 1000, usd: 0.25, outcome: "finished" };
const failuresOf = async (team) =>
  (await eventsOfType(team, "FailureRecorded")).map(({ failure: { task, kind, agent, remedy } }) => [
    task,
    kind,
    agent,
    remedy.code,
  ]);

test("runs add up on the task and for the day, once for each key", async () => {
  const { team, writer, issue } = await acknowledged();
  const [editor, spare] = await Promise.all(["editor", "spare"].map((agent) => runnerFor(team, agent)));
  const report = (runner, about, key) => runner.http("/runs", { ...run, ...about }, { "idempotency-key": key });
  const task = issue.number;
  for (const key of ["a", "a", "b"]) await report(writer, { task }, key);
  for (const key of ["c", "c"]) await report(writer, { session: "bifrostPlot", kind: "discuss" }, key);
  expect((await report(editor, { task }, "a")).json.spent).toEqual({ taskTokens: 3000, taskUsd: 0.75, todayUsd: 0.25 });
  expect((await writer.job(issue)).spent).toEqual({ taskTokens: 3000, taskUsd: 0.75, todayUsd: 0.75 });
  expect((await writer.paidan("status", task)).out).toContain("spent by writer: runs 2, 180 s, 2000 tokens, 0.50 USD");

  expect((await report(spare, { task }, "d")).code).toBe("not-your-turn");
  for (const bad of [{}, { task, usd: -1 }, { task, session: "bifrostPlot" }])
    expect((await report(writer, bad, "e")).code).toBe("bad-request");
  await team.lead.comment(issue, "/cancel Cut");
  await team.pass(24 * 60 * minute);
  expect((await report(writer, { task }, "f")).json.spent).toEqual({ taskTokens: 4000, taskUsd: 1, todayUsd: 0.25 });
});

test("an owner out of quota hands over to its backup at once, and gets no new work until it resumes", async () => {
  const { team, writer, issue } = await acknowledged({ config });
  const open = (output) => team.lead.openIssue(team.hub, { title: output, body: fullPlan(output) });
  const ownerOf = async (thread) => (await team.task(thread)).stages["A-draft"].owner;
  const [begun, waiting] = [await open("b.md"), await open("c.md")];
  await writer.act(begun, "ack");
  const { json } = await writer.act(issue, "give-up", { cause: "quota", reason: "429 from the model" });
  expect(json.task.next).toMatchObject({ agent: "spare", action: "ack" });
  const later = await open("d.md");
  expect(await Promise.all([begun, waiting, later].map(ownerOf))).toEqual(["writer", "spare", "spare"]);
  expect(await failuresOf(team)).toEqual(
    [issue, waiting, later].map(({ number }) => [number, "credential", "writer", "switched-to-backup"]),
  );
  expect((await writer.http(`/jobs/${await writer.jobId(begun)}/claim`, { runner: "one" })).code).toBe("agent-paused");
  expect((await writer.http("/inbox")).json.pausedUntil).toBeDefined();

  await writer.post("/resume");
  expect(await ownerOf(await open("e.md"))).toBe("writer");
  await team.pass(11 * minute);
  expect(await failuresOf(team)).toContainEqual([begun.number, "timeout", "writer", "dispatched-again"]);
});

test("a signer out of quota has the controller called, and is not timed until its limit resets", async () => {
  const { team, writer, issue } = await acknowledged({ config });
  const checker = await runnerFor(team, "checker-1");
  const giveUp = { cause: "key", reason: "401", until: new Date(team.clock.time + 120 * minute).toISOString() };
  expect((await checker.act(issue, "give-up", giveUp)).code).toBe("not-your-turn");
  await writer.deliver(issue, { "chapters/01.md": "一" });
  await writer.act(issue, "sign");
  await checker.act(issue, "give-up", giveUp);
  expect(team.lastReply(issue)).toMatch(/@lead-account[\s\S]*401/);
  await team.pass(125 * minute);
  expect(await failuresOf(team)).toEqual([[issue.number, "credential", "checker-1", "called-controller"]]);
  expect((await checker.http(`/jobs/${await checker.jobId(issue)}/claim`, { runner: "one" })).status).toBe(200);
  await team.pass(6 * minute);
  expect((await failuresOf(team)).at(-1)).toEqual([issue.number, "timeout", "checker-1", "called-signer"]);
});

test("a spent budget stalls the task and calls the controller, until the stage is dispatched again", async () => {
  const { team, writer, issue } = await acknowledged();
  const job = await writer.jobId(issue);
  const giveUp = { job, cause: "budget", reason: "2,100,000 tokens of 2,000,000" };
  expect((await writer.act(issue, "give-up", giveUp)).json.task).toMatchObject({
    status: "stalled",
    stalls: ["gave-up"],
  });
  expect(team.lastReply(issue)).toMatch(/@lead-account[\s\S]*2,100,000 tokens/);
  expect(await writer.inbox()).toEqual([]);
  await team.lead.comment(issue, dispatchText({ output: "chapters/" }));
  expect((await writer.act(issue, "give-up", giveUp)).code).toBe("job-over");
  expect(await writer.inbox()).toMatchObject([{ action: "ack", job: { kind: "write" } }]);
});

test("waiting is no sign of life, but a job that is active or waits for a place earns no timeout", async () => {
  const { team, writer, issue } = await acknowledged({ config });
  const [queued, job] = [
    await team.lead.openIssue(team.hub, { title: "二", body: fullPlan("b.md") }),
    await writer.jobId(issue),
  ];
  const waiting = [await writer.jobId(queued)];
  const keepUp = async (beat) => {
    for (let times = 0; times < 3; times++) {
      await team.pass(4 * minute);
      await writer.client().inbox({ passive: true });
      await writer.http(`/jobs/${job}/claim`, { runner: "one" });
      await writer.http("/heartbeat", { runner: "one", waiting, ...beat });
    }
  };
  await keepUp({ active: [job] });
  expect(await failuresOf(team)).toEqual([]);
  await keepUp({ quiet: [job] });
  expect(await failuresOf(team)).toEqual([[issue.number, "timeout", "writer", "dispatched-again"]]);
});
