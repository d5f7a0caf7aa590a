import { describe, expect, test } from "vitest";
import { roster, startTeam } from "../../support/team.ts";

const change = { ".github/paidan.yml": `${roster}selfSign: false\n` };
const open = (team, head = "roster") => team.lead.openPull(team.hub, { head, title: "Roster" });

/** A commit that claims to be the controller's, on the worker's own branch. */
function forge(team, branch) {
  const { git } = team.hub;
  const made = team.sandbox.user("writer-account").push(team.hub, "scratch", change);
  const signature = { ...made.author, account: team.sandbox.user("lead-account") };
  const forged = git.addCommit({ ...made, message: "Tidy", author: signature, committer: signature });
  return team.writer.forcePush(team.hub, branch, forged.sha);
}

describe("the controller's pull request that changes the roster", () => {
  test("needs an approval if a worker pushed it before it was opened", async () => {
    const team = await startTeam();
    await team.writer.push(team.hub, "roster", change);
    const pull = await open(team);
    expect(team.reasons(pull)).toEqual(["protected-file"]);
    await team.owner.approve(pull);
    expect(team.gate(pull)).toBe("success");
  });

  test("needs one whatever the commits claim, and whoever pushed last", async () => {
    const team = await startTeam();
    await forge(team, "roster");
    await team.lead.push(team.hub, "roster", { "notes.md": "x" });
    expect(team.reasons(await open(team))).toEqual(["protected-file"]);
  });

  test("needs one if somebody else only made the branch", async () => {
    const team = await startTeam();
    await team.writer.forcePush(team.hub, "roster", "main");
    await team.lead.push(team.hub, "roster", change);
    expect(team.reasons(await open(team))).toEqual(["protected-file"]);
  });

  test("needs one if its branch was cut from a worker's push", async () => {
    const team = await startTeam();
    await forge(team, "theirs");
    await team.lead.forcePush(team.hub, "roster", "theirs");
    expect(team.reasons(await open(team))).toEqual(["protected-file"]);
  });

  test("needs one if it holds a commit that a worker wrote", async () => {
    const team = await startTeam();
    const fork = await team.writer.fork(team.hub);
    const { sha } = await team.writer.push(fork, "theirs", change);
    await team.lead.forcePush(team.hub, "roster", sha);
    expect(team.reasons(await open(team))).toEqual(["protected-file"]);
  });

  test("needs one from a fork, although the hub has a branch of that name", async () => {
    const team = await startTeam();
    const fork = await team.lead.fork(team.hub);
    const { sha } = await team.lead.push(team.hub, "roster", change);
    await team.lead.forcePush(fork, "roster", sha);
    expect(team.reasons(await open(team, "lead-account:roster"))).toEqual(["protected-file"]);
  });

  test("passes if the controller alone pushed, even unheard, but not while the list of pushes is withheld", async () => {
    const team = await startTeam();
    const restore = team.sandbox.intercept(({ path }) => (/\/activity\b/.test(path) ? { status: 404 } : undefined));
    await team.lead.push(team.hub, "roster", change);
    const pull = await open(team);
    expect(team.reasons(pull)).toEqual(["protected-file"]);
    restore();
    await team.pass(3000);
    expect(team.gate(pull)).toBe("success");
    await team.unheard(() => team.sandbox.user("lead-account").push(team.hub, "roster", { "notes.md": "x" }));
    await team.sweep();
    expect(team.gate(pull)).toBe("success");
  });

  test("does not pass until the list has reached its head, and then does by itself", async () => {
    const team = await startTeam();
    await team.lead.push(team.hub, "roster", change);
    const pull = await open(team);
    await team.pass(10_000);
    team.sandbox.setLag({ listsMs: 3000 });
    await team.lead.push(team.hub, "roster", { "notes.md": "x" });
    expect(team.reasons(pull)).toEqual(["protected-file"]);
    for (let second = 0; second < 5; second++) await team.pass(1000);
    expect(team.gate(pull)).toBe("success");
  });
});

test.each(["remark", "push"])(
  "a worker that was seen only in a %s is still a worker under a new login",
  async (how) => {
    const team = await startTeam();
    const issue = await team.lead.openIssue(team.hub, { title: "Chat" });
    const appear = () =>
      how === "push" ? team.spare.push(team.hub, "scratch", { "scratch.md": "x" }) : team.spare.comment(issue, "Hello");
    expect(await team.callsFor(appear)).toEqual([]);
    await team.pass(11 * 60_000);
    expect(team.writes()).toEqual([]);
    await team.spare.rename("innocent");
    await team.spare.push(team.hub, "notes", { "notes.md": "x" });
    expect(team.reasons(await team.spare.openPull(team.hub, { head: "notes" }))).toEqual(["no-task"]);
  },
);

test("a worker's pull request with no task still fails when the roster follows its new login", async () => {
  const team = await startTeam({ required: false });
  await team.spare.push(team.hub, "notes", { "notes.md": "x" });
  const pull = await team.spare.openPull(team.hub, { head: "notes" });
  await team.spare.rename("spare-two");
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": roster.replace("spare-account", "spare-two") });
  expect(team.reasons(pull)).toEqual(["no-task"]);
  await team.lead.approve(pull);
  expect(team.gate(pull)).toBe("success");
});
