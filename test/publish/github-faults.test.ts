import { expect, test } from "vitest";
import { retryOfWrite } from "../../src/publish/retry.ts";
import { roster, startTeam } from "../support/team.ts";

async function passSeconds(team, seconds, step = 1) {
  for (let passed = 0; passed < seconds; passed += step) await team.pass(step * 1000);
}

test.for([
  { status: 403, message: "You have exceeded a secondary rate limit and have been blocked from content creation." },
  { status: 429, headers: { "retry-after": "60" } },
])("while comments are blocked with $status, checks go on and comments wait ever longer", async (fault) => {
  const team = await startTeam({ troubled: true });
  await team.deputy.push(team.hub, "notes", { "notes.md": "x" });
  const pull = await team.deputy.openPull(team.hub, { head: "notes" });
  const tries = [];
  const lift = team.sandbox.intercept(({ operation, at }) => {
    if (operation !== "issues/create-comment") return undefined;
    tries.push(at);
    return fault;
  });
  await team.lead.comment(pull, "/help");
  await team.deputy.push(team.hub, "notes", { ".paidan/x": "x" });
  expect(team.gate(pull)).toBe("failure");
  await passSeconds(team, 460, 10);
  expect(tries.map((at) => Math.floor((at - tries[0]) / 60_000))).toEqual([0, 1, 3, 7]);
  lift();
  await team.pass(480_000);
  await team.pass(4000);
  expect(team.replies(pull)).toHaveLength(1);
});

test("when each write is first answered 404 or 422, all are made, and none twice", async () => {
  const team = await startTeam({ troubled: true });
  const denied = new Set();
  team.sandbox.intercept(({ method, operation, path }) => {
    if (method === "GET" || path.includes("access_tokens") || denied.delete(`${method} ${path}`)) return undefined;
    denied.add(`${method} ${path}`);
    return { status: operation === "checks/create" ? 422 : 404 };
  });
  const { issue, pull } = await team.begin();
  await passSeconds(team, 10, 2);
  await team.checker.approve(pull);
  await team.checker.label(pull, "@lock");
  await passSeconds(team, 16, 2);
  expect([issue.labels.toSorted(), pull.labels]).toEqual([["stage:B-refine", "task"], []]);
  expect([team.cards(issue).length, team.hub.checkRuns.size]).toEqual([1, 1]);
  expect(team.verdict(pull).stage).toBe("B-refine");
  expect(team.replies(issue).filter((reply) => reply.includes("@editor-account"))).toHaveLength(1);
  expect(team.replies(pull)).toEqual([]);
});

test("a new card that GitHub both denies and leaves out of its list is not posted again", async () => {
  const team = await startTeam({ troubled: true });
  team.sandbox.setLag({ listsMs: 4000, newMs: 3000 });
  const { issue } = await team.begin();
  await passSeconds(team, 4);
  await team.writer.comment(issue, "/sign");
  await passSeconds(team, 16, 2);
  expect(team.cards(issue)).toHaveLength(1);
});

test("a comment whose answer was lost is not posted again while GitHub's list lags", async () => {
  const team = await startTeam({ troubled: true });
  const issue = await team.lead.openIssue(team.hub, { title: "问" });
  const lift = team.sandbox.intercept(({ operation }) => {
    if (operation !== "issues/create-comment") return undefined;
    team.sandbox.setLag({ listsMs: 3000 });
    return { when: "after", status: 502 };
  });
  await team.lead.comment(issue, "/help");
  lift();
  await passSeconds(team, 8);
  expect(team.replies(issue)).toHaveLength(1);
  expect((await team.store.backlog.load()).writes).toBe(0);
});

test.for([404, 422, 502])("a write that is always answered %i waits ever longer, and is parked", (status) => {
  const error = Object.assign(new Error("No."), { status });
  const waits = [];
  for (let tries = { attempts: 0 }; waits.length < 100; ) {
    const { until, reason, attempts } = retryOfWrite(error, tries, 0);
    if (until === undefined) break;
    waits.push(until);
    tries = { attempts, error: reason };
  }
  expect(waits).toEqual(waits.toSorted((a, b) => a - b));
  expect(waits.at(-1)).toBeGreaterThanOrEqual(15_000);
  expect(waits.length).toBeLessThan(30);
});

test("a withdrawal is not parked, however long GitHub is down", () => {
  const error = Object.assign(new Error("No."), { status: 502 });
  expect(retryOfWrite(error, { attempts: 500 }, 0, true).until).toBe(60_000);
});

test("records that keep losing the race back off, say why, and land once the pushes stop", async () => {
  const team = await startTeam({ troubled: true, required: false });
  const { issue } = await team.begin();
  let races = 0;
  const push = () => team.sandbox.user("owner-account").push(team.hub, "main", { "busy.md": `${races++}` });
  const stop = team.sandbox.intercept(({ operation }) => (operation === "graphql/commit" ? { run: push } : undefined));
  const metrics = async () => (await fetch(`${team.service.url}/metrics`)).text();
  for (const reason of ["one", "two", "three"]) await team.writer.comment(issue, `/fail other ${reason}`);
  await passSeconds(team, 60, 5);
  expect(races).toBe(6);
  expect(team.card(issue)).toContain("records.branch");
  expect(await metrics()).toContain('paidan_records_held_up{cause="busy-branch"} 1');
  stop();
  await team.pass(40_000);
  expect(team.failures()).toHaveLength(3);
  expect(team.card(issue)).not.toContain("records.branch");
  expect(await metrics()).toContain('paidan_records_held_up{cause="busy-branch"} 0');
});

test("the card's warning goes when the check becomes required, though the task is quiet", async () => {
  const team = await startTeam({ required: false, config: `${roster}records: { branch: records }\n` });
  const { issue } = await team.begin();
  expect(team.card(issue)).toContain("does not stop a merge");
  team.hub.requireCheck("paidan");
  await team.sweep();
  expect(team.card(issue)).not.toContain("does not stop a merge");
  await team.sweep();
  expect((await team.callsFor(() => team.sweep())).filter(({ status }) => status !== 304)).toEqual([]);
});

test("where GitHub refuses to list rules, idle sweeps stop asking, and the warning comes", async () => {
  const team = await startTeam();
  const { issue } = await team.begin();
  team.sandbox.intercept(({ path }) => (path.includes("/rules/") ? { status: 403 } : undefined));
  await team.sweep();
  expect(team.card(issue)).toContain("does not stop a merge");
  await team.sweep();
  expect((await team.callsFor(() => team.sweep())).filter(({ status }) => status !== 304)).toEqual([]);
});
