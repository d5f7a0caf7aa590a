import { expect, test } from "vitest";
import { dispatchText, startTeam } from "../support/team.ts";

// Each of these was first met by chance, in the simulation.

/** Meets the next calls that fit with these faults, one each. */
function next({ sandbox }, fits, ...faults) {
  sandbox.intercept((call) => (fits(call) ? faults.shift() : undefined));
}

async function dispatched(team, fields) {
  return team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText(fields) });
}

test("a comment that somebody else edits in its own second is not obeyed when it is found later", async () => {
  const team = await startTeam();
  const { issue } = await team.begin();
  await team.pass(5000);
  await team.unheard(() => {
    const comment = team.sandbox.user("checker[bot]").comment(issue, "在看");
    team.sandbox.user("writer-account").editComment(comment, `/sign A ${team.hub.head(`task-${issue.number}`)}`);
  });
  await team.pass(120_000);
  await team.sweep();
  expect((await team.events()).map(({ type }) => type)).not.toContain("Signed");
  expect(team.lastReply(issue)).toContain("edited-comment");
});

test("a rate limit on GraphQL does not make an unedited comment count as edited", async () => {
  const team = await startTeam({ poll: true, troubled: true });
  const issue = await dispatched(team);
  team.sandbox.setLag({ stamps: 1 });
  const limit = { status: 403, message: "Secondary rate limit.", headers: { "retry-after": "2" } };
  next(team, ({ path }) => path === "/graphql", limit, limit);
  await team.writer.comment(issue, "/ack");
  for (let round = 0; round < 3; round++) await team.pass(2000).then(team.sweep);
  expect((await team.events()).map(({ type }) => type)).toContain("Acknowledged");
});

test("a hand-in is not faulted for an old draft when the push's webhook is lost and every read is behind", async () => {
  const team = await startTeam();
  const { issue, branch } = await team.begin({ plan: dispatchText({ expect: "结构: 结尾" }) });
  const writer = team.sandbox.user("writer-account");
  await team.pass(60_000);
  team.sandbox.setLag({ headsMs: 2000, refsMs: 2000 });
  await team.unheard(() => writer.push(team.hub, branch, { "chapters/01.md": "# 结尾\n" }));
  writer.comment(issue, "/sign");
  await team.settle();
  const types = (await team.events()).map(({ type }) => type);
  expect([types.includes("HandedIn"), types.includes("FailureRecorded")]).toEqual([true, false]);
});

test("a hand-in waits for a pull request that is listed but can't be read yet", async () => {
  const team = await startTeam({ troubled: true });
  const issue = await dispatched(team);
  const writer = team.sandbox.user("writer-account");
  await team.writer.comment(issue, "/ack");
  await team.unheard(() => {
    writer.push(team.hub, "work", { "chapters/01.md": "初稿" });
    writer.openPull(team.hub, { head: "work", body: `任务: #${issue.number}` });
    writer.comment(issue, "/sign");
  });
  await team.pass(10_000);
  const stop = team.sandbox.intercept(({ path }) => (path.includes("/compare/") ? { status: 404 } : undefined));
  await team.sweep();
  stop();
  for (let round = 0; round < 3; round++) await team.pass(1000);
  expect(team.replies(issue).join()).not.toContain("no-pull-request");
  expect((await team.events()).map(({ type }) => type)).toContain("HandedIn");
});

test("a card whose answer was lost is not posted twice, though GitHub lists it once and then denies it", async () => {
  const team = await startTeam({ troubled: true });
  const isCard = ({ operation, requestBody }) =>
    operation === "issues/create-comment" && /card:/.test(requestBody.body);
  next(team, isCard, { when: "after", status: 502 });
  // Nothing here has a head. This only keeps the card new, for the lists to trail later.
  team.sandbox.setLag({ headsMs: 60_000 });
  const issue = await dispatched(team);
  const hide = () => team.sandbox.setLag({ listsMs: 60_000 });
  next(team, ({ operation }) => operation === "issues/update-comment", { run: hide, status: 404 });
  await team.pass(2000);
  team.sandbox.setLag(false);
  await team.pass(5000);
  expect(team.sandbox.calls.filter(({ status, faulted }) => faulted && status === 404)).toHaveLength(1);
  expect(team.cards(issue)).toHaveLength(1);
});

test("one 404 for the branch's rules puts no warning on the first card", async () => {
  const team = await startTeam();
  next(team, ({ operation }) => operation === "repos/get-branch-rules", { status: 404 });
  expect(team.card(await dispatched(team))).not.toContain("WARNING");
});

test("a login that a pattern covers may ask for the status", async () => {
  const team = await startTeam();
  const issue = await dispatched(team);
  await team.checker.comment(issue, "/status");
  expect(team.lastReply(issue)).not.toContain("Not done");
  expect(team.replies(issue)).toHaveLength(2);
});

test("a repeated rejection that is found after the rework's /ack does not strike the rework", async () => {
  const team = await startTeam();
  const { issue } = await team.begin();
  await team.checker.comment(issue, "/reject 太短");
  await team.pass(1000);
  await team.unheard(() => team.sandbox.user("checker[bot]").comment(issue, "/reject 太短"));
  team.sandbox.user("writer-account").comment(issue, "/ack");
  await team.settle();
  await team.pass(10_000).then(team.sweep);
  const rejections = async () => (await team.events()).filter(({ type }) => type === "Rejected").length;
  expect(await rejections()).toBe(1);
  await team.checker.comment(issue, "/reject 太短");
  expect(await rejections()).toBe(2);
});

test("on a thread so busy that its list is always behind, a /sign still waits for the /ack before it", async () => {
  const team = await startTeam();
  const issue = await dispatched(team);
  const [writer, editor] = ["writer-account", "editor-account"].map((login) => team.sandbox.user(login));
  writer.push(team.hub, "work", { "chapters/01.md": "初稿" });
  await team.writer.openPull(team.hub, { head: "work", body: `任务: #${issue.number}` });
  team.sandbox.setLag({ listsMs: 2000 });
  await team.editor.comment(issue, "/lock");
  for (let second = 0; second < 6; second++) {
    editor.comment(issue, "闲聊");
    await team.pass(1000);
  }
  await team.unheard(() => writer.comment(issue, "/ack"));
  writer.comment(issue, "/sign");
  await team.settle();
  for (let second = 0; second < 4; second++) await team.pass(1000);
  expect((await team.events()).map(({ type }) => type)).toContain("HandedIn");
});

test("a hand-in goes on waiting for its pull request after a long pause in which nothing could be read", async () => {
  const team = await startTeam({ troubled: true });
  const issue = await dispatched(team);
  const writer = team.sandbox.user("writer-account");
  await team.writer.comment(issue, "/ack");
  await team.unheard(() => {
    writer.push(team.hub, "work", { "chapters/01.md": "初稿" });
    writer.openPull(team.hub, { head: "work", body: `任务: #${issue.number}` });
    writer.comment(issue, "/sign");
  });
  await team.pass(10_000);
  const stop = team.sandbox.intercept(({ path }) => (path.includes("/compare/") ? { status: 502 } : undefined));
  await team.sweep();
  await team.pass(30_000);
  stop();
  for (let round = 0; round < 3; round++) await team.pass(5000);
  expect(team.replies(issue).join()).not.toContain("no-pull-request");
  expect((await team.events()).map(({ type }) => type)).toContain("HandedIn");
});

test("a lock that follows a hand-in at once does not freeze the text from before the push", async () => {
  const team = await startTeam();
  const work = await team.begin();
  const { issue, branch } = work;
  await team.reach(work, "B-refine");
  await team.editor.comment(issue, "/ack");
  await team.pass(60_000);
  team.sandbox.setLag({ headsMs: 2000, refsMs: 2000 });
  await team.unheard(() => team.sandbox.user("editor-account").push(team.hub, branch, { "chapters/01.md": "改稿" }));
  team.sandbox.user("editor-account").comment(issue, "/sign");
  await team.settle();
  await team.checker.comment(issue, "/lock");
  await team.pass(10_000).then(team.sweep);
  expect((await team.events()).map(({ type }) => type)).not.toContain("FailureRecorded");
  expect(team.gate(work.pull)).toBe("in_progress");
});

test("lone 404s for the default branch and the roster, some time apart, do not remove the roster", async () => {
  const team = await startTeam({ troubled: true });
  const { issue } = await team.begin();
  for (let turn = 0; turn < 3; turn++) {
    next(team, ({ path }) => /ref\/heads(%2F|\/)main$/.test(path), { status: 404 });
    next(team, ({ path, query }) => path.endsWith("paidan.yml") && !query.ref, { status: 404 });
    // This refusal has the roster read again, and leads to no records commit.
    await team.checker.comment(issue, "/sign D");
    await team.checker.comment(issue, "/sign D");
    await team.pass(11_000);
  }
  expect((await team.events()).map(({ type }) => type)).not.toContain("RosterRemoved");
});
