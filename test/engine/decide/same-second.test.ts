import { expect, test } from "vitest";
import { readWebhook } from "../../../src/github/webhooks/read-webhook.ts";
import { dispatchText, fullPlan, startTeam } from "../../support/team.ts";

const users = ({ sandbox }) => ({
  lead: sandbox.user("lead-account"),
  writer: sandbox.user("writer-account"),
  editor: sandbox.user("editor-account"),
  checker: sandbox.user("checker[bot]"),
});

test("an act that needs another of the same second counts, whichever arrives first", async () => {
  const team = await startTeam();
  const { lead, writer, editor, checker } = users(team);
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: "" });
  await team.backwards(() => {
    lead.comment(issue, fullPlan());
    writer.comment(issue, "/ack");
  });
  await team.writer.push(team.hub, "work", { "chapters/01.md": "初稿" });
  const pull = await team.writer.openPull(team.hub, { head: "work", title: "第一章", body: `任务: #${issue.number}` });
  expect(team.verdict(pull).next).toMatchObject({ action: "work", agent: "writer" });

  await team.pass(1000);
  checker.approve(pull);
  checker.label(pull, "@lock");
  editor.comment(issue, "/ack");
  editor.comment(pull, "/sign");
  await team.settle();
  expect(team.verdict(pull).next).toEqual({ action: "sign", agent: "checker-1", stage: "B-refine" });
  expect([issue, pull].flatMap(team.replies).join()).not.toContain("Not done");

  await team.pass(1000);
  writer.comment(issue, "/lock");
  editor.comment(issue, "/lock");
  await team.settle();
  expect(team.replies(issue).filter((reply) => reply.includes("not-allowed"))).toHaveLength(2);
});

test("a rejection waits for an /ack of its second, but not for a signature, and counts once", async () => {
  const team = await startTeam();
  const { writer, checker } = users(team);
  const { issue, pull } = await team.begin();
  await team.pass(1000);
  checker.comment(pull, "/reject 太短");
  checker.comment(pull, "/reject 真的太短");
  writer.comment(issue, "/ack");
  await team.settle();
  expect(team.failures()).toHaveLength(1);

  await team.checker.comment(pull, "/reject 还是太短");
  await team.pass(1000);
  await team.unheard(() => {
    writer.comment(issue, "/ack");
    team.sandbox.user("deputy-account").comment(pull, "/sign\n/lock");
  });
  checker.comment(pull, "/reject 离题");
  await team.settle();
  expect(team.failures()).toHaveLength(3);
  expect(team.verdict(pull)).toMatchObject({ stage: "A-draft", signatures: [] });
});

test("a dismissal whose webhook is late still goes before the lock that followed it", async () => {
  const team = await startTeam();
  const task = await team.begin();
  await team.reach(task, "D-sign");
  const review = await team.lead.approve(task.pull);
  team.sandbox.webhooks.hold();
  await team.lead.dismiss(review);
  await team.lead.comment(task.pull, "/lock");
  await team.pass(5000);
  // Both are stored before either is taken, as happens when the bot is busy.
  for (const { event, body } of team.sandbox.webhooks.dropHeld()) {
    const { incoming } = await readWebhook(event, JSON.parse(body), undefined, team.clock.time);
    await team.store.inbox.add(incoming, team.clock.time);
  }
  await team.settle();
  expect(team.gate(task.pull)).toBe("in_progress");
  expect(team.lastReply(task.pull)).toContain("not-signed");
});

test("an accepted command that changes no card of its thread gets a reaction", async () => {
  const team = await startTeam();
  const { lead, writer, hub } = team;
  const reactions = async (action) => (await team.callsFor(action)).filter(({ path }) => path.endsWith("/reactions"));
  const pending = await lead.openIssue(hub, { title: "以后再说", body: "", labels: ["task"] });
  expect(await reactions(() => lead.comment(pending, "/cancel"))).toHaveLength(1);

  const held = await lead.openIssue(hub, { title: "第一章", body: dispatchText() });
  await writer.push(hub, "fix", { "chapters/01.md": "顺手改" });
  const pull = await writer.openPull(hub, { head: "fix", title: "顺手改", body: "" });
  for (const command of ["/unlock", "/sign", `/cancel #${held.number}`])
    expect(await reactions(() => lead.comment(pull, command))).toHaveLength(1);
});
