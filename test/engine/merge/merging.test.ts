import { expect, test } from "vitest";
import { fullPlan, roster, startTeam } from "../../support/team.ts";
import { addRules, autoRoster, doneTask, manualRoster } from "./support.ts";

test.each(["merge", "squash", "rebase"])("a done task is merged by %s, and nobody is called", async (method) => {
  const { team, issue, pull, merges, wait } = await doneTask({ config: `${autoRoster}mergeMethod: ${method}\n` });
  expect(team.card(issue)).toContain("The bot merges the pull request");
  const [head, replies] = [pull.headSha, team.replies(issue)];
  await wait(3);
  expect(merges().map(({ requestBody }) => requestBody)).toEqual([{ sha: head, merge_method: method }]);
  expect(team.hub.read("chapters/01.md")).toBe("初稿");
  expect(await team.task(issue)).toMatchObject({ phase: "merged", merge: { commit: pull.merge.sha } });
  expect([team.replies(issue), team.failures(), issue.state]).toEqual([replies, [], "closed"]);
  expect(replies.join()).not.toContain("may merge");
  expect(await team.store.clocks.dueTimers(team.hub.id, Number.MAX_SAFE_INTEGER)).toEqual([]);
});

test("without the key nothing is merged, and turning it on merges what is done", async () => {
  const { team, pull, merges, wait } = await doneTask({ config: manualRoster, required: false });
  await wait(2, 60_000);
  expect(merges()).toEqual([]);
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": autoRoster });
  await wait();
  expect(pull.merged).toBe(true);
});

test("a rule that the bot can't judge calls the controller once, who merges by hand", async () => {
  const { team, issue, pull, merges, calls, wait } = await doneTask();
  addRules(team, { type: "required_signatures" });
  await wait(5, 600_000);
  expect(merges()).toEqual([]);
  expect(calls()).toEqual([expect.stringMatching(/^@lead-account .*`required_signatures`.*gh pr merge 2/s)]);
  await team.lead.merge(pull);
  expect([(await team.task(issue)).phase, team.failures()]).toEqual(["merged", []]);
});

test("the branch's own check is waited for in silence, reported when red, and merged when green", async () => {
  const { team, pull, branch, calls, obstacles, wait } = await doneTask();
  team.hub.requireCheck("ci", { pinned: false });
  const ci = team.as("ci[bot]");
  const run = await ci.reportCheck(team.hub, branch, "ci", { status: "in_progress" });
  await wait(3, 60_000);
  expect([pull.merged, calls()]).toEqual([false, []]);
  await ci.finishCheck(run, "failure");
  await wait(1, 30_000);
  expect(await obstacles()).toEqual([{ code: "check", check: "ci", state: "failed" }]);
  await ci.reportCheck(team.hub, branch, "ci");
  await wait();
  expect([pull.merged, calls().length]).toEqual([true, 1]);
});

test("a conflict goes back to the last stage with outputs, and merges once it is resolved and signed", async () => {
  const work = await doneTask({ plan: fullPlan(), required: false });
  const { team, issue, pull, merges, wait } = work;
  await team.owner.push(team.hub, "main", { "chapters/01.md": "另一稿" });
  await wait();
  expect(await team.task(issue)).toMatchObject({ phase: "open", current: "B-refine" });
  expect(team.lastReply(issue)).toMatch(/^@editor-account .*conflicts with `main`/s);
  expect([team.gate(pull), merges()]).toEqual(["in_progress", []]);
  await team.editor.push(team.hub, "resolved", { "chapters/01.md": "合稿" });
  await team.editor.forcePush(team.hub, work.branch, "resolved");
  await team.reach(work, "done");
  await wait();
  expect(team.hub.read("chapters/01.md")).toBe("合稿");
  expect(issue.state, "the issue of a task with no flow").toBe("open");
});

const flowRoster = `${roster}merge: auto\nchecks: [ci]\nflows:\n  fix:\n    A: { owner: writer, signer: checker-1, expect: check ci }\n`;

test("a task with a flow waits for its check on the final commit, and its issue closes at the merge", async () => {
  const team = await startTeam({ config: flowRoster });
  const ci = team.as("ci[bot]");
  const plan = "派单: auto\n任务: Fix it\n输出: a.ts\n流程: fix";
  const work = await team.begin({ plan, output: "a.ts" });
  const { issue, pull, branch } = work;
  await ci.reportCheck(team.hub, branch, "ci");
  await team.writer.comment(issue, "/sign");
  await team.reach(work, "done");
  await ci.reportCheck(team.hub, branch, "ci", { status: "in_progress" });
  await team.pass(2000);
  expect([pull.merged, issue.state]).toEqual([false, "open"]);
  await ci.reportCheck(team.hub, branch, "ci");
  await team.pass(2000);
  expect([pull.merged, issue.state, issue.stateReason, team.failures()]).toEqual([true, "closed", "completed", []]);
  expect(await team.task(issue)).toMatchObject({ phase: "merged", stalls: [] });
});

test("work that was built on a task which is then rejected is held, and the controller is called", async () => {
  const { team, ...source } = await doneTask({ config: manualRoster, required: false });
  const plan = "派单: auto\n任务: 写\n输入: chapters/01.md\n输出: b.md\n流程: short";
  const reader = await team.begin({ plan, output: "b.md" });
  await team.reach(reader, "done");
  await team.lead.comment(source.issue, "/reject All of it is wrong");
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": autoRoster });
  await source.wait(2);
  expect([reader.pull.merged, team.lastReply(reader.issue)]).toEqual([
    false,
    expect.stringContaining("An input came from task #1"),
  ]);
  await team.reach(source, "done");
  await source.wait(4, 20_000);
  expect([source.pull.merged, reader.pull.merged]).toEqual([true, true]);
});

test("a request for changes holds the merge if its author may write, although no rule asks for reviews", async () => {
  const { team, pull, calls, wait } = await doneTask();
  const stranger = team.sandbox.user("stranger-account");
  team.hub.setRole(stranger, "read");
  stranger.requestChanges(pull, { body: "No." });
  const review = await team.owner.requestChanges(pull, { body: "Not before the launch." });
  await wait(3);
  expect([pull.merged, calls()]).toEqual([false, [expect.stringContaining("owner-account still requests changes")]]);
  await team.owner.dismiss(review);
  await wait(2, 300_000);
  expect(pull.merged).toBe(true);
});

test("an earlier stage's signer can no longer reject, but its request for changes holds the merge", async () => {
  const { team, pull, calls, wait } = await doneTask();
  await team.checker.requestChanges(pull, { body: "I missed a fault." });
  await wait(3);
  expect([pull.merged, calls()]).toEqual([false, [expect.stringContaining("still requests changes")]]);
  await team.checker.approve(pull);
  await wait(2, 300_000);
  expect(pull.merged).toBe(true);
});
