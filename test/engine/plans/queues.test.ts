import { expect, onTestFinished, test } from "vitest";
import { restoreWorkspace } from "../../../src/cli/database/restore.ts";
import { showTask } from "../../../src/client/show.ts";
import { equip } from "../../server/api/support.ts";
import { testDatabase } from "../../support/database.ts";
import { roster } from "../../support/team.ts";
import { section, teamWithPlans } from "./support.ts";

const config = `${roster.replace(/writer: \{/, "writer: { capacity: 1,")}defaultFlow: short
flows: { short: { A: { owner: writer, signer: checker-1 } } }
`;

test("an agent is told what a planned task waits for, and a restore keeps its flow and its place", async () => {
  const team = await teamWithPlans({ config, troubled: true });
  const first = section("One", "1.md").replace("\n", "\nBegin at dawn.\n\n");
  await team.give(
    first + section("Two", "2.md") + section("Three", "3.md") + section("Four", "4.md", "Dependencies: One"),
  );
  const client = (await equip(team, "writer")).client();
  expect((await client.inbox()).items.map(({ text }) => text)).toEqual([expect.stringMatching(/Begin at dawn\.$/)]);
  expect(showTask(await client.task(2))).toContain("#2 in_progress A-draft, queued (Two)");
  expect(showTask(await client.task(4))).toMatch(/A-draft, waiting \(Four\).*waits for: the merge of #1/s);
  await team.pass(600_000);
  expect(team.hub.read("COORDINATION.md")).toContain("依赖: #1");
  const tasks = () => Promise.all(team.issues().map((issue) => team.task(issue)));
  const before = await tasks();

  await team.stop();
  const empty = await testDatabase();
  onTestFinished(async () => {
    await team.stop();
    await empty.drop();
  });
  Object.assign(team.env, empty.env);
  await team.start();
  await restoreWorkspace(team.store, team.service.runtime.github, { repo: "acme/collab" });
  expect(await tasks()).toEqual(before);
  await team.pass(2000);
  await team.lead.comment(team.issue("One"), "/cancel Not needed");
  const owners = (await tasks()).slice(1, 3).map(({ stages }) => stages["A-draft"].attempt?.owner);
  expect(owners).toEqual(["writer", undefined]);
});
