import { expect, test } from "vitest";
import { agents, startTeam } from "../../support/team.ts";

async function green(options) {
  const team = await startTeam(options);
  const work = await team.begin();
  await team.reach(work, "done");
  expect(team.gate(work.pull)).toBe("success");
  return { team, ...work };
}

test.each([
  ["no text", ""],
  ["only a comment that a tool added", "<!-- review-bot -->"],
])("a request for changes with %s rejects a green task", async (_, body) => {
  const { team, issue, pull } = await green();
  await team.lead.requestChanges(pull, { body });
  expect([team.gate(pull), (await team.task(issue)).current]).toEqual(["in_progress", "C-audit"]);
  expect(team.failures()).toHaveLength(1);
});

test("a labelled rejection from the signer is an objection, and one reply gives the right form", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  const before = team.replies(issue).length;
  await team.checker.comment(issue, "**结论：** /reject 太短");
  expect(team.replies(issue).slice(before)).toEqual([
    expect.stringMatching(/\/reject 太短[\s\S]*\/withdraw|\/withdraw[\s\S]*\/reject 太短/),
  ]);
  await team.deputy.comment(issue, "/sign\n/lock");
  expect(team.verdict(pull).next).toEqual({ agent: "checker-1", action: "clarify", stage: "A-draft" });
  expect(team.failures()).toEqual([]);
  await team.checker.comment(issue, "/withdraw");
  expect((await team.task(issue)).current).toBe("B-refine");
});

test("a rejection that somebody edits into the controller's comment is the controller's objection", async () => {
  const { team, issue, pull } = await green();
  const comment = await team.lead.comment(issue, "Looks right.");
  await team.writer.editComment(comment, "/reject not right");
  expect([team.gate(pull), team.failures()]).toEqual(["in_progress", []]);
  expect(team.replies(issue).at(-1)).toContain("@lead-account");
  await team.lead.comment(issue, "/withdraw");
  expect(team.gate(pull)).toBe("success");
});

test("a hidden /sign signs nothing", async () => {
  const team = await startTeam();
  const { issue, pull } = await team.begin();
  await team.checker.comment(issue, "<think>\n\n/sign\n\n</think>\n还不行");
  await team.checker.comment(issue, "<details><summary>Notes</summary>\n\n/sign\n/lock\n\n</details>\n\nNot yet.");
  expect(team.verdict(pull).signatures).toEqual([]);
});

test.each([
  ["a comment", (user, pull) => user.comment(pull, "/sign D")],
  ["a review", (user, pull) => user.approve(pull)],
])("a repeated /lock for C does not lock D, signed by %s in the same second", async (_, signD) => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "D-sign");
  await team.pass(1000);
  team.sandbox.user("deputy-account").comment(work.pull, "/lock");
  signD(team.sandbox.user("lead-account"), work.pull);
  await team.settle();
  const { signatures, locks } = team.verdict(work.pull);
  expect([signatures.length, locks.length, team.gate(work.pull)]).toEqual([4, 3, "in_progress"]);
});

test("an owner's /sign that is posted twice on the signer's login only hands in", async () => {
  const team = await startTeam({ config: agents.replace('"checker[bot]"', "writer-account") });
  const { issue, pull } = await team.begin();
  await team.writer.comment(issue, "/sign");
  await team.writer.comment(issue, "/sign");
  expect(team.verdict(pull)).toMatchObject({ signatures: [], next: { action: "sign" } });
  expect(team.lastReply(issue)).toMatch(/say-who[\s\S]*checker-1[\s\S]*\/sign as /);
});

test.each(["/status", "/help", "/sign for the Nth time"])(
  "an exchange with a bot that answers %j ends",
  async (text) => {
    const team = await startTeam();
    const { issue } = await team.begin();
    let rounds = 0;
    for (let answered = -1; answered !== team.replies(issue).length && rounds < 40; rounds++) {
      answered = team.replies(issue).length;
      await team.checker.comment(issue, text.replace("N", `${rounds}`));
    }
    expect(rounds).toBeGreaterThan(1);
    expect(rounds).toBeLessThan(30);
  },
);
