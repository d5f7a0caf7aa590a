import { expect, test } from "vitest";
import { fullPlan, startTeam } from "../../support/team.ts";

const minute = 60_000;

async function keepingOneComment(options) {
  const team = await startTeam(options);
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() });
  const comment = await team.writer.comment(issue, "Reading the dispatch…");
  await team.writer.editComment(comment, "/ack\n\nWriting…");
  await team.writer.push(team.hub, "work", { "chapters/01.md": "初稿" });
  const pull = await team.writer.openPull(team.hub, { head: "work", title: "第一章", body: `任务: #${issue.number}` });
  const attempt = async () => (await team.task(issue)).stages["A-draft"].attempt;
  return { team, issue, pull, comment, attempt };
}

test.each([false, true])("an owner that only edits one comment is at work, and hands in (poll: %s)", async (poll) => {
  const { team, comment, attempt } = await keepingOneComment({ poll });
  for (let part = 1; part <= 4; part++) {
    await team.pass(20 * minute);
    await team.writer.editComment(comment, `/ack\n\nWriting part ${part}…`);
  }
  expect(await attempt()).toMatchObject({ number: 1 });
  expect((await attempt()).handIn).toBeUndefined();
  await team.writer.editComment(comment, "/ack\n\nDone.\n\n/sign");
  expect((await attempt()).handIn.by).toMatchObject({ agent: "writer", strength: "account" });
  expect(team.failures()).toEqual([]);
});

test.each(["/sign", "/lock"])("an edit that adds %j gets a hint and grants nothing", async (command) => {
  const { team, issue, attempt } = await keepingOneComment();
  await team.writer.comment(issue, "/sign");
  await team.checker.editComment(await team.checker.comment(issue, "Reading…"), command);
  expect([(await attempt()).signature, (await attempt()).lock]).toEqual([undefined, undefined]);
  expect(team.lastReply(issue)).toContain("edited-comment");
});

test("a rejection that is edited in counts once, however the comment goes on", async () => {
  const { team, issue, attempt } = await keepingOneComment();
  const comment = await team.checker.comment(issue, "Reading…");
  await team.checker.editComment(comment, "/reject 太短");
  await team.writer.comment(issue, "/ack");
  await team.checker.editComment(comment, "/reject 太短\n正在等返工");
  expect([(await attempt()).number, team.failures().length]).toEqual([2, 1]);
});

test.each([
  ["a mended slip", "/reject 结尾太短了\n第一轮：没写完", 2, ["checker-1"]],
  ["a rewritten line", "/reject 结尾太段了\n第二轮：发现抄袭", 2, ["checker-1"]],
  ["another reason altogether", "/reject 抄袭", 3, []],
])("after the rework's /ack, %s in an old rejection is never passed over", async (_, text, number, objectors) => {
  const { team, issue, attempt } = await keepingOneComment();
  const comment = await team.checker.comment(issue, "/reject 结尾太段了\n第一轮：没写完");
  await team.writer.comment(issue, "/ack");
  await team.checker.editComment(comment, text);
  const { objections = [] } = await team.task(issue);
  expect([(await attempt()).number, objections.map(({ by }) => by.agent)]).toEqual([number, objectors]);
});

test("a failure that is edited in is one line, however it is reworded", async () => {
  const { team, comment } = await keepingOneComment();
  for (const text of ["/fail other no disk", "Trying…", "/fail other still no disk"]) {
    await team.writer.editComment(comment, text);
  }
  expect(team.failures()).toHaveLength(1);
});

test("a hand-in that somebody else edits in is not obeyed", async () => {
  const { team, comment, attempt } = await keepingOneComment();
  await team.editor.editComment(comment, "/ack\n/sign");
  await team.writer.editComment(comment, "/ack\n/sign\n\nStill writing.");
  expect((await attempt()).handIn).toBeUndefined();
});
