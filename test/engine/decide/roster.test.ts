import { expect, test } from "vitest";
import { dispatchText, roster, startTeam } from "../../support/team.ts";

const path = ".github/paidan.yml";
const broken = roster.replace("role: deputy", "role: boss");

async function propose(team, author, head, files, body) {
  await author.push(team.hub, head, files);
  return author.openPull(team.hub, { head, body });
}

test("with no roster only a maintainer's dispatch is answered, and nothing said then is obeyed later", async () => {
  const team = await startTeam({ config: null, required: false });
  const { lead, owner, hub } = team;
  const issue = await lead.openIssue(hub, { title: "第一章", body: dispatchText(), labels: ["task"] });
  await owner.comment(issue, "/status");
  const pull = await propose(team, lead, "notes", { "notes.md": "x" });
  expect(team.writes()).toEqual([]);
  await owner.comment(issue, dispatchText());
  await owner.comment(issue, dispatchText());
  expect(team.replies(issue)).toEqual([expect.stringMatching(/no-roster.*paidan\.yml/s)]);

  await owner.push(hub, "main", { [path]: roster });
  expect(team.gate(pull)).toBe("success");
  await team.sweep();
  expect(team.card(issue)).toBeUndefined();
  await lead.comment(issue, dispatchText());
  expect(team.card(issue)).toContain("A-draft");
});

test("a broken roster fails every gate with its line, blames nobody, and is mended by a pull request", async () => {
  const team = await startTeam();
  const { lead, owner, checker, hub } = team;
  const { issue, pull } = await team.begin();
  const loose = await propose(team, lead, "notes", { "notes.md": "x" });
  await owner.push(hub, "main", { [path]: broken }, { bypass: true });
  for (const each of [pull, loose])
    expect(team.verdict(each).reasons).toMatchObject([{ code: "roster-broken", fault: { line: 4 } }]);
  await checker.approve(pull);
  expect(team.lastReply(pull)).toContain("roster-broken");
  await team.pass(3600_000);

  const mending = await propose(team, lead, "mend", { [path]: roster });
  expect((await lead.merge(mending)).merged).toBe(true);
  expect([team.gate(pull), team.gate(loose)]).toEqual(["in_progress", "success"]);
  expect(team.verdict(pull).signatures).toEqual([]);
  expect(team.card(issue)).not.toContain("paidan.yml");
  expect(team.failures()).toEqual([]);
});

test("a roster that was never valid can be mended by a maintainer", async () => {
  const team = await startTeam({ config: broken });
  const issue = await team.lead.openIssue(team.hub, { title: "第一章", body: dispatchText() });
  expect(team.lastReply(issue)).toContain("roster-broken");
  const grab = await propose(team, team.stranger, "grab", { [path]: roster.replace("lead-", "stranger-") });
  const mending = await propose(team, team.owner, "mend", { [path]: roster });
  expect([team.gate(grab), team.gate(mending)]).toEqual(["failure", "success"]);
});

test("a change to the roster needs the controller, is checked first, and counts once merged", async () => {
  const team = await startTeam();
  const { lead, deputy, hub } = team;
  const task = await team.begin();
  await team.reach(task, "B-refine");
  const change = await propose(team, deputy, "roster", { [path]: broken });
  expect(team.verdict(change).reasons).toMatchObject([{ code: "roster-broken", proposed: true }, {}]);
  await deputy.push(hub, "roster", { [path]: roster.replace("checker[bot]", "auditor") });
  expect(team.reasons(change)).toEqual(["protected-file"]);
  const review = await lead.approve(change);
  expect(team.gate(change)).toBe("success");
  await lead.dismiss(review);
  expect(team.gate(change)).toBe("failure");
  await team.owner.comment(change, "/sign");
  expect((await deputy.merge(change)).merged).toBe(true);

  await team.editor.comment(task.issue, "/ack");
  await team.checker.approve(task.pull);
  expect(team.verdict(task.pull).signatures).toHaveLength(1);
  await team.as("auditor").approve(task.pull);
  expect(team.verdict(task.pull).signatures).toHaveLength(2);

  team.sandbox.reregister("lead-account");
  await team.as("lead-account").comment(task.issue, "/cancel");
  expect(team.lastReply(task.issue)).toMatch(/not-on-roster.*another account/);
  expect((await team.task(task.issue)).phase).toBe("open");
});

test("a pull request with no task is judged by its author and by what it touches", async () => {
  const team = await startTeam();
  const { lead, editor, stranger, spare, hub } = team;
  const task = await team.begin();
  const typo = await propose(team, stranger, "typo", { "notes.md": "x" });
  const stray = await propose(team, editor, "stray", { "extra.md": "x" });
  const uninvited = await propose(team, spare, "uninvited", { "other.md": "x" }, `任务: #${task.issue.number}`);
  const held = await propose(team, stranger, "held", { "chapters/01.md": "x" });
  const forged = await propose(team, stranger, "forged", { ".paidan/ledger/x.jsonl": "{}" });
  expect([typo, stray, uninvited, held, forged].map(team.reasons)).toEqual([
    [],
    ["no-task"],
    ["no-task"],
    ["held-by-task"],
    ["protected-file"],
  ]);
  expect(held.check("paidan").annotations).toMatchObject([{ path: "chapters/01.md" }]);

  await lead.approve(held);
  await lead.approve(stray);
  expect([team.gate(held), team.gate(stray)]).toEqual(["failure", "success"]);
  await editor.push(hub, "stray", { "extra.md": "y" });
  expect(team.gate(stray)).toBe("failure");
  await lead.comment(task.issue, "/cancel 不写了");
  expect([team.reasons(held), team.reasons(task.pull)]).toEqual([[], ["task-cancelled"]]);
  await lead.push(hub, "main", { [path]: `outsiders: block\n${roster}` }, { bypass: true });
  expect(team.reasons(typo)).toEqual(["outsider"]);

  await lead.push(hub, "main", { [path]: null }, { bypass: true });
  const written = team.writes().length;
  await lead.comment(task.issue, "/status");
  await team.pass(3600_000);
  expect(team.writes()).toHaveLength(written);
});
