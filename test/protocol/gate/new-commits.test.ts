import { expect, test } from "vitest";
import { startTeam } from "../../support/team.ts";
import { World } from "../world.ts";

const failuresOf = async (team) => (await team.events()).filter(({ type }) => type === "FailureRecorded");

test.each([
  ["/compare/", 404],
  ["/compare/", 422],
  ["/git/trees/", 422],
])("one answer from %s of %i fails no gate and refuses no hand-in", async (part, status) => {
  const team = await startTeam();
  const { issue, pull, branch } = await team.begin();
  let hasStruck = false;
  team.sandbox.intercept(({ method, path }) => {
    if (hasStruck || method !== "GET" || !path.includes(part)) return undefined;
    hasStruck = true;
    return { status };
  });
  const calls = await team.callsFor(async () => {
    await team.writer.push(team.hub, branch, { "chapters/01.md": "二稿" });
    await team.writer.comment(issue, "/sign");
  });
  expect([hasStruck, team.gate(pull)]).toEqual([true, "in_progress"]);
  expect(JSON.stringify(calls)).not.toContain("facts-unreadable");
  expect((await team.task(issue)).stages["A-draft"].attempt.handIn.commit).toBe(team.hub.head(branch));
});

test("a comparison that stays missing fails the gate within seconds, which recovers with no webhook", async () => {
  const team = await startTeam();
  const { pull, branch } = await team.begin();
  const isMeant = (path) => path.includes("/compare/") && path.includes(team.hub.head(branch));
  const restore = team.sandbox.intercept(({ path }) => (isMeant(path) ? { status: 404 } : undefined));
  await team.writer.push(team.hub, branch, { "chapters/01.md": "二稿" });
  await team.passSeconds(8);
  expect(team.reasons(pull)).toEqual(["facts-unreadable"]);
  restore();
  await team.pass(10_000);
  expect([team.gate(pull), await failuresOf(team)]).toEqual(["in_progress", []]);
});

test("a pass is not left standing while the base that it was moved to can't be read", async () => {
  const team = await startTeam();
  await team.stranger.push(team.hub, "side", { "notes.md": "x" });
  const pull = await team.stranger.openPull(team.hub, { head: "side", title: "Side" });
  await team.stranger.forcePush(team.hub, "fresh", "main");
  const restore = team.sandbox.intercept(({ path }) => (path.endsWith("fresh") ? { status: 404 } : undefined));
  await team.stranger.editPull(pull, { base: "fresh" });
  expect(team.reasons(pull)).toEqual(["facts-unreadable"]);
  restore();
  await team.pass(2000);
  expect(team.gate(pull)).toBe("success");
});

test("what a branch takes in from its base is not its author's work while the base's ref trails", async () => {
  const team = await startTeam({ required: false });
  const { pull } = await team.begin();
  await team.pass(60_000);
  team.sandbox.setLag({ refsMs: 3000 });
  await team.unheard(() => team.sandbox.user("owner-account").push(team.hub, "main", { "other.md": "x" }));
  const calls = await team.callsFor(async () => {
    await team.writer.updateBranch(pull);
    for (let second = 0; second < 5; second++) await team.pass(1000);
  });
  expect(JSON.stringify(calls)).not.toContain("outside-outputs");
  expect(team.gate(pull)).toBe("in_progress");
});

test("a head that returns to a commit that once passed is judged by the locks of now", async () => {
  const team = await startTeam();
  const first = await team.stranger.push(team.hub, "side", { "chapters/01.md": "x" });
  const pull = await team.stranger.openPull(team.hub, { head: "side", title: "Side" });
  expect(team.gate(pull)).toBe("success");
  await team.stranger.push(team.hub, "side", { "chapters/01.md": null, "notes.md": "x" });
  await team.begin();
  expect(team.gate(pull)).toBe("success");
  await team.stranger.forcePush(team.hub, "side", first.sha);
  expect(team.reasons(pull)).toEqual(["held-by-task"]);
});

test("a reopened pull request passes only after the open ones have been read again", async () => {
  const world = await World.create();
  await world.open("stranger", { "a.md": "x" }, { task: 0 });
  await world.edit(101, { state: "closed" });
  await world.edit(101, { state: "open" });
  expect([world.gate(), [...world.last.reread.openPullsIn]]).toEqual(["success", [1]]);
});

test("a pass from before a pull request was closed does not excuse its merge", async () => {
  const world = await World.create();
  await world.open("stranger", { "a.md": "x" }, { task: 0 });
  await world.edit(101, { state: "closed" });
  await world.setRoster({ outsiders: "block" });
  await world.merge();
  expect(world.failures()).toEqual(["bypass unpassed-merge admin"]);
});
