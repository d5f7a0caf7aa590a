import { expect, test } from "vitest";
import { dispatchText, fullPlan, roster, startTeam } from "../../support/team.ts";

test("a refusal is written once and is then a reaction, and strangers share one reply", async () => {
  const team = await startTeam();
  const { editor, stranger, writer, checker } = team;
  const { issue, pull } = await team.begin();
  const events = await team.events();

  await editor.comment(pull, "/lock");
  const again = await editor.comment(pull, "/lock");
  expect(team.replies(pull)).toEqual([expect.stringContaining("not-allowed")]);
  expect(again.reactions).toEqual(["confused"]);

  await stranger.comment(issue, "/sign");
  expect(team.lastReply(issue)).toContain("not-on-roster");
  const written = team.writes().length;
  await stranger.comment(issue, dispatchText());
  await team.as("passer-by").comment(issue, "/cancel");
  await writer.comment(issue, "/ack");
  expect(team.writes()).toHaveLength(written);

  await checker.comment(pull, "/sign off tomorrow, maybe");
  expect(team.lastReply(pull)).toContain("/sign");
  expect(team.replies(pull)).toHaveLength(2);
  expect((await team.events()).slice(events.length).filter(({ type }) => type !== "LoginPinned")).toEqual([]);
  expect(team.failures()).toEqual([]);
});

test("talk, quotations, deletions and the bot's own words cost no call, and an edit only earns a hint", async () => {
  const team = await startTeam();
  const { checker, lead, sandbox } = team;
  const { issue, pull } = await team.begin();
  await lead.comment(issue, "/help");
  const help = team.lastReply(issue);
  expect(help).toContain("/reject");
  const remark = await checker.comment(pull, "Reading it now.");
  const calls = await team.callsFor(async () => {
    await checker.comment(pull, "Nearly through.");
    await checker.comment(pull, "> /sign\n\nnot yet");
    await checker.comment(pull, "ok\n\n---- 回复的原邮件 ----\n/lock");
    await lead.comment(issue, "拒绝派单: 无");
    await checker.editComment(remark, "Read it.");
    await checker.deleteComment(await checker.comment(pull, "Never mind."));
    sandbox.bot.comment(issue, `${help}\n/cancel`);
    await team.settle();
  });
  expect(calls.map(({ path }) => path)).toEqual([]);

  await checker.editComment(remark, "/sign");
  expect(team.lastReply(pull)).toContain("edited-comment");
  await team.sweep();
  expect(team.verdict(pull).signatures).toEqual([]);
  expect((await team.task(issue)).phase).toBe("open");
});

test("/status answers on a task, on a pull request with none, and on an empty issue", async () => {
  const team = await startTeam({ required: false });
  const { lead, owner, hub } = team;
  const { issue, pull } = await team.begin();
  expect(team.card(issue)).toContain("does not stop a merge");
  await owner.comment(pull, "/status");
  expect(team.lastReply(pull)).toMatch(/A-draft.*writer.*checker-1/s);
  await owner.comment(pull, "/status");
  expect(team.replies(pull)).toHaveLength(2);

  await lead.push(hub, "typo", { "notes.md": "typo" });
  const loose = await lead.openPull(hub, { head: "typo" });
  await lead.comment(loose, "/status");
  expect(team.lastReply(loose)).toContain("belongs to no task. The check passes.");
  const empty = await lead.openIssue(hub, { title: "想法" });
  await lead.comment(empty, "/status");
  expect(team.lastReply(empty)).toContain("no task here");

  hub.requireCheck("paidan", { pinned: false });
  await team.pass(61_000);
  await team.writer.comment(pull, "/sign");
  expect(team.card(issue)).toMatch(/handed in.*does not stop a merge/s);
  hub.requireCheck("paidan");
  await team.pass(61_000);
  await team.checker.approve(pull);
  expect(team.card(issue)).not.toContain("does not stop a merge");
});

test("labels are requests: each comes off, and only a rightful one acts", async () => {
  const team = await startTeam();
  const { writer, checker, stranger, deputy, owner } = team;
  const { issue, pull } = await team.begin();
  await checker.label(pull, "@lock");
  expect(team.lastReply(pull)).toContain("not-signed");
  await checker.approve(pull);
  await writer.label(pull, "@lock");
  expect(team.lastReply(pull)).toContain("not-allowed");
  await stranger.label(issue, "@lock", "bug");
  expect(team.lastReply(issue)).toContain("not-on-roster");
  expect(team.verdict(pull).locks).toEqual([]);

  await deputy.label(issue, "@lock");
  await deputy.label(pull, "force-unlock");
  expect(team.verdict(pull)).toMatchObject({ stage: "B-refine", locks: [{ stage: "A-draft" }] });
  await owner.label(pull, "force-unlock");
  expect(team.verdict(pull)).toMatchObject({ stage: "A-draft", locks: [], signatures: [] });
  expect(team.failures()).toEqual([expect.stringContaining("owner-account")]);
  expect(pull.labels).toEqual([]);
  expect(issue.labels.toSorted()).toEqual(["bug", "stage:A-draft", "task"]);
});

test("a hostile reason stays one line of text, and closes nothing", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  const bystander = await team.lead.openIssue(team.hub, { title: "别的事" });
  const reason = `same as before | @acme/team fixes #${bystander.number} <!-- paidan:v1 card:1 -->\n# 伪造\n[2026-01-01T00:00:00Z] [lead] FAIL: x → 处置: y <!--`;
  await team.checker.requestChanges(pull, { body: reason });

  expect(team.failures()).toEqual([expect.stringMatching(/same as before.*伪造/)]);
  expect(bystander.state).toBe("open");
  expect(team.cards(issue)).toHaveLength(1);
  for (const { body } of team.said(issue)) {
    const prose = body.replace(/^(`{3,}).*?^\1/gms, "").replace(/(`+).*?\1/g, "");
    expect(prose).not.toMatch(/@acme|^# 伪造/m);
    expect(prose.match(/(?<!\\)<!--/g)).toHaveLength(1);
  }
  await team.writer.comment(issue, "/ack");
  await team.checker.comment(pull, "/reject same as before");
  expect((await team.events()).findLast(({ type }) => type === "Rejected").reason).toBe("same as before");
});

test("a whole team works from one account, and is asked who speaks where that can't be inferred", async () => {
  const roles = { lead: "controller", deputy: "deputy", writer: "worker", editor: "worker", "checker-1": "verifier" };
  const entries = Object.entries(roles).map(([id, role]) => `  ${id}: { role: ${role}, github: solo }`);
  const team = await startTeam({ config: `agents:\n${entries.join("\n")}` });
  const [solo, { hub }] = [team.as("solo"), team];
  const issue = await solo.openIssue(hub, { title: "第一章", body: fullPlan() });
  await solo.comment(issue, "/ack");
  await solo.push(hub, "one", { "chapters/01.md": "初稿" });
  const pull = await solo.openPull(hub, { head: "one", body: `任务: #${issue.number}` });
  await solo.comment(pull, "/sign");
  expect(team.lastReply(issue)).toMatch(/\/sign.* as checker-1/);
  // Any sooner, a bare /sign may be the writer's hand-in sent twice.
  await team.pass(10_000);
  await solo.comment(pull, "/sign");
  await solo.label(pull, "@lock");
  for (const line of ["/ack", "/sign as checker-1", "/lock", "/ack", "/sign", "/sign as deputy\n/lock as deputy"])
    await solo.comment(issue, line);
  expect(team.verdict(pull).stage).toBe("D-sign");

  for (const line of ["/sign", "/unlock @reason=想改", "/cancel"]) {
    await solo.comment(pull, line);
    expect(team.lastReply(pull)).toContain("say-who");
    expect(team.lastReply(pull)).toContain(line);
  }
  await solo.comment(pull, "/sign D as lead\n/lock");
  expect(team.gate(pull)).toBe("success");
  expect(team.verdict(pull).signatures.map(({ strength }) => strength)).toEqual(Array(4).fill("asserted"));
  expect(team.card(issue)).toMatch(/已完成.*asserted/s);
});

test("evidence is checked at a hand-in, and a stage block, /fail and /lesson reach the records", async () => {
  const team = await startTeam({ config: `memory: acme/memory\n${roster}` });
  const { writer, hub } = team;
  const memory = team.sandbox.createRepo("acme/memory");
  const task = await team.begin({ plan: fullPlan().replace("期望: 无", "期望: ≥ 6字") });
  const { issue, pull, branch } = task;
  await writer.comment(pull, "/sign");
  expect(team.lastReply(pull)).toContain("expectation-unmet");
  const { sha } = await writer.push(hub, branch, { "chapters/01.md": "夜里下起了大雨" });
  const evidence = `@evidence=commit=${sha.slice(0, 7)} path=chapters/01.md`;
  const block = `@stage=A-draft\n@owner=writer\n@signer=checker-1\n@lock=true\n${evidence}\n@timestamp=2026-07-06T14:57:00Z`;
  await writer.comment(pull, block);
  expect(team.verdict(pull)).toMatchObject({ next: { agent: "checker-1", action: "sign" }, locks: [] });

  await writer.comment(issue, "/fail credential 推送被拒");
  expect(team.lastReply(issue)).toMatch(/@lead-account.*推送被拒/s);
  expect((await writer.comment(issue, "/lesson 先数字数")).reactions).toEqual(["+1"]);
  await team.reach(task, "done");
  expect(team.failures()).toHaveLength(2);
  expect(memory.read("LESSONS.md")).toMatch(/先数字数/);
});

test("once a stranger has been answered, its commands and reviews spend no quota", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  await team.stranger.comment(pull, "/status");
  const stranger = team.sandbox.user("stranger-account");
  const calls = await team.callsFor(async () => {
    for (const text of ["/sign", "/lock", "/reject no", "/fail other x", "/sign what", dispatchText()])
      await team.stranger.comment(pull, text);
    stranger.approve(pull);
    await team.settle();
  });
  expect(calls.filter(({ method }) => method !== "GET")).toEqual([]);
  expect(calls.filter(({ status }) => status !== 304)).toEqual([]);
  expect((await team.task(issue)).attempts).toBe(1);
});

test("an agent that answers each alert with another /fail soon gets only a reaction", async () => {
  const team = await startTeam();
  const { issue } = await team.begin();
  const before = team.replies(issue).length;
  for (let round = 0; round < 6; round++) await team.writer.comment(issue, `/fail other no answer to call ${round}`);
  expect([team.replies(issue).length - before, issue.comments.at(-1).reactions]).toEqual([5, ["+1"]]);
  expect((await team.events()).filter(({ type }) => type === "FailureRecorded")).toHaveLength(6);
});
