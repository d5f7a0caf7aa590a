import { expect, test } from "vitest";
import { bifrost } from "../../client/support.ts";
import { discussingRoster, teamWithTokens } from "../../server/api/support.ts";
import { dispatchText, startTeam } from "../../support/team.ts";

const id = ["--session-id", "bifrostPlot"];
const summary = (judgement) => `【协作汇总】\n一致的观点: 要短\n分歧点: 结尾\n我的综合判断: ${judgement}`;
const sessionOf = (team) => team.store.state(team.hub.id).get("session", "bifrostplot");
const said = async (team) => (await sessionOf(team)).turns.map(({ by, message }) => `${by.agent}: ${message}`);

test.for([{ poll: false }, { poll: true }])(
  "a discussion in comments, to its conclusion and back (poll: $poll)",
  async ({ poll }) => {
    const team = await startTeam({ poll, required: false });
    const memory = team.sandbox.createRepo("acme/memory");
    await team.lead.push(team.hub, "main", { ".github/paidan.yml": `${discussingRoster}memory: acme/memory\n` });
    await team.pass(61_000);
    const issue = await team.writer.openIssue(team.hub, { title: "bifrostPlot: 结尾", body: "为什么要开放式?" });
    expect(issue.labels).toEqual(["bifrost"]);
    expect(team.lastReply(issue)).toMatch(/溯本.*@lead-account/s);
    await team.stranger.comment(issue, "drive-by");
    await team.lead.comment(issue, "开放式结尾让读者自己补完故事, the same as writer");
    expect(team.lastReply(issue)).toContain("@writer-account");
    for (const [who, text, code] of [
      ["lead", dispatchText(), "dispatch-in-session"],
      ["lead", summary("我的"), "not-asker"],
      ["writer", "【协作汇总】\n一致的观点: 要短", "missing-section"],
      ["writer", summary("开放式结尾，让读者自己补完故事。"), "copied-judgement"],
      ["writer", "长".repeat(8001), "message-too-long"],
    ]) {
      await team[who].comment(issue, text);
      expect(team.lastReply(issue)).toContain(code);
    }
    expect(await said(team)).toEqual([
      "writer: 结尾\n\n为什么要开放式?",
      "lead: 开放式结尾让读者自己补完故事, the same as writer",
    ]);
    expect(await team.task(issue)).toBeUndefined();

    await team.writer.comment(issue, summary("收住主线,留一条支线"));
    expect([issue.state, team.lastReply(issue)]).toEqual(["closed", expect.stringContaining("not as a consensus")]);
    expect(memory.read("LESSONS.md")).toContain("收住主线,留一条支线");
    const next = await team.editor.openIssue(team.hub, {
      title: "bifrostPlotTwist",
      body: "/bifrost bifrostPlotTwist target=ls1 反转?",
    });
    expect(team.lastReply(next)).toMatch(/bifrostPlot #1, writer: 收住主线.*@deputy-account/s);
    await team.deputy.comment(issue, "还有一点");
    expect(issue.state).toBe("open");
  },
);

test("however many race to open an id, it has one issue, and the others close with a link", async () => {
  const { team, writer, editor, deputy } = await teamWithTokens();
  const asks = [writer, editor, deputy].map((agent, n) =>
    agent.http(`/sessions/${n ? "bifrostPLOT" : "bifrostPlot"}/messages`, { message: `q${n}` }),
  );
  await Promise.race(asks);
  const second = team.sandbox.user("spare-account").openIssue(team.hub, { title: "BIFROSTplot", body: "q3" });
  await Promise.all(asks);
  await team.settle();
  const [thread, ...others] = team.hub.issues.filter(({ state }) => state === "open");
  expect([thread.labels, others, (await sessionOf(team)).issue]).toEqual([["bifrost"], [], thread.number]);
  expect([second.state, team.replies(second)]).toEqual(["closed", [expect.stringContaining(`#${thread.number}`)]]);
  expect(
    team
      .replies(thread)
      .map((body) => /^`<\w+>`.*\n(q\d)\n/s.exec(body)[1])
      .sort(),
  ).toEqual(["q0", "q1", "q2", "q3"]);
});

test("lost answers from GitHub open no second issue, and turns stay single and in order", async () => {
  const { team, writer, lead } = await teamWithTokens({ troubled: true });
  const broken = new Set();
  team.sandbox.intercept(({ method, path }) =>
    method === "POST" && path.includes("/issues") && !broken.has(path) && broken.add(path)
      ? { status: 502, when: "after" }
      : undefined,
  );
  await writer.http("/sessions/bifrostPlot/messages", { message: "first" });
  await lead.http("/sessions/bifrostPlot/messages", { message: "second" });
  for (let minutes = 0; minutes < 4; minutes++) await team.pass(60_000);
  expect([broken.size, team.hub.issues.length]).toEqual([2, 1]);
  expect(team.replies(team.hub.issues[0]).map((body) => /first|second/.exec(body)[0])).toEqual(["first", "second"]);
});

test("the issue's author is the asker even if a comment's webhook overtakes its own", async () => {
  const team = await startTeam();
  team.sandbox.webhooks.hold();
  const issue = team.sandbox.user("writer-account").openIssue(team.hub, { title: "bifrostPlot", body: "q" });
  team.sandbox.webhooks.dropHeld();
  team.sandbox.webhooks.release();
  await team.lead.comment(issue, "a");
  expect(await said(team)).toEqual(["writer: q", "lead: a"]);
});

test("only the asker or the controller ends a session by closing its issue; a deleted one is replaced", async () => {
  const team = await startTeam();
  const other = await team.lead.openIssue(team.hub, { title: "elsewhere" });
  await team.writer.comment(other, "/bifrost bifrostPlot q");
  const thread = team.hub.issues.at(-1);
  await team.editor.close(thread);
  expect([thread.state, team.lastReply(thread)]).toEqual(["open", expect.stringContaining("not-asker")]);
  await team.lead.close(thread);
  expect(team.lastReply(thread)).toContain("no summary");
  await team.owner.deleteIssue(thread);
  await team.writer.comment(other, "/bifrost bifrostPlot again");
  const replacement = team.hub.issues.at(-1);
  expect([replacement.number, (await sessionOf(team)).issue]).toEqual([3, 3]);
  team.sandbox.webhooks.hold();
  team.sandbox.user("owner-account").deleteIssue(replacement);
  team.sandbox.webhooks.dropHeld();
  team.sandbox.webhooks.release();
  await team.writer.comment(other, "/bifrost bifrostPlot unnoticed");
  await team.pass(1000);
  // The refused comment is looked for twice, first on the deleted thread and then on the new one.
  for (const _ of ["deleted", "new"]) await team.pass(4000);
  expect(team.lastReply(team.hub.thread(4))).toContain("unnoticed");
});

test("the command asks several targets, is answered, and concludes", async () => {
  const { team, writer, lead, deputy, editor } = await teamWithTokens();
  const asking = bifrost(writer.env(), [
    ...id,
    "--message",
    "真的要两条线吗",
    "--target",
    "ls1,ls2",
    "--speaker",
    "小写",
    "--json",
  ]);
  const [passing] = (await lead.client().inbox({ wait: 30 })).items;
  expect(passing).toMatchObject({
    action: "pass-round",
    command: "bifrost --session-id bifrostPlot --target deputy,editor",
  });
  await lead.bifrost(...passing.command.split(" ").slice(1));
  expect(await deputy.inbox()).toMatchObject([
    { action: "answer", turn: { message: "真的要两条线吗", speaker: "小写" }, lens: { name: "破执" } },
  ]);
  expect((await deputy.bifrost(...id, "--message", "一条就够")).json.status).toBe("accepted");
  expect((await asking).json).toMatchObject({ status: "answered", answer: { agent: "deputy", message: "一条就够" } });
  expect((await writer.bifrost(...id, "--wait")).json.answer.message).toBe("一条就够");

  const again = await writer.bifrost(...id, "--message", "再想想", "--target", "ls2", "--timeout", "0.5");
  expect(again.json.status).toBe("accepted");
  expect((await editor.inbox())[0].earlier).toHaveLength(3);
  await writer.bifrost(...id, "--message", "不看前文", "--no-context", "--no-wait");
  expect(await editor.inbox()).toMatchObject([{ turn: { message: "不看前文" }, earlier: [] }]);
  expect((await lead.bifrost(...id, "--message", dispatchText())).json.error.code).toBe("dispatch-in-session");
  expect((await lead.bifrost("--list")).json.sessions).toMatchObject([
    { id: "bifrostPlot", issue: 1, asker: "writer" },
  ]);

  expect((await writer.bifrost(...id, "--message", summary("合成一条"))).json.session.status).toBe("closed");
  expect([team.hub.issues[0].state, await editor.inbox(), (await lead.bifrost("--list")).json.sessions]).toEqual([
    "closed",
    [],
    [],
  ]);
  expect(team.lastReply(team.hub.issues[0])).toMatch(/^`<writer>`.*我的综合判断: 合成一条/s);
});

test("a silent session leaves the inbox after a day, and the next message wakes the same thread", async () => {
  const { team, writer, lead } = await teamWithTokens();
  await writer.bifrost(...id, "--message", "q", "--no-wait");
  await team.pass(24 * 3600_000);
  expect([(await lead.bifrost(...id)).json.status, await lead.inbox()]).toEqual(["dormant", []]);
  await team.lead.comment(team.hub.issues[0], "late answer");
  expect([(await writer.inbox())[0].action, team.hub.issues.length]).toEqual(["conclude", 1]);
  expect((await writer.bifrost(...id, "--close")).json.session.status).toBe("closed");
});

test("messages queued while the server is down are posted once and in order, though two flush at once", async () => {
  const { team, writer } = await teamWithTokens();
  await team.stop();
  for (const message of ["one", "two", "three"])
    expect((await writer.bifrost(...id, "--message", message)).json.status).toBe("queued");
  await team.start();
  const flushes = await Promise.all([1, 2].map(() => bifrost(writer.env(), ["--flush-queue", "--json"])));
  await team.settle();
  expect(flushes[0].json.sent + flushes[1].json.sent).toBe(3);
  expect(await said(team)).toEqual(["writer: one", "writer: two", "writer: three"]);
  expect(team.replies(team.hub.issues[0])).toHaveLength(3);
});

test("on a shared login the asker says who it is, and after that it is whoever has the turn", async () => {
  const team = await startTeam({ config: discussingRoster.replace(/github: \w+-account/g, "github: team-account") });
  const account = team.as("team-account");
  const issue = await account.openIssue(team.hub, { title: "bifrostPlot", body: "q" });
  const advice = /```\n(.*?)\n```/s.exec(team.lastReply(issue))[1];
  expect(advice).toBe("/bifrost bifrostPlot q as <agent>");
  await account.comment(issue, advice.replace("<agent>", "writer"));
  await account.comment(issue, "a");
  await account.comment(issue, "aside as editor\nmore");
  expect(await said(team)).toEqual(["writer: q", "lead: a", "editor: aside\nmore"]);
});
