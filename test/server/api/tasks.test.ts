import { expect, test } from "vitest";
import { dispatchText, fullPlan, startTeam } from "../../support/team.ts";
import { equip, teamWithTokens } from "./support.ts";

const oneAccount = `language: en
agents:
  lead: { role: controller, github: team-account }
  writer: { role: worker, github: team-account }
  editor: { role: worker, github: team-account }
  deputy: { role: deputy, github: team-account }
  "checker-*": { role: verifier, github: team-account }
`;

test("agents that share one account finish a task with token signatures, and none can sign for another", async () => {
  const { team, lead, deputy, writer, editor, checker } = await teamWithTokens({ config: oneAccount });
  const [account, { hub }] = [team.as("team-account"), team];
  const follow = async (agent, action) => {
    const [item] = await agent.inbox();
    expect(item.action).toBe(action);
    expect(await agent.paidan(...item.command.split(" ").slice(1))).toMatchObject({ code: 0 });
  };
  const issue = await account.openIssue(hub, { title: "第一章" });
  expect((await lead.pipe(fullPlan(), "dispatch", `#${issue.number}`, "--file", "-")).code).toBe(0);
  await follow(writer, "ack");
  await account.push(hub, "one", { "chapters/01.md": "初稿" });
  const pull = await account.openPull(hub, { head: "one", body: `任务: #${issue.number}` });
  await follow(writer, "work");

  for (const text of ["/sign as checker-1", "/sign", "/sign as lead"]) {
    await account.comment(issue, text);
    expect(team.lastReply(issue)).toContain("token-required");
  }
  expect((await editor.paidan("sign", issue.number, "--json")).json.error.code).toBe("not-allowed");
  expect((await writer.post(`/tasks/${issue.number}/commands`, { text: "/sign as checker-1" })).code).toBe(
    "not-your-agent",
  );
  expect((await writer.post(`/tasks/${issue.number}/sign`, { as: "checker-1" })).status).toBe(400);
  await writer.paidan("sign", issue.number);
  expect((await team.task(issue)).stages["A-draft"].attempt.signature).toBeUndefined();

  await follow(checker, "sign");
  await follow(checker, "lock");
  for (const [owner, signer] of [
    [editor, checker],
    [checker, deputy],
  ]) {
    await follow(owner, "ack");
    await follow(owner, "work");
    // Nothing was pushed, so a lock would wait a moment for a push that GitHub does not show yet.
    await team.pass(2000);
    await follow(signer, "sign");
    await follow(signer, "lock");
  }
  expect((await deputy.paidan("sign", issue.number, "D")).code).toBe(1);
  expect((await writer.paidan("confirmed", "chapters/01.md", "--json")).json.state).toBe("unfinished");
  await follow(lead, "sign");
  await follow(lead, "lock");

  expect(team.verdict(pull).signatures.map(({ agent, strength }) => `${agent} ${strength}`)).toEqual(
    ["checker-1", "checker-1", "deputy", "lead"].map((agent) => `${agent} token`),
  );
  expect((await lead.inbox())[0].command).toBe(`gh pr merge ${pull.number} --repo acme/collab --merge`);
  expect((await account.merge(pull)).merged).toBe(true);
  expect(team.replies(issue).join("\n")).toMatch(/\*\*deputy\*\* \(token\).*\n\n```\n\/sign C/);
  expect(await writer.paidan("confirmed", "chapters/01.md", "--json")).toMatchObject({
    code: 0,
    json: { commit: pull.headSha },
  });
  expect((await writer.paidan("locks")).out).toContain("acme/collab:chapters/01.md locked by #1");
  expect((await writer.paidan("status")).out).toBe("No tasks.\n");
  expect((await writer.paidan("status", "--all")).out).toContain("#1 done");
  await team.owner.push(hub, "main", { "chapters/01.md": "changed" }, { bypass: true });
  expect(await writer.paidan("confirmed", "chapters/01.md", "--json")).toMatchObject({
    code: 1,
    json: { state: "changed" },
  });
  expect((await writer.http("/confirmed?path=other.md")).json.state).toBe("unclaimed");
});

test("a refusal has the code and next step that a comment gets, and writes nothing to the thread", async () => {
  const { team, checker } = await teamWithTokens();
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() });
  const before = team.writes().length;
  const { status, json } = await checker.post("/tasks/1/sign");
  expect([status, json.error.code, team.writes().length]).toEqual([422, "not-acknowledged", before]);
  await team.checker.comment(issue, "/sign as checker-1");
  expect(team.lastReply(issue)).toContain(json.error.code);
  expect(team.lastReply(issue)).toContain(json.error.next);
  expect((await checker.post("/tasks/1/reject", { reason: " " })).code).toBe("missing-reason");
  expect((await checker.postToMissing("/tasks/99/ack")).code).toBe("no-task");
  expect(await checker.http("/tasks/99")).toMatchObject({ status: 404, code: "no-task" });
});

test("every other act works from the command line", async () => {
  const { team, lead, writer, checker } = await teamWithTokens();
  const { issue } = await team.begin();
  const status = async () => (await lead.paidan("status", 1, "--json")).json;
  await writer.paidan("lesson", 1, "Read", "the glossary");
  await writer.paidan("fail", 1, "credential", "expired key");
  await checker.paidan("reject", 1, "--to", "a", "--reason", "too short");
  expect((await writer.paidan("inbox")).out).toMatch(
    /A-draft: ack.*rejected by checker-1: too short.*next: paidan ack 1/s,
  );
  expect((await lead.paidan("failures", 1, "--json")).json.failures.map(({ kind }) => kind)).toEqual([
    "credential",
    "content",
  ]);
  await team.reach({ issue, pull: team.hub.pulls[0] }, "B-refine");
  await lead.paidan("unlock", 1, "A", "a typo");
  expect(await status()).toMatchObject({ stage: "A-draft", setback: { kind: "unlocked", reason: "a typo" } });
  const order = [
    "--agent",
    "spare",
    "--task",
    "redo",
    "--output",
    "a.md、`b.md`",
    "--input",
    "x.md:1-4",
    "--signer",
    "deputy",
  ];
  await lead.paidan("dispatch", 1, ...order, "--stage", "A");
  expect((await status()).stages[0].dispatch).toMatchObject({
    owner: "spare",
    outputs: ["a.md", "b.md"],
    inputs: ["x.md#L1-L4"],
  });
  expect(await lead.paidan("dispatch", 1, "--agent", "spare")).toMatchObject({
    code: 2,
    warnings: expect.stringContaining("signer"),
  });
  await lead.paidan("cancel", 1, "cut");
  expect((await status()).status).toBe("cancelled");
  expect((await team.task(issue)).lessons[0].text).toBe("Read the glossary");
});

test("a call is a sign of life, and the inbox's deadline is the one that holds", async () => {
  const { team, writer } = await teamWithTokens();
  await team.begin();
  await team.pass(29 * 60_000);
  const [{ deadline }] = await writer.inbox();
  expect(Date.parse(deadline)).toBe(team.clock.time + 30 * 60_000);
  await team.pass(30 * 60_000 - 1000);
  expect((await team.task({ number: 1 })).stages["A-draft"].attempt.handIn).toBeUndefined();
  await team.pass(1000);
  expect((await team.task({ number: 1 })).stages["A-draft"].attempt.handIn).toBeDefined();
});

test("a waiting inbox is answered by the decision itself, and asks GitHub nothing", async () => {
  const { team, writer } = await teamWithTokens();
  const calls = team.sandbox.calls.length;
  expect((await writer.http("/inbox?wait=0.05")).json.items).toEqual([]);
  expect(team.sandbox.calls.length).toBe(calls);
  const first = writer.client().inbox({ wait: Number.POSITIVE_INFINITY });
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText() });
  const { items, cursor } = await first;
  expect(items).toMatchObject([
    { task: 1, action: "ack", command: "paidan ack 1", dispatch: { outputs: ["chapters/01.md"] } },
  ]);
  const second = writer.client().inbox({ wait: Number.POSITIVE_INFINITY, after: cursor });
  await team.lead.openIssue(team.hub, { title: "other", body: dispatchText({ agent: "editor", output: "b.md" }) });
  await team.writer.comment(issue, "/ack");
  expect((await second).items).toMatchObject([{ action: "work" }]);
});

test("a call that GitHub's outage holds up is pending, and its key later gives the outcome", async () => {
  const { team, lead } = await teamWithTokens({ troubled: true });
  await team.lead.openIssue(team.hub, { title: "第一章" });
  const mend = team.sandbox.intercept(() => ({ status: 502 }));
  const send = () => lead.pipe(dispatchText(), "dispatch", 1, "--file", "-", "--key", "k1");
  expect(await send()).toMatchObject({ code: 5, out: expect.stringContaining("--key k1") });
  mend();
  await team.pass(60_000);
  expect((await send()).code).toBe(0);
  expect((await team.events()).filter(({ type }) => type === "Dispatched")).toHaveLength(1);
});

test("a token sees its own workspace only, and lists come in pages", async () => {
  const team = await startTeam();
  const other = team.sandbox.createRepo("acme/other", { files: { ".github/paidan.yml": oneAccount } });
  await team.pass(61_000);
  for (const name of ["a", "b", "c"])
    await team.lead.openIssue(team.hub, { title: name, body: dispatchText({ output: `${name}.md` }) });
  const [here, there] = [await equip(team, "writer"), await equip(team, "writer", other.fullName)];
  expect([
    (await there.http("/tasks")).json.tasks,
    await there.inbox(),
    (await there.postToMissing("/tasks/1/ack")).code,
  ]).toEqual([[], [], "no-task"]);
  const first = (await here.http("/tasks?limit=2")).json;
  const second = (await here.http(`/tasks?limit=2&after=${first.next}`)).json;
  expect([[...first.tasks, ...second.tasks].map(({ number }) => number), second.next]).toEqual([[1, 2, 3], undefined]);
});
