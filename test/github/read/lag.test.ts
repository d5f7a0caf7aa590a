import { expect, test } from "vitest";
import { rewriteAnswers } from "../../support/answers.ts";
import { dispatchText, fullPlan, roster, startTeam } from "../../support/team.ts";

const rosterFile = ".github/paidan.yml";
const attemptOf = async (team, issue) => (await team.task(issue)).stages["A-draft"].attempt;
const typesOf = async (team) => (await team.events()).map(({ type }) => type);

/** Answers the next call of this operation with a status, and only that one. */
function failOnce(team, name, status = 404) {
  const fault = { struck: false };
  team.sandbox.intercept(({ operation }) => {
    if (operation !== name || fault.struck) return undefined;
    fault.struck = true;
    return { status };
  });
  return fault;
}

/** A task whose pull request holds too little for its expectation. */
async function tooShort(options) {
  const team = await startTeam(options);
  const work = await team.begin({ plan: dispatchText({ expect: "≥ 5字" }) });
  return { team, ...work, mend: () => team.writer.push(team.hub, work.branch, { "chapters/01.md": "这一稿够长了" }) };
}

test.each([
  ["with its webhooks lost", { headsMs: 5000 }, false],
  ["with the ref behind too", { headsMs: 5000, refsMs: 5000 }, true],
  ["with only the ref behind", { refsMs: 3000 }, true],
])("a hand-in just after a push is of the pushed commit, %s", async (_, lag, isHeard) => {
  const { team, issue, mend } = await tooShort();
  team.sandbox.setLag(lag);
  const pushed = await (isHeard ? mend() : team.unheard(mend));
  await team.writer.comment(issue, "/sign");
  await team.passSeconds(6);
  expect((await attemptOf(team, issue)).handIn.commit).toBe(pushed.sha);
  expect(team.failures()).toEqual([]);
});

test("with no webhooks, a hand-in in the second of a push waits for the ref to show that push", async () => {
  const { team, issue, branch } = await tooShort({ poll: true });
  team.sandbox.setLag({ headsMs: 5000, refsMs: 1500 });
  await team.pass(1000);
  const writer = team.sandbox.user("writer-account");
  const pushed = writer.push(team.hub, branch, { "chapters/01.md": "这一稿够长了" });
  writer.comment(issue, "/sign");
  await team.sweep();
  await team.passSeconds(3);
  expect((await attemptOf(team, issue)).handIn?.commit).toBe(pushed.sha);
  expect(team.failures()).toEqual([]);
});

test("a sweep that is shown the old head does not step back to it", async () => {
  const { team, issue, pull, mend } = await tooShort({ poll: true });
  team.sandbox.setLag({ headsMs: 5000 });
  const pushed = await mend();
  await team.writer.comment(issue, "/sign");
  await team.sweep();
  const { heads } = await team.store.state(team.hub.id).get("pull", `${team.hub.id}#${pull.number}`);
  expect(heads.map(({ commit }) => commit).slice(1)).toEqual([pushed.sha]);
  expect(team.failures()).toEqual([]);
});

test.each([false, true])("a hand-in from a fork is of the pushed commit, private: %s", async (isPrivate) => {
  const team = await startTeam();
  team.hub.isPrivate = isPrivate;
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText({ expect: "≥ 5字" }) });
  await team.writer.comment(issue, "/ack");
  const fork = await team.writer.fork(team.hub);
  await team.writer.push(fork, "work", { "chapters/01.md": "初稿" });
  await team.writer.openPull(team.hub, { head: "writer-account:work", body: `任务: #${issue.number}` });
  team.sandbox.setLag({ headsMs: 5000 });
  const pushed = await team.unheard(() => team.writer.push(fork, "work", { "chapters/01.md": "这一稿够长了" }));
  await team.writer.comment(issue, "/sign");
  // The App can't read a private fork's ref.
  if (isPrivate) await team.passSeconds(6);
  expect((await attemptOf(team, issue)).handIn.commit).toBe(pushed.sha);
  expect(team.failures()).toEqual([]);
});

test.each([false, true])("no lock covers a head that a push has left, locking on signing: %s", async (onSign) => {
  const team = await startTeam({ config: `lock: { onSign: ${onSign} }\n${roster}` });
  const { issue, pull, branch } = await team.begin();
  const commit = team.hub.head(branch);
  team.sandbox.setLag({ headsMs: 9000 });
  await team.unheard(() => team.writer.push(team.hub, branch, { "chapters/01.md": "重写" }));
  await team.checker.approve(pull, { commit });
  await team.checker.label(pull, "@lock");
  expect((await team.task(issue)).current).toBe("A-draft");
  expect(await typesOf(team)).not.toContain("Locked");
});

test("a signature written before a push does not cover it, although the pull request's stamp has not moved", async () => {
  const team = await startTeam();
  const { issue, pull, branch } = await team.begin();
  const shown = { updated_at: pull.updatedAt };
  team.sandbox.setLag({ headsMs: 9000 });
  team.sandbox.webhooks.hold();
  await team.checker.comment(issue, "/sign");
  await team.writer.push(team.hub, branch, { "chapters/01.md": "重写" });
  rewriteAnswers(/\/pulls\/\d+$/, (read) => ({ ...read, ...shown }));
  team.sandbox.webhooks.redeliver(team.sandbox.webhooks.dropHeld()[0]);
  await team.settle();
  expect(team.lastReply(issue)).toContain("content-changed");
  expect((await attemptOf(team, issue)).signature).toBeUndefined();
});

test("a force-push to an earlier head is followed at once with its webhook, and after a while without", async () => {
  const { team, pull, branch, mend } = await tooShort();
  const first = team.hub.head(branch);
  const head = async () => (await team.store.state(team.hub.id).get("pull", `${team.hub.id}#${pull.number}`)).head;
  const second = (await mend()).sha;
  await team.writer.forcePush(team.hub, branch, first);
  expect(await head()).toBe(first);
  await team.pass(40_000);
  await team.unheard(() => team.writer.forcePush(team.hub, branch, second));
  await team.sweep();
  expect(await head()).toBe(first);
  await team.passSeconds(11);
  expect(await head()).toBe(second);
});

test.each(["issues/get", "issues/list-comments", "pulls/list", "pulls/list-reviews", "git/get-ref"])(
  "one 404 for %s changes nothing, and the lock goes through within seconds",
  async (operation) => {
    const team = await startTeam({ troubled: true });
    const { issue, pull } = await team.begin();
    await team.checker.approve(pull);
    const fault = failOnce(team, operation);
    await team.checker.label(pull, "@lock");
    await team.passSeconds(3);
    expect(fault.struck).toBe(true);
    expect(await team.task(issue)).toMatchObject({ current: "B-refine", stalls: [] });
  },
);

/** Has `operation` answer 502 while the bot makes six tries at what `action` brings. */
async function afterSixFailures(team, operation, action) {
  const mend = team.sandbox.intercept((call) => (call.operation === operation ? { status: 502 } : undefined));
  const result = await action();
  for (const ms of [250, 500, 1000, 2000, 4000]) await team.pass(ms);
  mend();
  return result;
}

test.each([
  ["one 404 after a run of 502s does not park an act", 1, "B-refine", []],
  ["a read that keeps answering 404 parks its act, and is named", 99, "A-draft", [/Not Found.*\(GET \S+\/events\)$/]],
])("%s", async (_, misses, current, parked) => {
  const team = await startTeam({ troubled: true, env: { PAIDAN_SWEEP: "2h" } });
  const { issue, pull } = await team.begin();
  await team.checker.approve(pull);
  await afterSixFailures(team, "pulls/list", () => team.checker.comment(issue, "/lock"));
  let left = misses;
  team.sandbox.intercept(({ path }) =>
    path.endsWith(`/issues/${issue.number}/events`) && left-- > 0 ? { status: 404, message: "Not Found" } : undefined,
  );
  await team.pass(8000);
  await team.pass(16_000);
  expect((await team.task(issue)).current).toBe(current);
  expect(await team.store.backlog.parked()).toMatchObject(
    parked.map((error) => ({ error: expect.stringMatching(error) })),
  );
});

test("one 502 for a comparison, after a run of other faults, does not make the change unreadable", async () => {
  const team = await startTeam({ troubled: true, env: { PAIDAN_SWEEP: "2h" } });
  const { issue, pull, branch } = await team.begin();
  await team.unheard(() => team.writer.push(team.hub, branch, { "chapters/01.md": "二稿" }));
  await afterSixFailures(team, "pulls/get", () => team.writer.comment(issue, "/sign"));
  const fault = failOnce(team, "repos/compare-commits-with-basehead", 502);
  await team.pass(8000);
  await team.pass(16_000);
  expect(fault.struck).toBe(true);
  expect(team.replies(issue).join()).not.toContain("Not done");
  expect(team.verdict(pull).next.action).toBe("sign");
});

test.each([404, 422])("one %s for a new pull request only delays its check", async (status) => {
  const team = await startTeam({ troubled: true });
  failOnce(team, "pulls/get", status);
  const { pull } = await team.begin();
  await team.passSeconds(2);
  expect(team.gate(pull)).toBe("in_progress");
});

test("one 404 for the roster neither removes it nor hides it at the start", async () => {
  const team = await startTeam({ config: null, poll: true });
  failOnce(team, "repos/get-content");
  await team.owner.push(team.hub, "main", { [rosterFile]: roster }, { bypass: true });
  await team.passSeconds(2);
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: fullPlan() });
  expect(await team.task(issue)).toMatchObject({ phase: "open" });
  const fault = failOnce(team, "repos/get-content");
  await team.owner.push(team.hub, "main", { "notes.md": "x" }, { bypass: true });
  await team.passSeconds(2);
  expect(fault.struck).toBe(true);
  expect(await typesOf(team)).not.toContain("RosterRemoved");
});

test("an issue that keeps answering 404 is gone", async () => {
  const team = await startTeam({ troubled: true });
  const { issue, pull } = await team.begin();
  await team.checker.approve(pull);
  team.sandbox.intercept(({ path }) => (path.includes(`/issues/${issue.number}`) ? { status: 404 } : undefined));
  await team.checker.label(pull, "@lock");
  await team.passSeconds(7);
  expect((await team.task(issue)).stalls).toEqual(["issue-deleted"]);
});

test("an issue that answers 404 before a pause and once more after it is not gone", async () => {
  const team = await startTeam({ troubled: true });
  const { issue, pull } = await team.begin();
  await team.checker.approve(pull);
  let isMissing = true;
  const missedAt = new Set();
  team.sandbox.intercept(({ method, path }) => {
    if (method !== "GET" || !path.endsWith(`/issues/${issue.number}`) || !isMissing) return undefined;
    missedAt.add(team.clock.time);
    return { status: 404 };
  });
  await team.checker.label(pull, "@lock");
  await team.pass(30_000);
  expect(missedAt.size).toBe(2);
  isMissing = false;
  await team.passSeconds(2);
  expect(await team.task(issue)).toMatchObject({ stalls: [], current: "B-refine" });
});

/** Has the default branch's ref show this commit, until the returned function is called. */
function staleRef(sha) {
  return rewriteAnswers(/\/git\/ref\/heads(\/|%2F)main$/, (ref) => ({ ...ref, object: { ...ref.object, sha } }));
}

test("a ref that is read back stale after a merge blames nobody, and keeps the new roster", async () => {
  const team = await startTeam({ config: `records: { branch: records }\n${roster}` });
  const work = await team.begin();
  await team.reach(work, "done");
  const before = team.hub.head();
  await team.lead.merge(work.pull);
  const changed = `records: { branch: records }\nforbid: [草稿]\n${roster}`;
  await team.owner.push(team.hub, "main", { [rosterFile]: changed }, { bypass: true });
  await team.pass(40_000);
  const mend = staleRef(before);
  await team.sweep();
  await team.passSeconds(3);
  mend();
  await team.passSeconds(12);
  const types = await typesOf(team);
  expect(types.filter((type) => /^(Roster|Failure)/.test(type))).toEqual(["RosterChanged", "RosterChanged"]);
});

test("a roster counts from its push, although the ref does not show it yet", async () => {
  const team = await startTeam();
  team.sandbox.setLag({ refsMs: 5000 });
  await team.owner.push(team.hub, "main", { [rosterFile]: `forbid: [草稿]\n${roster}` }, { bypass: true });
  expect((await team.events()).at(-1).roster.forbid).toEqual(["草稿"]);
});

test.each([true, false])("a real force-push to an older roster is followed, heard: %s", async (isHeard) => {
  const team = await startTeam({ required: false });
  const before = team.hub.head();
  await team.owner.push(team.hub, "main", { [rosterFile]: `forbid: [草稿]\n${roster}` });
  await team.pass(40_000);
  const reset = () => team.owner.forcePush(team.hub, "main", before);
  await (isHeard ? reset() : team.unheard(reset).then(() => team.sweep().then(() => team.passSeconds(11))));
  expect((await team.events()).at(-1).roster.forbid).toEqual([]);
});

test("a merge whose pull request still shows as open is no direct push", async () => {
  const team = await startTeam();
  await team.begin();
  await team.deputy.push(team.hub, "fix", { "chapters/01.md": "急改" });
  const pull = await team.deputy.openPull(team.hub, { head: "fix" });
  const mend = rewriteAnswers(/\/pulls\/\d+$/, (shown) => ({ ...shown, state: "open", merged_at: null }));
  team.sandbox.webhooks.hold();
  await team.owner.merge(pull, { bypass: true });
  for (const webhook of team.sandbox.webhooks.dropHeld())
    if (webhook.event === "push") team.sandbox.webhooks.redeliver(webhook);
  await team.settle();
  mend();
  await team.passSeconds(2);
  const failures = (await team.events()).flatMap(({ failure }) => failure?.cause.code ?? []);
  expect(failures).toEqual(["unpassed-merge"]);
});

test("a label and a rejection that their lists show late are taken in order, within seconds", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.checker.approve(work.pull);
  team.sandbox.setLag({ listsMs: 3000 });
  await team.checker.label(work.pull, "@lock");
  await team.passSeconds(8);
  expect((await team.task(work.issue)).current).toBe("B-refine");

  team.sandbox.setLag(false);
  await team.editor.comment(work.issue, "/ack");
  await team.checker.approve(work.pull);
  team.sandbox.setLag({ listsMs: 4000 });
  await team.unheard(() => team.deputy.comment(work.issue, "/reject 结尾不对"));
  await team.checker.comment(work.pull, "/lock");
  await team.passSeconds(8);
  expect((await typesOf(team)).filter((type) => type === "Locked" || type === "Rejected")).toEqual([
    "Locked",
    "Rejected",
  ]);
});

test("a review just before a merge is answered although its webhook was lost, and later sweeps leave it be", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "done");
  await team.unheard(() => team.deputy.requestChanges(work.pull, { body: "结尾不对" }));
  await team.lead.merge(work.pull);
  await team.pass(60_000);
  expect([team.lastReply(work.pull), team.failures()]).toEqual([expect.stringContaining("task-over"), []]);
  await team.pass(60_000);
  const calls = await team.callsFor(() => team.pass(60_000));
  expect(calls.map(({ operation }) => operation)).not.toContain("pulls/list-reviews");
});

test("an approval of D that is heard after the /ack of the rework does not sign the rework", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "D-sign");
  await team.pass(1000);
  team.sandbox.setLag({ listsMs: 5000, chance: 1 });
  team.sandbox.webhooks.hold();
  team.sandbox.user("lead-account").approve(work.pull);
  const [approval] = team.sandbox.webhooks.dropHeld();
  team.sandbox.user("deputy-account").requestChanges(work.pull, { body: "太薄" });
  await team.settle();
  await team.checker.comment(work.issue, "/ack");
  const attempt = async () => (await team.task(work.issue)).stages["C-audit"].attempt;
  expect(await attempt()).toMatchObject({ acknowledgedAt: team.clock.time });
  team.sandbox.webhooks.redeliver(approval);
  await team.settle();
  expect((await attempt()).signature).toBeUndefined();
  expect(team.lastReply(work.pull)).toContain("stale-act");
});
