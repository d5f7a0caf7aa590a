import { expect, test } from "vitest";
import { dispatchText, fullPlan, startTeam } from "../../support/team.ts";

async function dispatched() {
  const team = await startTeam();
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() });
  const recorded = async (type) => (await team.events()).filter((event) => event.type === type);
  return { team, issue, recorded };
}

async function handedIn() {
  const started = await dispatched();
  const { team, issue } = started;
  await team.writer.comment(issue, "/ack");
  await team.writer.push(team.hub, "one", { "chapters/01.md": "夜里下起了雨" });
  const pull = await team.writer.openPull(team.hub, { head: "one", body: `任务: #${issue.number}` });
  await team.writer.comment(pull, "/sign");
  return { ...started, pull };
}

test("a signer's reasoning does not sign, and its own words do", async () => {
  const { team, pull, recorded } = await handedIn();
  await team.checker.comment(pull, "<think>\n\n/sign\n\n</think>\n还不行");
  expect(await recorded("Signed")).toEqual([]);
  await team.checker.comment(pull, "<think>\n\n/reject 太短\n\n</think>\n/sign");
  expect(await recorded("Signed")).toHaveLength(1);
});

test.each(["`/ack`", "```\n/ack\n```\n<!-- sent by a tool -->", "/ack\\n开始写", "✅ /ack"])(
  "the owner acknowledges with %j",
  async (text) => {
    const { team, issue, recorded } = await dispatched();
    await team.writer.comment(issue, text);
    expect(await recorded("Acknowledged")).toHaveLength(1);
  },
);

test("a rejection behind a label holds the stage, and is answered with the form to post", async () => {
  const { team, issue, pull } = await handedIn();
  await team.checker.comment(pull, "**结论：** /reject 太短");
  expect([...team.replies(pull), ...team.replies(issue)].join("\n")).toContain("/reject 太短");
  await team.deputy.comment(pull, "/sign\n/lock");
  expect(issue.labels).toContain("stage:A-draft");
});

test("a dispatch whose Chinese became question marks is answered with the cause", async () => {
  const team = await startTeam();
  const issue = await team.lead.openIssue(team.hub, { title: "第一章" });
  await team.lead.comment(issue, dispatchText().replace(/[^ -~\n]/g, "?"));
  expect(team.lastReply(issue)).toMatch(/garbled-text/);
  expect(team.lastReply(issue)).toMatch(/UTF-8/);
});

test("a rejection at C goes back to the stage that its flag names", async () => {
  const { team, issue, pull, recorded } = await handedIn();
  await team.checker.comment(pull, "/sign\n/lock");
  await team.editor.comment(issue, "/ack");
  await team.editor.push(team.hub, "one", { "chapters/01.md": "入夜，雨落了下来" });
  await team.checker.comment(pull, "/sign\n/lock");
  await team.checker.comment(issue, "/ack");
  expect(issue.labels).toContain("stage:C-audit");
  await team.checker.comment(pull, "/reject --to A 结尾不对");
  expect(issue.labels).toContain("stage:A-draft");
  expect(await recorded("Rejected")).toMatchObject([{ reason: "结尾不对" }]);
});

/** The first command that the bot's last reply offers. */
const offered = (team, thread) => /^```\w*\n(.*?)\n```/ms.exec(team.lastReply(thread))[1];

test.each([false, true])("untidy rejections take a pass back, and their advice works, polling: %s", async (poll) => {
  const team = await startTeam({ poll });
  const work = await team.begin();
  const { pull } = work;
  await team.reach(work, "done");
  await team.checker.comment(pull, "<think>\nhm\n</think>\n<answer>\n/reject 太短\n</answer>");
  expect(team.gate(pull)).toBe("in_progress");
  await team.checker.comment(pull, "/withdraw");
  expect(team.gate(pull)).toBe("success");
  await team.deputy.comment(pull, "From: deputy\nTo: writer\n\n/reject 太短");
  expect(team.gate(pull)).toBe("in_progress");
  await team.deputy.comment(pull, "/withdraw");
  await team.lead.commentOnDiff(pull, "／驳回：太短");
  expect(team.gate(pull)).toBe("in_progress");
  await team.lead.comment(pull, offered(team, pull));
  expect((await team.events()).filter(({ type }) => type === "Rejected")).toMatchObject([{ reason: "太短" }]);
});

test.each([false, true])("a dispatch with a literal \\n is handed back ready to post, polling: %s", async (poll) => {
  const team = await startTeam({ poll });
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText().replaceAll("\n", "\\n") });
  await team.lead.comment(issue, offered(team, issue));
  expect(issue.labels).toContain("stage:A-draft");
});

test("an approval signs though its text has the /sign in an element", async () => {
  const { team, pull, recorded } = await handedIn();
  await team.checker.approve(pull, { body: "<answer>\n/sign\n</answer>" });
  expect(await recorded("Signed")).toHaveLength(1);
});

test("an agent that may not reject is told that the task goes on", async () => {
  const { team, pull } = await handedIn();
  await team.editor.comment(pull, "/reject 太短");
  expect(team.lastReply(pull)).toMatch(/not-allowed.*can still pass and merge.*checker-1/s);
});

test.each([false, true])("with no task too, a rejection beats an approval of its second, polling: %s", async (poll) => {
  const team = await startTeam({ poll });
  await team.writer.push(team.hub, "loose", { "notes.md": "x" });
  const pull = await team.writer.openPull(team.hub, { head: "loose" });
  await team.pass(5000);
  const lead = team.sandbox.user("lead-account");
  lead.commentOnDiff(pull, "/reject 这段不对");
  lead.approve(pull);
  await team.sweep();
  await team.pass(5000);
  expect(team.gate(pull)).toBe("failure");
  await team.lead.comment(pull, offered(team, pull));
  expect(team.gate(pull)).toBe("success");
});

test("in a discussion, words that resemble a dispatch are a turn", async () => {
  const team = await startTeam();
  const thread = await team.writer.openIssue(team.hub, { title: "bifrostForm 这样写行吗" });
  await team.writer.comment(thread, dispatchText().replaceAll("\n", "；"));
  expect((await team.events()).filter(({ type }) => type === "SessionTurnTaken")).toHaveLength(2);
});
