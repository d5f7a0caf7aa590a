import { expect, test } from "vitest";
import { dispatchText, fullPlan, startTeam } from "../../support/team.ts";

test("webhooks that arrive last first, or twice, are applied in the order that things happened", async () => {
  const team = await startTeam();
  const { lead, writer, editor, checker, hub, sandbox } = team;
  const { issue, pull } = await team.backwards(async () => {
    const task = await team.begin();
    await writer.comment(task.pull, "/sign");
    return task;
  });
  expect(team.verdict(pull).next).toMatchObject({ action: "sign", agent: "checker-1" });
  await team.backwards(async () => {
    await checker.approve(pull);
    await checker.label(pull, "@lock");
  });
  expect(team.verdict(pull).stage).toBe("B-refine");
  await team.backwards(async () => {
    await editor.comment(issue, "/ack");
    await checker.comment(pull, "/sign\n/lock");
  });
  expect(team.verdict(pull).stage).toBe("C-audit");
  expect([issue, pull].flatMap(team.replies).join()).not.toContain("Not done");

  await team.reach({ issue, pull }, "done");
  await lead.merge(pull);
  const [events, written] = [await team.events(), team.writes().length];
  for (const delivery of [...sandbox.webhooks.deliveries]) sandbox.webhooks.redeliver(delivery);
  await team.settle();
  expect(await team.events()).toEqual(events);
  expect(team.writes().slice(written)).toEqual([]);
  expect(hub.read("OVERVIEW.md")).not.toContain("FAIL");
});

test("an objection beats a signature made in the same second, even if its webhook is lost", async () => {
  const team = await startTeam();
  const task = await team.begin();
  await team.reach(task, "D-sign");
  await team.pass(1000);
  team.sandbox.webhooks.hold();
  team.sandbox.user("lead-account").comment(task.pull, "/sign\n/lock");
  team.sandbox.user("deputy-account").comment(task.issue, "/reject 结尾不对");
  team.sandbox.webhooks.release([0]);
  await team.settle();
  expect(team.verdict(task.pull)).toMatchObject({ stage: "C-audit", conclusion: "in_progress" });
  expect([...team.hub.checkRuns.values()].filter(({ conclusion }) => conclusion === "success")).toEqual([]);
});

test("no dismissal, push or old commit leaves a signature standing", async () => {
  const team = await startTeam();
  const { lead, writer, checker, hub } = team;
  const { issue, pull, branch } = await team.begin();
  const signatures = () => team.verdict(pull).signatures;
  await checker.approve(pull);
  await lead.dismiss(await checker.requestChanges(pull, { body: "太短" }));
  await writer.comment(issue, "/ack");
  expect(signatures()).toEqual([]);

  const review = await checker.approve(pull);
  expect(signatures()).toHaveLength(1);
  await lead.dismiss(review);
  expect(signatures()).toEqual([]);

  await checker.approve(pull);
  await team.unheard(async () => lead.dismiss(await checker.requestChanges(pull, { body: "等等" })));
  await checker.label(pull, "@lock");
  expect(team.verdict(pull)).toMatchObject({ stage: "A-draft", signatures: [] });

  // That was a rejection all the same, so the rework must be acknowledged.
  await writer.comment(issue, "/ack");
  const old = pull.headSha;
  await checker.approve(pull);
  await writer.push(hub, branch, { "chapters/01.md": "二稿" });
  await checker.approve(pull, { commit: old });
  expect(team.lastReply(pull)).toContain("content-changed");
  expect(signatures()).toEqual([]);
});

test("a review found late counts only for content that was recorded before it", async () => {
  const team = await startTeam({ sandbox: { repointReviews: true } });
  const { writer, checker, hub } = team;
  const { pull, branch } = await team.begin();
  await team.stop();
  await checker.approve(pull);
  await writer.push(hub, branch, { "chapters/01.md": "掉包" }, { from: "main", force: true });
  await team.pass(1000);
  await team.start();
  expect(team.verdict(pull).signatures).toEqual([]);
  expect(team.lastReply(pull)).toContain(`/sign A ${pull.headSha}`);

  await team.unheard(() => checker.approve(pull));
  await team.sweep();
  expect(team.verdict(pull).signatures).toHaveLength(1);
});

test("catch-up obeys what was said while the bot was down, unless it was edited since", async () => {
  const team = await startTeam();
  const { lead, writer, stranger, hub } = team;
  await team.stop();
  const { issue, pull } = await team.begin();
  await stranger.editComment(await lead.comment(issue, "写得不错"), "/cancel");
  const tampered = await lead.openIssue(hub, { title: "随便聊聊", body: "你好" });
  await team.pass(10_000);
  await stranger.editIssue(tampered, { body: dispatchText({ output: "x.md" }) });
  await team.start();
  expect(team.verdict(pull).next).toMatchObject({ action: "work", agent: "writer" });
  expect(team.replies(issue).join()).toContain("edited-comment");
  expect(team.lastReply(tampered)).toContain("edited-comment");
  expect(await team.task(tampered)).toBeUndefined();

  await team.unheard(() => writer.comment(pull, "/sign"));
  await team.pass(60_000);
  expect(team.verdict(pull).next.action).toBe("sign");
});

test("polling reads nothing from before the installation, and an idle sweep costs an installation nothing", async () => {
  const team = await startTeam({ poll: true, env: { WEBHOOK_SECRET: "" } });
  const { lead, sandbox } = team;
  const files = { ".github/paidan.yml": team.hub.read(".github/paidan.yml") };
  const other = sandbox.createRepo("other/collab", { files, installation: null });
  const old = await lead.openIssue(other, { title: "旧事", body: fullPlan() });
  await lead.comment(old, dispatchText());
  await team.pass(5000);
  sandbox.install("other", [other]);
  const recent = await lead.openIssue(other, { title: "新事", body: fullPlan() });
  await team.pass(60_000);
  expect(team.said(old)).toEqual([]);
  expect(team.card(recent)).toContain("A-draft");

  const { issue } = await team.begin();
  for (let count = 0; count < 70; count++) sandbox.user("writer-account").comment(issue, `进度 ${count}`);
  await team.pass(6 * 60_000);
  await team.writer.comment(issue, "还在写");
  await team.pass(60_000);
  expect(await team.store.notes.get(0, `watermark:${team.hub.id}`)).toBeGreaterThan(Date.parse(issue.createdAt));
  const idle = await team.callsFor(() => team.pass(60_000));
  expect(idle.length).toBeGreaterThan(0);
  // The App's own token is new each time, so its ETag never holds. That call is not charged to an installation.
  expect(idle.filter(({ status }) => status !== 304).map(({ path }) => path)).toEqual(["/app/installations"]);
});
