import { expect, test } from "vitest";
import { startTeam } from "../../support/team.ts";

/** A green task, on which a review is given and then dismissed by the worker while the bot is down. */
async function dismissedUnseen(review, { eventIsListed = true } = {}) {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "done");
  expect(team.gate(work.pull)).toBe("success");
  await team.stop();
  await team.writer.dismiss(await review(team, work.pull));
  const event = work.pull.events.at(-1);
  const show = () => work.pull.events.push(event);
  if (!eventIsListed) work.pull.events.pop();
  await team.start();
  return { team, show, ...work };
}

const noEvent = { eventIsListed: false };

test.each([
  ["/reject 抄袭", "抄袭"],
  ["第二段抄袭", "第二段抄袭"],
  ["", "FAIL"],
])("a request for changes saying %j rejects, though it was dismissed before it was seen", async (body, reason) => {
  const { team, issue, pull } = await dismissedUnseen(({ lead }, on) => lead.requestChanges(on, { body }));
  expect([team.gate(pull), (await team.task(issue)).current]).toEqual(["in_progress", "C-audit"]);
  expect(team.failures()).toEqual([expect.stringContaining(reason)]);
});

test("a request for changes rejects when only the webhook of its dismissal arrives", async () => {
  const team = await startTeam();
  const work = await team.begin();
  await team.reach(work, "done");
  await team.writer.dismiss(await team.unheard(() => team.lead.requestChanges(work.pull, { body: "抄袭" })));
  expect([team.gate(work.pull), team.failures().length]).toEqual(["in_progress", 1]);
});

test("an approval that was dismissed before it was seen neither rejects nor objects", async () => {
  const { team, issue, pull } = await dismissedUnseen(({ lead }, on) => lead.approve(on, { body: "好" }));
  await team.pass(6000);
  expect([team.gate(pull), (await team.task(issue)).objections ?? [], team.failures()]).toEqual(["success", [], []]);
});

test("a /reject in an approval outlasts its dismissal", async () => {
  const { team, pull } = await dismissedUnseen(({ lead }, on) => lead.approve(on, { body: "/reject 抄袭" }));
  expect([team.gate(pull), team.failures().length]).toEqual(["in_progress", 1]);
});

test("a dismissed review whose state GitHub never tells is an objection, which its author can withdraw", async () => {
  const { team, issue, pull } = await dismissedUnseen(
    ({ lead }, on) => lead.requestChanges(on, { body: "抄袭" }),
    noEvent,
  );
  await team.passSeconds(6);
  expect([team.gate(pull), team.failures()]).toEqual(["in_progress", []]);
  expect((await team.task(issue)).objections).toMatchObject([{ by: { agent: "lead" }, text: "抄袭" }]);
  expect(team.lastReply(pull)).toContain("/withdraw");
  await team.lead.comment(issue, "/withdraw");
  expect(team.gate(pull)).toBe("success");
});

test("a dismissal's event that shows a moment late is waited for", async () => {
  const { team, pull, show } = await dismissedUnseen(({ lead }, on) => lead.approve(on), noEvent);
  show();
  await team.pass(6000);
  expect((await team.events()).map(({ type }) => type)).not.toContain("Objected");
  expect(team.gate(pull)).toBe("success");
});

test("a stranger's dismissed review of unknown state changes nothing and gets no reply", async () => {
  const { team, pull } = await dismissedUnseen(({ stranger }, on) => stranger.requestChanges(on), noEvent);
  const replies = team.replies(pull);
  await team.pass(6000);
  expect([team.gate(pull), team.replies(pull)]).toEqual(["success", replies]);
});
