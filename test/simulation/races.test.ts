import { EventEmitter, once as eventOnce } from "node:events";
import { expect, test } from "vitest";
import { discover } from "../../src/engine/intake/discovery.ts";
import { dispatchText, roster, startTeam } from "../support/team.ts";
import { around } from "./bot.ts";

// Interleavings that chance would seldom produce, each forced by hand.

/** Meets the next call of an operation, on a path that ends so, with a fault. */
function once({ sandbox }, operation, fault, ending = "") {
  const stop = sandbox.intercept((call) => {
    if (call.operation !== operation || !call.path.endsWith(ending)) return undefined;
    stop();
    return fault;
  });
}

function passesWritten(team) {
  return team.writes().filter(({ requestBody }) => requestBody?.conclusion === "success");
}

const users = ({ sandbox }, ...names) => names.map((name) => sandbox.user(`${name}-account`));

test("a merge between reading a pull request and comparing it is no breach of its lock", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "done");
  const [lead] = users(team, "lead");
  once(team, "pulls/get", { when: "after", run: () => lead.merge(work.pull) });
  await team.lead.rerun(work.pull.check("paidan"));
  expect([(await team.task(work.issue)).phase, team.failures()]).toEqual(["merged", []]);
});

test("a lock that a read turns up does not overtake an objection that the same read just missed", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "D-sign");
  await team.lead.approve(work.pull);
  const [lead, deputy] = users(team, "lead", "deputy");
  team.sandbox.webhooks.faults(({ event }) => ({ drop: event !== "pull_request_review" }));
  const reads = new EventEmitter();
  const commentsRead = eventOnce(reads, "comments");
  const objectAndLock = () => {
    deputy.comment(work.issue, "/reject the ending is missing");
    lead.label(work.issue, "@lock");
    reads.emit("comments");
  };
  once(team, "issues/list-comments", { when: "after", run: objectAndLock }, `/${work.issue.number}/comments`);
  once(team, "issues/list-events", { run: () => commentsRead }, `/${work.issue.number}/events`);
  // Refused, which makes the bot read the threads again.
  await team.writer.review(work.pull, { body: "/lock" });
  expect(passesWritten(team)).toEqual([]);
  expect((await team.task(work.issue)).current).toBe("C-audit");
});

test.for([
  ["in the same second as the lock, and still waits", 0],
  ["earlier, and has just become due", 1000],
])("an objection that had to be put off goes first when it was made %s", async ([, gapMs]) => {
  const team = await startTeam({ troubled: true });
  const work = await team.begin();
  await team.checker.approve(work.pull);
  await team.pass(1000);
  const [deputy] = users(team, "deputy");
  const { webhooks } = team.sandbox;
  webhooks.hold();
  deputy.comment(work.issue, "/reject the ending is missing");
  team.clock.time += gapMs;
  deputy.comment(work.pull, "/lock");
  // The lock arrives first, but nothing is decided until both are in the inbox.
  const { runtime } = team.service;
  const { wake } = runtime;
  runtime.wake = () => {};
  webhooks.release([1, 0]);
  await webhooks.idle();
  runtime.wake = wake;
  let hasFailed = false;
  around(team.store, "transaction", (proceed) => {
    if (hasFailed) return proceed();
    hasFailed = true;
    throw new Error("The database is busy.");
  });
  around(team.store.inbox, "postpone", async (proceed) => {
    await proceed();
    team.clock.time += gapMs;
  });
  await team.settle();
  await team.pass(1000);
  const types = (await team.events()).map(({ type }) => type);
  expect([types.includes("Rejected"), types.includes("StageCompleted")]).toEqual([true, false]);
});

test("a pull request does not lend its pass to a twin on the same commit whose webhook was lost", async () => {
  const team = await startTeam();
  await team.writer.push(team.hub, "work", { "notes.md": "mine" });
  team.sandbox.webhooks.faults(() => ({ drop: true }));
  await team.writer.openPull(team.hub, { head: "work" });
  await team.lead.forcePush(team.hub, "twin", "work");
  team.sandbox.webhooks.faults(undefined);
  const twin = await team.lead.openPull(team.hub, { head: "twin" });
  expect([team.gate(twin), passesWritten(team)]).toEqual(["failure", []]);
});

test("a sweep under way does not undo the finding that a repository came into reach before its first webhook", async () => {
  const team = await startTeam({ troubled: true });
  const { sandbox } = team;
  sandbox.webhooks.faults(() => ({ drop: true }));
  const second = sandbox.createRepo("acme/second", { files: { ".github/paidan.yml": roster } });
  const early = await team.lead.openIssue(second, { title: "Unheard", body: dispatchText() });
  sandbox.webhooks.faults(undefined);
  await team.lead.openIssue(second, { title: "Heard", body: dispatchText({ output: "other.md" }) });
  once(team, "issues/list-for-repo", { run: () => discover(team.service.runtime) }, "/second/issues");
  await team.sweep();
  expect(team.card(early)).toContain("writer must acknowledge");
});

test.for([502, 403])(
  "sweeps do not pile up prompts about a pull request that GitHub answers with %i",
  async (status) => {
    const team = await startTeam({ poll: true, troubled: true });
    const stop = team.sandbox.intercept(({ operation }) => (operation === "pulls/get" ? { status } : undefined));
    await team.lead.push(team.hub, "work", { "notes.md": "mine" });
    const pull = await team.lead.openPull(team.hub, { head: "work" });
    for (let sweeps = 0; sweeps < 3; sweeps++) await team.sweep();
    expect(await team.store.db.selectFrom("inbox").select("id").where("status", "<>", "done").execute()).toHaveLength(
      1,
    );
    stop();
    await team.pass(61_000);
    expect([team.gate(pull), await team.store.backlog.parked()]).toEqual(["success", []]);
  },
);
