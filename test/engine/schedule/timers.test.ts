import { expect, test } from "vitest";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

const minutes = (count) => count * 60_000;
const dispatched = (team) => team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText() });

test("a silent worker is called again, then replaced, and then the controller is called", async () => {
  const team = await startTeam();
  const issue = await dispatched(team);
  await team.pass(minutes(5) - 1000);
  expect(team.failures()).toEqual([]);
  await team.stop();
  await team.start();
  await team.pass(1000);
  for (let miss = 0; miss < 4; miss++) await team.pass(minutes(5));
  const called = team.replies(issue).map((body) => /@(\w+)-account/.exec(body)[1]);
  expect(called).toEqual(["writer", "writer", "spare", "spare", "lead"]);
  expect(team.failures()).toHaveLength(4);
  expect(issue.labels).toContain("stalled");
  expect(team.hub.read("OVERVIEW.md")).toContain("stalled");

  await team.writer.comment(issue, "/sign");
  expect(team.lastReply(issue)).toContain("replaced");
  await team.lead.comment(issue, dispatchText({ agent: "editor", stage: "A" }));
  expect(team.lastReply(issue)).toContain("@editor-account");
  expect(issue.labels).not.toContain("stalled");
});

test("signs of life put off the silence deadline, finished work counts as handed in, and signers are chased", async () => {
  const team = await startTeam();
  const { writer, hub } = team;
  const issue = await dispatched(team);
  await writer.comment(issue, "/ack");
  await team.pass(minutes(25));
  await writer.comment(issue, "还在写");
  await team.pass(minutes(25));
  await writer.push(hub, "one", { "chapters/01.md": "初稿" });
  await team.pass(minutes(25));
  const pull = await writer.openPull(hub, { head: "one", body: `Closes #${issue.number}` });
  await team.pass(minutes(31));
  expect(team.failures()).toEqual([]);
  expect(team.verdict(pull).next).toMatchObject({ action: "sign", agent: "checker-1" });

  const told = team.replies(issue).length;
  for (let day = 0; day < 3; day++) await team.pass(minutes(24 * 60));
  expect(team.replies(issue).slice(told)).toEqual([
    expect.stringContaining("checker-1"),
    expect.stringContaining("@lead-account"),
  ]);
});

test("no agent is blamed for downtime, a lost webhook or a call that a rate limit held up", async () => {
  const team = await startTeam({ env: { PAIDAN_SWEEP: "24h" } });
  const { writer, sandbox } = team;
  const limited = { status: 429, headers: { "retry-after": "600" } };
  const lift = sandbox.intercept(({ method, path }) =>
    method === "POST" && /comments$/.test(path) ? limited : undefined,
  );
  const issue = await dispatched(team);
  lift();
  await team.pass(minutes(9));
  expect(team.said(issue)).toEqual([]);
  await team.pass(minutes(1));
  expect(team.replies(issue)).toHaveLength(1);
  await team.pass(minutes(2));

  await team.stop();
  await team.pass(minutes(120));
  await team.start();
  await team.pass(minutes(2));
  await team.unheard(() => writer.comment(issue, "/ack"));
  await team.pass(minutes(20));
  await team.unheard(() => writer.comment(issue, "还在写"));
  await team.pass(minutes(20));
  expect(team.failures()).toEqual([]);
  await team.pass(minutes(11));
  expect(team.failures()).toEqual([expect.stringContaining("30m")]);
});

test("a task stalls and calls the controller when its pull request or issue goes, and resumes when it is back", async () => {
  const team = await startTeam();
  const { lead, writer, owner, hub } = team;
  const { issue, pull } = await team.begin();
  const body = dispatchText({ agent: "editor", input: "chapters/01.md", output: "chapters/02.md" });
  const sequel = await lead.openIssue(hub, { title: "第二章", body });
  for (const [thread, reason] of [[pull], [issue], [issue, "not_planned"]]) {
    const told = team.replies(issue).length;
    await writer.close(thread, reason);
    expect(team.replies(issue).slice(told)).toEqual([expect.stringContaining("@lead-account")]);
    expect(issue.labels).toContain("stalled");
    await writer.reopen(thread);
    expect(issue.labels).not.toContain("stalled");
  }

  await owner.deleteIssue(issue);
  expect(team.lastReply(pull)).toMatch(/@lead-account.*\/cancel/s);
  await lead.comment(pull, "/cancel");
  expect(team.lastReply(sequel)).toMatch(/@lead-account.*cancelled/s);
  const orphan = await dispatched(team);
  await team.unheard(() => owner.deleteIssue(orphan));
  await team.pass(minutes(5));
  expect(team.failures()).toEqual([]);
  expect(hub.issues.at(-1).body).toContain(`/cancel #${orphan.number}`);

  const dropped = await lead.openIssue(hub, { title: "第三章", body: dispatchText({ output: "chapters/03.md" }) });
  await lead.close(dropped, "not_planned");
  expect((await team.task(dropped)).phase).toBe("cancelled");
});

test("time for which the roster is broken or the hub archived is counted against nobody", async () => {
  const team = await startTeam({ troubled: true });
  const { hub, owner } = team;
  await dispatched(team);
  await owner.push(hub, "main", { ".github/paidan.yml": "agents: [" }, { bypass: true });
  await team.pass(minutes(60));
  await owner.push(hub, "main", { ".github/paidan.yml": roster }, { bypass: true });
  expect(team.failures()).toEqual([]);

  hub.archive();
  await team.settle();
  await team.pass(minutes(60));
  hub.unarchive();
  await team.settle();
  await team.pass(minutes(1));
  expect(team.failures()).toEqual([]);
  await team.pass(minutes(5));
  expect(team.failures()).toHaveLength(1);
});
