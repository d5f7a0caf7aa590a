import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { restoreWorkspace } from "../../../src/cli/database/restore.ts";
import { createMcpServer } from "../../../src/client/mcp.ts";
import { scratchFolder } from "../../client/support.ts";
import { equip } from "../../server/api/support.ts";
import { engines, testDatabase } from "../../support/database.ts";
import { expectReplay, fixture, section, teamWithPlans } from "./support.ts";

const plan = `# Job\n${section("Second", "b.js", "input: a.js")}${section("First", "a.js", "\nAsk @somebody. <!-- note -->")}`;

/** Gives the plan without waiting for its issues, which the API does for some seconds. */
async function giveAndLeave(team, text: string) {
  const leaving = new AbortController();
  const headers = { authorization: `Bearer ${team.controller.token}` };
  const request = { method: "POST", headers, body: JSON.stringify({ text }), signal: leaving.signal };
  const answer = fetch(`${team.service.url}/api/v1/plans`, request).catch(() => {});
  await expect
    .poll(async () => (await team.events()).some(({ type }) => type === "TaskPlanned"), { timeout: 9000 })
    .toBe(true);
  leaving.abort();
  await answer;
  await team.settle();
}

test("paidan plan tries a plan, gives it, and gives it again", async () => {
  const team = await teamWithPlans();
  const file = join(await scratchFolder(), "plan.md");
  writeFileSync(file, Buffer.from(`\uFEFF${plan.replaceAll("\n", "\r\n")}`, "utf16le"));
  const [events, writes] = [await team.events(), team.writes().length];
  expect((await team.paidanPlan([file, "--dry-run"])).out.trim()).toBe(
    "Job: 2 tasks, 2 new. This was a dry run, so nothing was changed.\nStep 1\n  First\nStep 2\n  Second  (after First)",
  );
  expect([await team.events(), team.writes().length]).toEqual([events, writes]);
  expect(await team.give(plan, "--json")).toMatchObject({
    code: 0,
    json: {
      tasks: [
        { title: "First", issue: 1, waitsFor: [] },
        { title: "Second", issue: 2, waitsFor: ["First"] },
      ],
    },
  });
  expect(team.issue("First").body).toMatch(
    /^From the plan “Job”\.\n\nAsk @\u2060somebody\.\n\n<!-- paidan:v1 plan-\w+ -->$/,
  );
  expect(team.issue("Second").body).toContain("after the merge of #1");
  const again = await team.give(plan.replace("Ask", "Tell") + section("Third", "c.js", "after: First, #2"));
  expect(again.out).toContain(
    "#1 First  [differs from what was ordered]\nStep 2\n  #2 Second  (after #1)  [ordered before]\n  #3 Third  (after #1, #2)",
  );
  expect(team.titles()).toEqual(["First", "Second", "Third"]);
});

test("every way in refuses a faulty plan with its lines, and opens nothing", async () => {
  const team = await teamWithPlans();
  const faulty = plan.replace("auto", "nobody") + section("First", "c.js");
  const problems = [
    { line: 3, code: "unknown-agent" },
    { line: 13, code: "repeated-heading" },
  ];
  expect(await team.give(faulty, "--json")).toMatchObject({
    code: 1,
    json: { error: { code: "plan-refused", problems } },
  });
  await expect(team.controller.client().plan(faulty)).rejects.toMatchObject({ status: 422, problems });
  const [near, far] = InMemoryTransport.createLinkedPair();
  const mcp = new Client({ name: "test", version: "1" });
  await Promise.all([createMcpServer(team.controller.client()).connect(far), mcp.connect(near)]);
  onTestFinished(() => mcp.close());
  expect(await mcp.callTool({ name: "plan", arguments: { text: faulty } })).toMatchObject({
    isError: true,
    structuredContent: { error: { problems } },
  });
  expect(
    (await mcp.callTool({ name: "plan", arguments: { text: plan, dryRun: true } })).structuredContent.tasks,
  ).toHaveLength(2);
  expect((await (await equip(team, "writer")).post("/plans", { text: plan })).code).toBe("not-allowed");
  expect(
    (await team.controller.post("/plans", { text: "x".repeat(1024 * 1024 + 1) })).json.error.problems[0].code,
  ).toBe("plan-too-large");
  expect((await team.paidanPlan(["no-such-file.md"])).code).toBe(2);
  expect(team.titles()).toEqual([]);
});

test("issues are opened within the write budget, those that can start first", async () => {
  const team = await teamWithPlans({ env: { PAIDAN_PACING: "on" } });
  const waiting = Array.from({ length: 24 }, (_, n) => section(`Later ${n}`, `${n}.js`, "after: Now"));
  await giveAndLeave(team, `# Job\n${waiting.join("")}${section("Now", "now.js")}`);
  expect([team.titles()[0], team.titles().length < 25]).toEqual(["Now", true]);
  expect(team.said(team.issue("Now")).length).toBeGreaterThan(0);
  for (let minute = 0; minute < 3; minute++) await team.pass(64_000);
  expect([team.titles().length, team.sandbox.breaches]).toEqual([25, 0]);
}, 60_000);

describe.each(engines)("on %s", (engine) => {
  test("an issue whose answer was lost is found after a restart, though a stranger copies its marker", async () => {
    const team = await teamWithPlans({ engine, troubled: true });
    let creations = 0;
    team.sandbox.intercept(({ operation }) =>
      operation === "issues/create" && ++creations === 1 ? { when: "after", status: 502 } : undefined,
    );
    await giveAndLeave(team, plan);
    await team.stop();
    team.sandbox.user("stranger-account").openIssue(team.hub, { title: "Copy", body: team.issue("First").body });
    await team.start();
    for (let step = 0; step < 4; step++) await team.pass(5000);
    expect(team.titles()).toEqual(["First", "Copy", "Second"]);
    expect((await team.task(team.issue("Second"))).stages["A-draft"].dispatch.after).toEqual([1]);
    await expectReplay(team);
  }, 60_000);

  test("a restore carries on with a plan, and opens nothing that the lost database had opened", async () => {
    const team = await teamWithPlans({ engine, troubled: true });
    const refuse = (...operations) =>
      team.sandbox.intercept(({ operation }) => (operations.includes(operation) ? { status: 502 } : undefined));
    const allowIssues = refuse("issues/create");
    await giveAndLeave(team, plan);
    await expectReplay(team);
    const allowRecords = refuse("graphql/commit", "git/update-ref");
    allowIssues();
    for (let step = 0; step < 3; step++) await team.pass(300_000);
    const lostPlan = `# Another job\n${section("Third", "c.js")}`;
    await team.give(lostPlan);
    expect(team.titles()).toEqual(["First", "Second", "Third"]);
    await team.stop();
    allowRecords();

    const empty = await testDatabase(engine);
    onTestFinished(async () => {
      await team.stop();
      await empty.drop();
    });
    Object.assign(team.env, empty.env);
    await team.start();
    await restoreWorkspace(team.store, team.service.runtime.github, { repo: "acme/collab" });
    expect((await team.events()).map(({ type }) => type)).not.toContain("PlannedIssueOpened");
    for (let step = 0; step < 3; step++) await team.pass(40_000);
    const { json } = await team.paidanPlan(["-", "--json"], lostPlan, (await equip(team, "lead")).env());
    expect([json.tasks[0].issue, team.titles()]).toEqual([3, ["First", "Second", "Third"]]);
    expect((await team.task(team.issue("Second"))).stages["A-draft"].dispatch.after).toEqual([1]);
  }, 60_000);
});

test("a task whose dispatch no longer holds is handed to the controller", async () => {
  const team = await teamWithPlans({ troubled: true });
  const allow = team.sandbox.intercept(({ operation }) =>
    operation === "issues/create" ? { status: 502 } : undefined,
  );
  await giveAndLeave(team, plan.replace("auto", "spare"));
  await team.owner.push(
    team.hub,
    "main",
    { ".github/paidan.yml": fixture("code-job.yml").replaceAll("spare", "extra") },
    { bypass: true },
  );
  allow();
  for (let step = 0; step < 3; step++) await team.pass(30_000);
  expect(team.lastReply(team.issue("Second"))).toMatch(/^@lead-account .*unknown-agent/);
}, 60_000);
