import { createPublicKey } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { restoreWorkspace } from "../../../src/cli/database/restore.ts";
import { isSegmentPath } from "../../../src/ledger/segments.ts";
import { verifyLedger } from "../../../src/ledger/verify.ts";
import { openRuntime } from "../../../src/server/runtime.ts";
import { readSettings } from "../../../src/server/settings.ts";
import { startTeam } from "../../support/team.ts";

async function expectSoundLedger({ hub, sandbox, store }, branch = "main") {
  const paths = hub.paths(branch).filter(isSegmentPath);
  const segments = paths.map((path) => ({ path, text: hub.read(path, branch) }));
  const result = await verifyLedger(segments, { keys: [createPublicKey(sandbox.app.privateKey)] });
  expect(result.fault ?? result.head).toEqual(await store.ledger.head(hub.id));
}

test("a rejection, a force-unlock and a merge leave a ledger that verifies, and a removed line comes back", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "B-refine");
  await team.editor.comment(work.issue, "/ack");
  await team.checker.comment(work.issue, "/reject fixes #1 is not enough");
  await team.reach(work, "C-audit");
  await team.owner.comment(work.issue, "/unlock B one more pass");
  expect(work.issue.state).toBe("open");
  await team.reach(work, "done");
  await team.lead.merge(work.pull);
  const failures = team.failures();
  expect(failures).toHaveLength(2);
  const trimmed = team.hub.read("OVERVIEW.md").replace(failures[0], "");
  await team.owner.push(team.hub, "main", { "OVERVIEW.md": trimmed }, { bypass: true });
  expect(team.failures()).toEqual(failures);
  expect(team.hub.read("README.md")).toContain("- collab · #1 第一章 · 2 字");
  await expectSoundLedger(team);
});

test("the status card says when protection has moved the records", async () => {
  const team = await startTeam({ required: false, troubled: true });
  team.hub.requireCheck("paidan", { appMayBypass: false });
  const { issue } = await team.begin();
  expect(team.card(issue)).toContain("paidan-records");
  await expectSoundLedger(team, "paidan-records");
});

test("a lost database is restored, what was said meanwhile counts, and nothing is said twice", async () => {
  const team = await startTeam({ troubled: true });
  const work = await team.begin();
  await team.writer.comment(work.issue, "/fail other no outline");
  await team.reach(work, "B-refine");
  await team.stop();
  team.env.PAIDAN_DATA = join(team.folder, "new");
  await team.editor.comment(work.issue, "/ack");
  const [said, head] = [team.replies(work.issue), team.hub.head()];

  await team.start();
  expect(team.logs.some(({ msg }) => msg.includes("paidan restore --repo acme/collab"))).toBe(true);
  expect(team.hub.head()).toBe(head);
  await team.stop();
  const { store, github } = await openRuntime(readSettings(team.env, { poll: true }), { now: () => team.clock.time });
  await restoreWorkspace(store, github, { repo: "acme/collab" });
  await store.close();
  await team.start();
  await team.pass(1000);

  expect((await team.task(work.issue)).stages["B-refine"].attempt.acknowledgedAt).toBeDefined();
  expect(team.replies(work.issue)).toEqual(said);
  await team.reach(work, "done");
  expect([team.gate(work.pull), team.cards(work.issue).length, team.failures().length]).toEqual(["success", 1, 1]);
  expect(team.hub.read("COORDINATION.md").match(/^(派单: |@stage=)/gm)).toHaveLength(7);
  await expectSoundLedger(team);
});
