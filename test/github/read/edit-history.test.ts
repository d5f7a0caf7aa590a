import { expect, test } from "vitest";
import { dispatchText, fullPlan, startTeam } from "../../support/team.ts";

const minute = 60_000;
const asked = (calls) => calls.filter(({ path, writes }) => path === "/graphql" && !writes);
const attemptOf = async (team, issue) => (await team.task(issue)).stages["A-draft"].attempt;

async function whileDown(team, action) {
  await team.stop();
  const result = await action();
  await team.start();
  return result;
}

test("a comment whose stamps are a second apart is obeyed when polling, and asked about once", async () => {
  const team = await startTeam({ poll: true, sandbox: { lag: { stamps: 1 } } });
  const { issue, pull } = await team.begin();
  expect(asked(await team.callsFor(() => team.writer.comment(issue, "/sign")))).toHaveLength(1);
  expect(team.verdict(pull).next.action).toBe("sign");
  expect(asked(await team.callsFor(() => team.stranger.comment(issue, "期待")))).toEqual([]);
  await team.checker.approve(pull);
  expect(asked(await team.callsFor(() => team.checker.label(pull, "@lock")))).toEqual([]);
  expect((await team.task(issue)).current).toBe("B-refine");
});

test.each([true, false])("a dispatch edited into another's issue is none, with GraphQL: %s", async (graphql) => {
  const team = await startTeam({ sandbox: { graphql } });
  const issue = await whileDown(team, async () => {
    const made = await team.lead.openIssue(team.hub, { title: "第一章", body: "稍后派单" });
    await team.writer.editIssue(made, { body: dispatchText() });
    await team.writer.comment(made, "/ack");
    return made;
  });
  await team.pass(10_000);
  expect(await team.task(issue)).toBeUndefined();
  expect(team.replies(issue).join()).toContain("edited-comment");
});

test("an edit in the very second that an issue was opened is found too", async () => {
  const team = await startTeam();
  const issue = await whileDown(team, async () => {
    const made = await team.lead.openIssue(team.hub, { title: "第一章", body: "稍后派单" });
    team.sandbox.user("writer-account").editIssue(made, { body: dispatchText() });
    return made;
  });
  expect(await team.task(issue)).toBeUndefined();
});

test("a dispatch that somebody else changed stands as it was first written", async () => {
  const team = await startTeam();
  const issue = await whileDown(team, async () => {
    const made = await team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText() });
    await team.spare.editIssue(made, { body: dispatchText({ agent: "spare" }) });
    return made;
  });
  expect((await attemptOf(team, issue)).owner).toBe("writer");
});

test("with no GraphQL, texts whose stamps raise no question are obeyed", async () => {
  const team = await startTeam({ poll: true, sandbox: { graphql: false }, troubled: true });
  const work = await team.begin();
  await team.reach(work, "done");
  expect(team.gate(work.pull)).toBe("success");
});

test("with no GraphQL, an issue that was found before its webhook came is not refused", async () => {
  const team = await startTeam({ sandbox: { graphql: false }, troubled: true });
  const issue = await team.backwards(async () => {
    const made = await team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() });
    await team.writer.comment(made, "/ack");
    return made;
  });
  await team.pass(6000);
  expect((await attemptOf(team, issue)).acknowledgedAt).toBeDefined();
});

test("a rejection that a worker edits away while the bot is down still counts", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "done");
  await whileDown(team, async () =>
    team.writer.editComment(await team.lead.comment(work.pull, "/reject 结尾不对"), "好"),
  );
  expect(team.gate(work.pull)).not.toBe("success");
});

test("a text whose history was purged is not obeyed", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  await whileDown(team, async () => {
    const comment = await team.checker.comment(issue, "还没看");
    await team.writer.editComment(comment, "/sign");
    await team.writer.purgeHistory(comment);
  });
  await team.pass(6000);
  expect(team.verdict(pull).signatures).toEqual([]);
  expect(team.lastReply(issue)).toContain("edited-comment");
});

test("a failing GraphQL is waited for a while, and then the text counts as edited", async () => {
  const team = await startTeam({ poll: true, troubled: true });
  const { issue, pull } = await team.begin();
  team.sandbox.setLag({ stamps: 1 });
  const fail = () => team.sandbox.intercept(({ path }) => (path === "/graphql" ? { status: 502 } : undefined));
  const mend = fail();
  await team.writer.comment(issue, "/sign");
  mend();
  await team.pass(2000);
  expect(team.verdict(pull).next.action).toBe("sign");
  fail();
  await team.checker.comment(issue, "/sign");
  for (let tries = 0; tries < 6; tries++) await team.pass(3000);
  expect(team.verdict(pull).signatures).toEqual([]);
  expect(team.lastReply(issue)).toContain("edited-comment");
});

test("two faults in GraphQL that are far apart do not make a text count as edited", async () => {
  const team = await startTeam({ poll: true, troubled: true });
  const { issue, pull } = await team.begin();
  team.sandbox.setLag({ stamps: 1 });
  const mend = team.sandbox.intercept(({ path }) => (path === "/graphql" ? { status: 502 } : undefined));
  await team.writer.comment(issue, "/sign");
  await team.pass(30_000);
  mend();
  await team.pass(2000);
  expect(team.replies(issue).join()).not.toContain("edited-comment");
  expect(team.verdict(pull).next.action).toBe("sign");
});

test.each([false, true])("an owner that only edits its comment is alive and can hand in, polling: %s", async (poll) => {
  const team = await startTeam({ poll });
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() });
  await team.writer.comment(issue, "/ack");
  const comment = await team.writer.comment(issue, "开始");
  for (let part = 1; part <= 3; part++) {
    await team.pass(20 * minute);
    const calls = await team.callsFor(() => team.writer.editComment(comment, `写到第 ${part} 节`));
    if (!poll) expect(calls).toEqual([]);
  }
  await team.writer.push(team.hub, "work", { "chapters/01.md": "初稿" });
  const pull = await team.writer.openPull(team.hub, { head: "work", body: `任务: #${issue.number}` });
  await team.writer.editComment(comment, "写完了\n\n/sign");
  expect(team.failures()).toEqual([]);
  expect(team.verdict(pull).next.action).toBe("sign");
});

test("an edit whose webhook was lost is found before its author is blamed", async () => {
  const team = await startTeam({ env: { PAIDAN_SWEEP: "2h" } });
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() });
  const comment = await team.writer.comment(issue, "/ack");
  await team.pass(20 * minute);
  await team.unheard(() => team.writer.editComment(comment, "/ack\n还在写"));
  await team.pass(15 * minute);
  expect(team.failures()).toEqual([]);
});

test("an edit counts once, although the webhook of the one before it was lost and catch-up finds both", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  const comment = await team.checker.comment(issue, "在看");
  await team.unheard(() => team.checker.editComment(comment, "/reject 太短"));
  await team.checker.editComment(comment, "/reject 太短\n\n/sign");
  await team.sweep();
  expect((await team.events()).filter(({ type }) => type === "Rejected")).toHaveLength(1);
  const edits = await team.store.db.selectFrom("inbox").select("key").where("key", "like", "edit:%").execute();
  expect(edits).toHaveLength(2);
  expect(team.verdict(pull).signatures).toEqual([]);
});

test.each([false, true])(
  "once another has edited a comment, its author's edits are not obeyed, polling: %s",
  async (poll) => {
    const team = await startTeam({ poll });
    const { issue, pull } = await team.begin();
    const comment = await team.writer.comment(issue, "在写");
    await team.editor.editComment(comment, "写完了");
    await team.writer.editComment(comment, "写完了\n\n/sign");
    expect(team.verdict(pull).next.action).toBe("work");
  },
);

test("a signature edited into another's review is none, and a review that was never edited is obeyed", async () => {
  const team = await startTeam();
  const { pull } = await team.begin();
  await whileDown(team, async () =>
    team.writer.editReview(await team.checker.review(pull, { body: "再看看" }), "/sign"),
  );
  expect(team.verdict(pull).signatures).toEqual([]);
  await whileDown(team, () => team.checker.review(pull, { body: "/sign" }));
  expect(team.verdict(pull).signatures).toHaveLength(1);
});
