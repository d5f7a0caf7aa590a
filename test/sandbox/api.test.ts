import { generateKeyPairSync } from "node:crypto";
import { Probot, ProbotOctokit } from "probot";
import { expect, test } from "vitest";
import { jwt, setup } from "./setup.ts";

test("Probot signs in, pages, and follows a rename with a write", async () => {
  const { sandbox, repo, installation, lead } = await setup();
  const { appId, privateKey, webhookSecret: secret } = sandbox.app;
  const Octokit = ProbotOctokit.defaults((options: object) => ({ ...options, throttle: { enabled: false } }));
  const probot = new Probot({ appId, privateKey, secret, Octokit, baseUrl: sandbox.url, logLevel: "fatal" });
  const octokit = await probot.auth(installation.id);
  const issue = lead.openIssue(repo, { title: "t" });
  for (let n = 0; n < 64; n++) lead.comment(issue, `${n}`);
  repo.rename("moved");
  const where = { owner: "acme", repo: "hub", issue_number: 1 };
  await octokit.rest.issues.createComment({ ...where, body: "64" });
  const comments = await octokit.paginate(octokit.rest.issues.listComments, where);
  expect(comments.map(({ body }) => Number(body))).toEqual([...Array(65).keys()]);
  expect(sandbox.calls.map(({ status }) => status)).toEqual([201, 307, 201, 301, 200, 200, 200]);
});

test("a token reaches only what it was given", async () => {
  const { sandbox, api, as, repo, installation } = await setup({ permissions: { issues: "read" } });
  sandbox.createRepo("other/hub");
  const workflow = as(repo.workflowToken());
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const answers = await Promise.all([
    api("GET issues"),
    api("POST issues", { title: "t" }),
    api("GET pulls"),
    api("GET /repos/other/hub"),
    api("GET /app"),
    workflow("GET pulls"),
    workflow("POST issues", { title: "t" }),
    workflow("GET /repos/other/hub"),
    as(installation.token(Date.now() - 1))("GET issues"),
    as(jwt(sandbox, `${privateKey.export({ type: "pkcs1", format: "pem" })}`))("GET /app"),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([200, 403, 403, 404, 401, 200, 403, 404, 401, 401]);
});

test("each state that stops a comment has its own refusal", async () => {
  const { api, repo, installation, lead } = await setup();
  const issue = lead.openIssue(repo, { title: "t" });
  const comment = async (body = "hello") => {
    const { status, json } = await api("POST issues/1/comments", { body });
    return `${status} ${json.message}`;
  };
  expect(await comment("字".repeat(65_536))).toMatch(/^201/);
  expect(await comment("字".repeat(65_537))).toMatch(/^422/);
  const steps: [() => unknown, RegExp][] = [
    [() => Object.assign(issue, { full: true }), /^403 .*2500 comments/],
    [() => Object.assign(issue, { locked: true }), /^403 .*locked/],
    [() => lead.deleteIssue(issue), /^410/],
    [() => repo.archive(), /^403 .*archived/],
    [() => installation.remove(repo), /^404/],
    [() => installation.suspend(), /^403 .*suspended/],
    [() => installation.uninstall(), /^401/],
  ];
  for (const [step, refusal] of steps) {
    step();
    expect(await comment()).toMatch(refusal);
  }
  expect(issue.comments).toHaveLength(1);
});

test("lists follow the clock, in whole seconds, and answer 304 until something changes", async () => {
  const { api, clock, repo, lead, worker, propose } = await setup();
  const issue = lead.openIssue(repo, { title: "t", labels: ["Task"] });
  const pull = propose("work");
  const comment = lead.comment(issue, "first");
  const acts = [
    () => worker.push(repo, "work", { a: "a" }),
    () => lead.approve(pull),
    () => lead.label(pull, "@lock"),
    () => lead.comment(pull, "second"),
    () => worker.editPull(pull, { body: "new" }),
  ];
  for (const act of acts) {
    clock.now += 1000;
    const line = `GET issues?since=${new Date(clock.now).toISOString()}`;
    const conditional = { "if-none-match": `${(await api(line)).headers.get("etag")}` };
    expect((await api(line, undefined, conditional)).status).toBe(304);
    act();
    expect((await api(line, undefined, conditional)).json).toMatchObject([{ number: 2, pull_request: {} }]);
  }
  worker.editComment(comment, "edited");
  expect((await api("GET issues/comments?sort=updated&direction=desc")).json).toMatchObject([
    { body: "edited", user: { login: "lead" } },
    { body: "second" },
  ]);
  expect((await api("GET issues?labels=task&creator=LEAD")).json).toMatchObject([
    { number: 1, created_at: "2030-01-01T00:00:00Z" },
  ]);
  expect((await api("GET issues/events")).json).toMatchObject([
    { label: { name: "@lock" }, issue: { number: 2 } },
    { label: { name: "Task" } },
  ]);
});

test("reactions and labels count once, and a login can change hands", async () => {
  const { sandbox, api, repo, lead } = await setup();
  const issue = lead.openIssue(repo, { title: "t", labels: ["task"] });
  for (const status of [201, 200])
    expect((await api("POST issues/1/reactions", { content: "eyes" })).status).toBe(status);
  await api("POST issues/1/labels", { labels: ["TASK"] });
  expect([issue.reactions, issue.labels, issue.events.length]).toEqual([["eyes"], ["task"], 1]);
  expect((await api("DELETE issues/1/labels/absent")).status).toBe(404);
  repo.setRole(lead, "maintain");
  expect((await api("GET collaborators/lead/permission")).json).toMatchObject({
    permission: "write",
    role_name: "maintain",
  });
  const newcomer = sandbox.reregister("lead");
  expect((await api("GET /users/lead")).json.id).toBe(newcomer.id);
  expect((await api("GET issues/1")).json.user.id).toBe(lead.id);
  expect(newcomer.id).not.toBe(lead.id);
});

test("a fault strikes before or after the write", async () => {
  const { sandbox, api, repo, lead } = await setup();
  const issue = lead.openIssue(repo, { title: "t" });
  const seen: number[] = [];
  const run = () => seen.push(issue.comments.length);
  const faults = [
    { status: 502 },
    { status: 502, when: "after" },
    { drop: true },
    { drop: true, when: "after" },
    { delayMs: 1 },
  ] as const;
  for (const [index, fault] of faults.entries()) {
    const stop = sandbox.intercept(() => ({ ...fault, run }));
    await api("POST issues/1/comments", { body: `${index}` }).catch(() => undefined);
    stop();
  }
  expect(sandbox.calls.map(({ status }) => status)).toEqual([502, 502, 0, 0, 201]);
  expect(issue.comments.map(({ body }) => body)).toEqual(["1", "3", "4"]);
  expect(seen).toEqual([0, 1, 1, 2, 2]);
});

test("the log keeps no bodies unless asked", async () => {
  const { sandbox, api, installation } = await setup({ recordBodies: false });
  await api("POST issues", { title: "a long story" });
  expect(sandbox.calls).toMatchObject([{ operation: "issues/create", status: 201, installation: installation.id }]);
  expect(JSON.stringify(sandbox.calls)).not.toContain("story");
  sandbox.clearLogs();
  expect(sandbox.calls).toEqual([]);
});

test("rate limits run on the sandbox's clock, for each installation, and a 304 is free", async () => {
  const rateLimits = { callsPerHour: 5, writesPerMinute: 2, writesPerHour: 3, status: 429 } as const;
  const { sandbox, api, as, clock } = await setup({ rateLimits });
  const write = async () => (await api("POST issues", { title: "t" })).headers.get("retry-after");
  expect([await write(), await write(), await write()]).toEqual([null, null, "60"]);
  clock.now += 60_000;
  expect([await write(), await write()]).toEqual([null, "3540"]);
  const conditional = { "if-none-match": `${(await api("GET labels")).headers.get("etag")}` };
  expect((await api("GET labels", undefined, conditional)).headers.get("x-ratelimit-remaining")).toBe("1");
  expect([(await api("GET labels")).status, (await api("GET labels")).status, sandbox.breaches]).toEqual([200, 429, 3]);
  expect((await as(sandbox.install("other").token())("GET /installation/repositories")).status).toBe(200);
  clock.now += 3_540_000;
  expect((await api("POST issues", { title: "t" })).status).toBe(201);
});
