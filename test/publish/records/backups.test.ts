import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { expect, test } from "vitest";
import { restoreWorkspace } from "../../../src/cli/database/restore.ts";
import { openRuntime } from "../../../src/server/runtime.ts";
import { readSettings } from "../../../src/server/settings.ts";
import { equip } from "../../server/api/support.ts";
import { startTeam } from "../../support/team.ts";

/** A done task, with a backup whose ledger is level with the hub's or ahead of it. No later record lands. */
async function backedUp(ahead) {
  const team = await startTeam({ troubled: true, engine: "sqlite" });
  const work = await team.begin();
  await team.reach(work, ahead ? "D-sign" : "done");
  const lift = team.sandbox.intercept(({ operation }) =>
    ["graphql/commit", "git/create-tree"].includes(operation) ? { status: 503 } : undefined,
  );
  await team.reach(work, "done");
  const folder = join(team.folder, "backup");
  mkdirSync(folder);
  await sql`vacuum into ${join(folder, "paidan.db")}`.execute(team.store.db);
  const goBack = async () => {
    await team.stop();
    lift();
    team.clock.time += 5000;
    team.env.PAIDAN_DATA = folder;
    const { store, github } = await openRuntime(readSettings(team.env, { poll: true }), { now: () => team.clock.time });
    // The backup may have been made while its pass was on the way to GitHub.
    await store.projections.doubt(
      { workspace: team.hub.id, key: `check:${team.hub.id}:${team.hub.head(work.branch)}` },
      0,
    );
    const restoring = restoreWorkspace(store, github, { repo: team.hub.fullName });
    if (ahead) await expect(restoring).rejects.toThrow("ahead of the ledger");
    else expect(await restoring).toMatchObject({ added: 0 });
    await store.close();
    await team.start();
    await team.pass(10_000);
  };
  return { team, ...work, goBack };
}

test.for([
  { how: "level with", ahead: false },
  { how: "ahead of", ahead: true },
])("a backup that is $how the ledger gives no pass that a lost rejection had withdrawn", async ({ ahead }) => {
  const { team, issue, pull, goBack } = await backedUp(ahead);
  const lead = await equip(team, "lead");
  await team.pass(1000);
  await lead.http(`/tasks/${issue.number}/reject`, { reason: "结尾不对", to: "D-sign" });
  await team.settle();
  const passes = () => [...team.hub.checkRuns.values()].filter(({ conclusion }) => conclusion === "success").length;
  const before = passes();
  await goBack();
  expect([passes(), team.gate(pull)]).toEqual([before, "in_progress"]);
  expect((await team.task(issue)).stages["D-sign"].attempt).toMatchObject({ voided: { why: "restored" } });
  await team.lead.comment(issue, "/sign D");
  await team.lead.comment(issue, "/lock");
  expect(team.gate(pull)).toBe("success");
});

test("a backup keeps a pass that GitHub still shows", async () => {
  const { team, issue, pull, goBack } = await backedUp(false);
  await goBack();
  expect([team.gate(pull), (await team.task(issue)).phase]).toEqual(["success", "done"]);
});
