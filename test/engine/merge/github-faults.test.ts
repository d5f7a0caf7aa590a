import { expect, test } from "vitest";
import { startTeam } from "../../support/team.ts";
import { addRules, autoRoster, doneTask, manualRoster } from "./support.ts";

const unheardChanges = {
  "a rejection": ({ team, issue }) => team.lead.comment(issue, "/reject The ending is missing"),
  "an objection": ({ team, pull }) => team.deputy.comment(pull, "/reject"),
  "a push": ({ team, branch }) => team.writer.push(team.hub, branch, { "chapters/01.md": "改过" }),
  "a draft": ({ team, pull }) => team.writer.editPull(pull, { draft: true }),
  "a roster that says manual": ({ team }) => team.lead.push(team.hub, "main", { ".github/paidan.yml": manualRoster }),
  "a failing pull request on the same commit": async ({ team, branch }) => {
    await team.spare.forcePush(team.hub, "twin", branch);
    await team.spare.openPull(team.hub, { head: "twin" });
  },
  "another base": async ({ team, pull }) => {
    await team.lead.forcePush(team.hub, "release", "main");
    await team.writer.editPull(pull, { base: "release" });
  },
};

test.each(Object.entries(unheardChanges))("%s whose webhook is lost stops the merge", async (_, change) => {
  const work = await doneTask({ required: false });
  // The clock stands still, or the merge would come before the change.
  const { team } = work;
  const pass = team.pass;
  team.pass = async () => {};
  await team.unheard(() => change(work));
  team.pass = pass;
  await work.wait(4);
  expect(work.merges()).toEqual([]);
});

test("a push to the default branch is followed before the merge, even if its webhook is lost", async () => {
  const { team, pull, wait } = await doneTask({ required: false });
  const { sha } = await team.unheard(() => team.owner.push(team.hub, "main", { "notes.md": "x" }));
  await wait();
  expect(pull.merged).toBe(false);
  let followed: string | undefined;
  team.sandbox.intercept(async ({ operation }) => {
    if (operation === "pulls/merge") followed = (await team.store.state(team.hub.id).get("branch", team.hub.id)).tip;
  });
  await wait();
  expect([pull.merged, followed]).toEqual([true, sha]);
});

test("a push at the very moment of the merge is not merged", async () => {
  const { team, pull, branch, merges, wait } = await doneTask();
  const run = () => team.sandbox.user("writer-account").push(team.hub, branch, { "chapters/01.md": "改过" });
  team.sandbox.intercept(({ operation }) => (operation === "pulls/merge" ? { run } : undefined));
  await wait(4);
  expect([pull.merged, merges().map(({ status }) => status), team.gate(pull)]).toEqual([false, [409], "failure"]);
});

test.each(["before", "after"])("a connection lost %s the merge, and a restart, merge it once", async (when) => {
  const { team, issue, merges, wait } = await doneTask({
    config: `${autoRoster}mergeMethod: squash\n`,
    troubled: true,
  });
  const stop = team.sandbox.intercept(({ operation }) =>
    operation === "pulls/merge" ? { when, drop: true } : undefined,
  );
  await team.unheard(wait);
  stop();
  await team.stop();
  await team.start();
  await wait(4, 6000);
  expect(merges()).toHaveLength(when === "before" ? 2 : 1);
  expect(team.hub.log().filter(({ message }) => message.startsWith("第一章 (#2)"))).toHaveLength(1);
  expect([(await team.task(issue)).phase, team.failures()]).toEqual(["merged", []]);
});

test.each([
  ["repos/get-branch-rules", 502, { code: "unknown", what: "rules" }],
  ["repos/get-branch-rules", 403, { code: "unknown", what: "rules" }],
  ["pulls/merge", 502, { code: "unknown", what: "mergeability" }],
  ["pulls/merge", 405, { code: "refused", message: "Not allowed" }],
])("%s answering %i calls the controller once, and is tried again", async (failing, status, obstacle) => {
  const { team, pull, calls, obstacles, wait } = await doneTask({ troubled: true });
  const fault = { status, message: "Not allowed" };
  const stop = team.sandbox.intercept(({ operation }) => (operation === failing ? fault : undefined));
  await wait();
  expect(calls()).toEqual([]);
  await wait(4, 40_000);
  expect([pull.merged, await obstacles(), calls().length]).toEqual([false, [obstacle], 1]);
  stop();
  await wait(1, 120_000);
  expect(pull.merged).toBe(true);
});

test("every rule of the branch is judged, though GitHub would let the App past", async () => {
  const { team, merges, obstacles, wait } = await doneTask({ troubled: true });
  const reviews = {
    required_approving_review_count: 5,
    dismiss_stale_reviews_on_push: true,
    require_code_owner_review: true,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  };
  addRules(
    team,
    { type: "deletion" },
    { type: "required_linear_history" },
    { type: "merge_queue" },
    { type: "pull_request", parameters: reviews },
    {
      type: "required_status_checks",
      parameters: { required_status_checks: [], strict_required_status_checks_policy: true },
    },
  );
  team.hub.requireCheck("lint", { classic: true, pinned: false });
  await wait();
  expect(merges()).toEqual([]);
  expect(await obstacles()).toEqual([
    { code: "method", method: "merge" },
    { code: "unjudged-rule", rule: "merge_queue" },
    { code: "approvals", required: 5, given: 1 },
    { code: "unjudged-rule", rule: "require_code_owner_review" },
    { code: "behind" },
    { code: "check", check: "lint", state: "missing" },
  ]);
});

test.each([{ poll: true }, { sandbox: { lag: { headsMs: 900, refsMs: 900 } } }])(
  "it merges with %j",
  async (options) => {
    const { team, issue, merges, wait } = await doneTask({ ...options, troubled: true });
    await wait(5);
    expect([merges().length, (await team.task(issue)).phase, team.failures()]).toEqual([1, "merged", []]);
  },
);

test("in a content repository, an unheard change to an input in the hub stops the merge until D is signed again", async () => {
  const team = await startTeam({ config: autoRoster, files: { "outline.md": "一" }, required: false });
  const novel = team.sandbox.createRepo("acme/novel", { files: { ".github/paidan.yml": "hub: acme/collab\n" } });
  await team.lead.push(team.hub, "main", {
    ".github/paidan.yml": `${autoRoster}defaultFlow: short\nrepositories: [acme/novel]\n`,
  });
  const plan = "派单: auto\n任务: 写\n输入: acme/collab:outline.md\n输出: acme/novel:01.md";
  const work = await team.begin({ plan, output: "01.md", repo: novel });
  await team.reach(work, "done");
  await team.unheard(() => team.owner.push(team.hub, "main", { "outline.md": "二" }));
  for (let step = 0; step < 3; step++) await team.pass(2000);
  expect([work.pull.merged, (await team.task(work.issue)).phase]).toEqual([false, "open"]);
  await team.reach(work, "done");
  await team.pass(2000);
  expect([novel.read("01.md"), work.issue.state, team.failures()]).toEqual(["初稿", "closed", []]);
});

test.each(["comes", "is lost"])(
  "a task is not merged just after a merge that changed its input, when the branch lags and the answer %s",
  async (answer) => {
    const team = await startTeam({ config: manualRoster, files: { "o.md": "一" }, required: false, troubled: true });
    const order = (fields) => `派单: auto\n任务: 写\n流程: short\n${fields}`;
    const reader = await team.begin({ plan: order("输入: o.md\n输出: b.md"), output: "b.md" });
    const changer = await team.begin({ plan: order("输出: o.md"), output: "o.md" });
    for (const work of [reader, changer]) await team.reach(work, "done");
    await team.lead.push(team.hub, "main", { ".github/paidan.yml": autoRoster });
    await team.store.clocks.setTimer(team.hub.id, `merge:${changer.issue.number}`, team.clock.time + 1999);
    team.sandbox.setLag({ refsMs: 3000, newMs: 1000 });
    team.sandbox.webhooks.hold();
    if (answer === "is lost")
      team.sandbox.intercept(({ operation }) =>
        operation === "pulls/merge" ? { when: "after", drop: true } : undefined,
      );
    for (let step = 0; step < 8; step++) await team.pass(2000);
    team.sandbox.webhooks.dropHeld();
    expect([changer.pull.merged, reader.pull.merged, team.gate(reader.pull)]).toEqual([true, false, "in_progress"]);
  },
);

test("a check that is heard to turn red while the threads are being read stops the merge", async () => {
  const { team, branch, merges, obstacles, wait } = await doneTask({ troubled: true });
  const report = (conclusion) => team.sandbox.user("ci[bot]").reportCheck(team.hub, branch, "ci", { conclusion });
  team.hub.requireCheck("ci", { pinned: false });
  report("success");
  await team.settle();
  async function run() {
    stop();
    report("failure");
    await team.sandbox.webhooks.idle();
  }
  const stop = team.sandbox.intercept(({ operation }) => (operation === "pulls/list-reviews" ? { run } : undefined));
  await wait(3);
  expect([merges(), await obstacles()]).toEqual([[], [{ code: "check", check: "ci", state: "failed" }]]);
});
