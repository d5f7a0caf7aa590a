import { expect, test } from "vitest";
import { equip } from "../server/api/support.ts";
import { linkTo, readerOf } from "../server/board/support.ts";
import { agents, dispatchText, fullPlan, roster, startTeam } from "../support/team.ts";
import { blocksIn } from "./advice-agents.ts";

test("a required check that was skipped is to be run, not waited for", async () => {
  const team = await startTeam({ config: `requireChecks: [test]\n${roster}` });
  const task = await team.begin();
  const { issue, pull, branch } = task;
  const run = (conclusion) => team.as("github-actions[bot]").reportCheck(team.hub, branch, "test", { conclusion });
  await run("skipped");
  await team.reach(task, "D-sign");
  await team.lead.comment(pull, "/sign D");
  await team.pass(60_000);
  for (const text of [team.lastReply(pull), team.card(issue), pull.check("paidan").summary]) {
    expect(text).toMatch(/`test` was skipped.*Run `test`/s);
    expect(text).not.toMatch(/\bwait/i);
  }
  await run("success");
  await team.lead.comment(pull, blocksIn(team.lastReply(pull))[0]);
  expect(team.verdict(pull).next).toMatchObject({ action: "lock", stage: "D-sign" });
});

test.each([
  ["no login", "notify: mention, "],
  ["a login that its token bars", "github: editor-account, "],
])("an agent with a token and %s is told the command line's form", async (_, login) => {
  const team = await startTeam({ config: agents.replace("github: writer-account, ", login) });
  const writer = await equip(team, "writer");
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() });
  await team.deputy.push(team.hub, "work", { "chapters/01.md": "初稿" });
  const pull = await team.deputy.openPull(team.hub, { head: "work", title: "第一章", body: "任务: #1" });
  const [call] = team.replies(issue);
  const refusal = (await writer.post("/tasks/1/sign")).json.error.next;
  for (const text of [call, team.card(issue), pull.check("paidan").summary]) {
    expect(blocksIn(text)[0]).toBe("paidan ack 1");
    expect(text).not.toMatch(/\/(ack|sign)/);
  }
  expect(refusal).toBe("paidan ack 1");
  for (const command of blocksIn(pull.check("paidan").summary)) {
    expect((await writer.paidan(...command.split(" ").slice(1))).code).toBe(0);
  }
  expect(team.verdict(pull).next).toMatchObject({ agent: "checker-1", action: "sign" });
});

test.each(["zh", "en"])("a worker's pull request that names no task is told the line to add (%s)", async (language) => {
  const team = await startTeam({ config: `language: ${language}\n${agents}` });
  await team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText() });
  await team.writer.push(team.hub, "work", { "chapters/01.md": "初稿" });
  const pull = await team.writer.openPull(team.hub, { head: "work", title: "第一章", body: "Here it is." });
  await team.writer.comment(pull, "/sign");
  const line = language === "zh" ? "任务: #1" : "Task: #1";
  const { title, summary, annotations } = pull.check("paidan");
  for (const text of [title, summary, annotations[0].message, team.lastReply(pull)]) {
    expect(text).toContain(line);
    expect(text).not.toContain("/cancel");
  }
  await team.writer.editPull(pull, { body: `Here it is.\n\n${line}` });
  expect(team.verdict(pull)).toMatchObject({ conclusion: "in_progress", task: 1 });
});

test("an objection has one reply, which is its call, and shows on the card and in the inbox", async () => {
  const team = await startTeam();
  const [checker, deputy] = [await equip(team, "checker-1"), await equip(team, "deputy")];
  const { issue, pull } = await team.begin();
  await team.writer.comment(issue, "/sign");
  const before = team.replies(issue).length;
  await team.checker.comment(issue, "**结论：** /reject 太短");
  const [reply, ...others] = team.replies(issue).slice(before);
  expect(others).toEqual([]);
  expect(reply).toMatch(/^@checker\[bot\] .*near-miss.*nothing advances/s);
  await team.pass(60_000);
  for (const text of [reply, team.card(issue), pull.check("paidan").summary]) {
    expect(blocksIn(text).map((command) => command.replace(" as checker-1", ""))).toEqual([
      "/reject 太短",
      "/withdraw",
    ]);
  }
  const objections = [{ by: "checker-1", why: "near-miss", text: "太短" }];
  expect(await checker.inbox()).toMatchObject([
    { action: "clarify", command: "paidan reject 1 --reason '太短'", alternative: "paidan withdraw 1", objections },
  ]);

  const board = await readerOf(await linkTo(team));
  expect(await board.text()).toMatch(/checker-1 to settle an objection.*objected to/);

  const refused = await deputy.paidan("reject", 1, "--to", "C", "Wrong chapter", "--json");
  expect(refused.json.error).toMatchObject({
    objected: true,
    next: "paidan reject 1 --to A-draft --reason 'Wrong chapter'",
  });
  expect((await deputy.paidan("inbox")).out).toMatch(
    /clarify.*objection by deputy: Wrong chapter.*or: paidan withdraw 1/s,
  );
  for (const agent of [deputy, checker]) expect((await agent.paidan("withdraw", 1)).code).toBe(0);
  expect(team.replies(issue).join()).toMatch(/\*\*deputy\*\* \(token\)[^`]*```\n\/withdraw/);
  expect(await deputy.inbox()).toEqual([]);
  expect(await board.text("/tasks/1")).toMatch(/Objection raised.*太短.*The objection of checker-1 was withdrawn/);

  await checker.paidan("sign", 1);
  expect((await checker.paidan("lock", 1, "B", "--json")).json.error.code).toBe("wrong-stage");
  await checker.paidan("lock", 1, "A");
  expect((await team.task(issue)).current).toBe("B-refine");
});

test("a rejection with no text points at the review, and a picture is shown as unchecked", async () => {
  const team = await startTeam();
  const checker = await equip(team, "checker-1");
  const plan = dispatchText({ output: "chapters/", expect: "≤ 500 字" });
  const content = { "chapters/01.md": "初稿", "chapters/map.png": Buffer.from([0x89, 0x50, 0, 0xff]) };
  const { issue, pull } = await team.begin({ plan, content });
  await team.writer.comment(issue, "/sign");
  await team.pass(60_000);
  for (const text of [team.lastReply(issue), team.card(issue)])
    expect(text).toMatch(/Unchecked files.*`chapters\/map.png`/);
  expect(await checker.inbox()).toMatchObject([{ unchecked: ["chapters/map.png"] }]);
  await team.checker.requestChanges(pull);
  await team.pass(60_000);
  for (const text of [team.lastReply(issue), team.failures()[0], team.hub.read("COORDINATION.md")]) {
    expect(text).toContain("see the review's comments");
  }
});
