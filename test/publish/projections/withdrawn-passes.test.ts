import { expect, test } from "vitest";
import { dispatchText, roster, startTeam, verdictOf } from "../../support/team.ts";

const paced = { env: { PAIDAN_PACING: "on" } };
const stateOf = (team, commit) => team.hub.check(commit, "paidan")?.conclusion ?? "in_progress";

async function greenTask(team) {
  const work = await team.begin();
  await team.reach(work, "done");
  expect(team.gate(work.pull)).toBe("success");
  return work;
}

/** Opens pull requests with no task, all in one second. */
async function openPulls(team, count, prefix) {
  const deputy = team.sandbox.user("deputy-account");
  const pulls = Array.from({ length: count }, (_, index) => {
    deputy.push(team.hub, `${prefix}-${index}`, { [`${prefix}/${index}.md`]: "x" });
    return deputy.openPull(team.hub, { head: `${prefix}-${index}` });
  });
  await team.settle();
  return pulls;
}

/** Counts writes by others in the installation, until the last minute has had so many. */
async function fillMinute(team, total) {
  const { installation } = await team.store.repos.get(team.hub.id);
  const length = total - (await team.store.writes.count(installation, team.clock.time - 63_000));
  const rows = Array.from({ length }, () => ({ installation, at: team.clock.time }));
  await team.store.db.insertInto("writes").values(rows).execute();
}

test("a rejection withdraws the pass while new pull requests wait for their first check", async () => {
  const team = await startTeam(paced);
  const { pull } = await greenTask(team);
  await fillMinute(team, 70);
  const writer = team.sandbox.user("writer-account");
  const waiting = Array.from({ length: 12 }, (_, index) => {
    writer.push(team.hub, `b${index}`, { [`${index}.md`]: "x" });
    return writer.openPull(team.hub, { head: `b${index}` });
  });
  await team.lead.comment(pull, "/reject 再看看");
  expect(waiting.filter((each) => !each.check("paidan")).length).toBeGreaterThan(5);
  expect(team.gate(pull)).toBe("in_progress");
});

test("a broken roster withdraws many passes at once, although other checks have spent all that they may", async () => {
  const team = await startTeam(paced);
  const green = await openPulls(team, 10, "green");
  await fillMinute(team, 58);
  const late = await openPulls(team, 14, "late");
  const passed = [...green, ...late].filter((pull) => team.gate(pull) === "success");
  expect(passed.length).toBeGreaterThanOrEqual(10);
  await team.owner.push(team.hub, "main", { ".github/paidan.yml": "agents: [" }, { bypass: true });
  expect(passed.filter((pull) => team.gate(pull) !== "failure")).toEqual([]);
});

test("pull requests that are closed in bulk leave writes for a withdrawal that a lock calls for", async () => {
  const team = await startTeam(paced);
  const [kept, ...closed] = await openPulls(team, 9, "notes");
  await fillMinute(team, 74);
  for (const pull of closed) team.sandbox.user("deputy-account").close(pull);
  await team.settle();
  await team.lead.openIssue(team.hub, { title: "笔记", body: dispatchText({ output: "notes/0.md" }) });
  expect(team.gate(kept)).toBe("failure");
  await team.pass(64_000);
  expect(closed.filter((pull) => team.gate(pull) !== "failure")).toEqual([]);
});

test("a closed pull request of a cancelled task shows no pass when it is reopened while the bot is down", async () => {
  const team = await startTeam();
  const { issue, pull } = await greenTask(team);
  await team.writer.close(pull);
  await team.lead.comment(issue, "/cancel 不要了");
  await team.stop();
  await team.writer.reopen(pull);
  expect(team.gate(pull)).toBe("failure");
  expect(team.verdict(pull)).toMatchObject({ pull: pull.number, task: issue.number, reasons: [{ code: "withdrawn" }] });
});

test("an earlier head loses its pass, and has it again when it comes back and still deserves it", async () => {
  const team = await startTeam();
  const { pull, branch } = await greenTask(team);
  const first = team.hub.head(branch);
  await team.writer.rebase(team.hub, branch);
  expect([stateOf(team, first), team.gate(pull)]).toEqual(["failure", "success"]);
  const second = team.hub.head(branch);
  await team.writer.forcePush(team.hub, branch, first);
  expect([stateOf(team, first), stateOf(team, second)]).toEqual(["success", "failure"]);
});

test("with no task, a merged pull request keeps its pass and an earlier head does not", async () => {
  const team = await startTeam();
  const [pull] = await openPulls(team, 1, "notes");
  const first = team.hub.head("notes-0");
  await team.deputy.push(team.hub, "notes-0", { "more.md": "x" });
  await team.lead.merge(pull);
  await team.lead.rerun(pull.check("paidan"));
  expect([stateOf(team, first), team.gate(pull)]).toEqual(["failure", "success"]);
});

test("a merge group keeps its pass only if it merges, whichever news comes first", async () => {
  const team = await startTeam({ config: `${roster}records: { branch: records }\n` });
  const [one, other] = await openPulls(team, 2, "notes");
  const [dropped] = await team.lead.enqueue(one);
  expect(stateOf(team, dropped.headSha)).toBe("success");
  await team.lead.dequeue(dropped);
  const [merged] = await team.lead.enqueue(other);
  await team.backwards(() => team.lead.mergeGroup(merged));
  await team.pass(61_000);
  expect([stateOf(team, dropped.headSha), stateOf(team, merged.headSha)]).toEqual(["failure", "success"]);
});

test("passes that an earlier version left standing are found once", async () => {
  const team = await startTeam();
  const [closed, merged] = await openPulls(team, 2, "notes");
  await team.lead.merge(merged);
  const refuse = team.sandbox.intercept(({ operation }) =>
    operation === "checks/create" ? { status: 429, headers: { "retry-after": "1" } } : undefined,
  );
  await team.deputy.close(closed);
  for (const pull of [closed, merged]) {
    const shown = JSON.stringify({ run: pull.check("paidan").id, digest: "0", state: "success" });
    const view = team.store.db
      .updateTable("views")
      .where("key", "=", `check:${team.hub.id}:${pull.check("paidan").headSha}`);
    await view.set({ shown, due_at: null, sending: null }).execute();
  }
  refuse();
  await team.store.notes.set(team.hub.id, "passes-reviewed", undefined);
  await team.pass(2000);
  await team.sweep();
  expect([team.gate(closed), team.gate(merged)]).toEqual(["failure", "success"]);
  expect(verdictOf(closed.check("paidan")).pull).toBe(closed.number);
});
