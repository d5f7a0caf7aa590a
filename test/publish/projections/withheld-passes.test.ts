import { join } from "node:path";
import { expect, test } from "vitest";
import { restoreWorkspace } from "../../../src/cli/database/restore.ts";
import { openRuntime } from "../../../src/server/runtime.ts";
import { readSettings } from "../../../src/server/settings.ts";
import { equip } from "../../server/api/support.ts";
import { dispatchText, startTeam } from "../../support/team.ts";

/** Two pull requests with no task, of which a dispatch that was lost with the database had blocked one. */
async function afterLostDispatch() {
  const team = await startTeam({ troubled: true, engine: "sqlite" });
  const { hub, stranger } = team;
  const issue = await team.lead.openIssue(hub, { title: "第一章", body: dispatchText() });
  for (const name of ["held", "free"]) await stranger.push(hub, name, { [`${name}.md`]: "x" });
  const [held, free] = [await stranger.openPull(hub, { head: "held" }), await stranger.openPull(hub, { head: "free" })];
  const lift = team.sandbox.intercept(({ operation }) =>
    ["graphql/commit", "git/create-tree"].includes(operation) ? { status: 503 } : undefined,
  );
  const lead = await equip(team, "lead");
  await lead.http(`/tasks/${issue.number}/dispatch`, {
    agent: "editor",
    task: "写",
    outputs: ["held.md"],
    signer: "deputy",
  });
  await team.settle();
  expect(team.reasons(held)).toEqual(["held-by-task"]);
  await team.stop();
  lift();
  team.clock.time += 5000;
  team.env.PAIDAN_DATA = join(team.folder, "new");
  const { store, github } = await openRuntime(readSettings(team.env, { poll: true }), { now: () => team.clock.time });
  await restoreWorkspace(store, github, { repo: hub.fullName });
  await store.close();
  await team.start();
  for (const _ of [1, 2]) await team.pass(60_000);
  expect([team.gate(held), team.gate(free)]).toEqual(["failure", "success"]);
  expect(held.check("paidan").title).toContain("push a new commit");
  return { team, held };
}

test.for([
  { how: "a new commit", act: (team) => team.stranger.push(team.hub, "held", { "held.md": "y" }) },
  {
    how: "the end of the task, once that is dispatched again",
    async act(team, held) {
      const body = dispatchText({ agent: "editor", output: "held.md" });
      const issue = await team.lead.openIssue(team.hub, { title: "第二章", body });
      expect(team.reasons(held)).toEqual(["held-by-task"]);
      await team.lead.comment(issue, "/cancel 不写了");
    },
  },
])("a pull request that only a lost dispatch blocked passes after $how, and not before", async ({ act }) => {
  const { team, held } = await afterLostDispatch();
  await act(team, held);
  expect(team.gate(held)).toBe("success");
});
