import { join } from "node:path";
import { expect, test } from "vitest";
import { restoreWorkspace } from "../../../src/cli/database/restore.ts";
import { openRuntime } from "../../../src/server/runtime.ts";
import { readSettings } from "../../../src/server/settings.ts";
import { equip } from "../../server/api/support.ts";
import { roster, startTeam } from "../../support/team.ts";

/** Keeps the records from landing, and gives the way to lose the database and restore it. */
function holdRecords(team) {
  const lift = team.sandbox.intercept(({ operation }) =>
    ["graphql/commit", "git/create-tree"].includes(operation) ? { status: 503 } : undefined,
  );
  return async () => {
    await team.stop();
    lift();
    team.clock.time += 5000;
    team.env.PAIDAN_DATA = join(team.folder, "new");
    const { store, github } = await openRuntime(readSettings(team.env, { poll: true }), { now: () => team.clock.time });
    await restoreWorkspace(store, github, { repo: "acme/collab" });
    await store.close();
    await team.start();
    await team.pass(10_000);
  };
}

async function rejectThroughApi(team, { issue, pull }) {
  const lead = await equip(team, "lead");
  await team.pass(1000);
  await lead.http(`/tasks/${issue.number}/reject`, { reason: "结尾不对", to: "D-sign" });
  await team.settle();
  expect(team.gate(pull)).toBe("in_progress");
}

async function expectSignedAgain(team, { issue, pull }, restore) {
  const passes = () => [...team.hub.checkRuns.values()].filter(({ conclusion }) => conclusion === "success").length;
  const [before, replies] = [passes(), team.replies(issue).length];
  await restore();
  expect([passes(), team.gate(pull)]).toEqual([before, "in_progress"]);
  expect((await team.task(issue)).stages["D-sign"].attempt).toMatchObject({ voided: { why: "restored" } });
  expect(team.replies(issue).slice(replies)).toContainEqual(expect.stringContaining("@lead-account"));
  await team.lead.comment(issue, "/sign D");
  await team.lead.comment(issue, "/lock");
  expect(team.gate(pull)).toBe("success");
}

test("a restored ledger gives no pass that a lost rejection had withdrawn", async () => {
  const team = await startTeam({ troubled: true, engine: "sqlite" });
  const work = await team.begin();
  await team.reach(work, "done");
  const restore = holdRecords(team);
  await rejectThroughApi(team, work);
  await expectSignedAgain(team, work, restore);
});

test.for([
  { how: "a signature and a lock", config: roster },
  { how: "a signature that locks", config: `${roster}lock: { onSign: true }\n` },
])("catch-up gives no pass by replaying $how", async ({ config }) => {
  const team = await startTeam({ config, troubled: true, engine: "sqlite" });
  const work = await team.begin();
  await team.reach(work, "D-sign");
  const restore = holdRecords(team);
  await team.lead.comment(work.issue, `/sign D ${team.hub.head(work.branch)}`);
  await team.lead.comment(work.issue, "/lock");
  expect(team.gate(work.pull)).toBe("success");
  await rejectThroughApi(team, work);
  await expectSignedAgain(team, work, restore);
});

test("a pass that GitHub still shows survives a restore and a rebase, and can be withdrawn", async () => {
  const team = await startTeam({ troubled: true, engine: "sqlite" });
  const work = await team.begin();
  await team.reach(work, "done");
  const first = team.hub.head(work.branch);
  await holdRecords(team)();
  expect([team.gate(work.pull), (await team.task(work.issue)).phase]).toEqual(["success", "done"]);
  await team.writer.rebase(team.hub, work.branch);
  expect([team.gate(work.pull), team.hub.check(first, "paidan").conclusion]).toEqual(["success", "failure"]);
});
