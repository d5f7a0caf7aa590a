import { expect, test } from "vitest";
import { contains, foldPath, matcher, overlap } from "../../../src/protocol/model/paths.ts";
import { dispatchText, startTeam } from "../../support/team.ts";
import { World } from "../world.ts";

const [composed, decomposed] = ["café.md".normalize("NFC"), "café.md".normalize("NFD")];

async function atWork(output, content, files) {
  const world = await World.create({ files });
  await world.must("lead", dispatchText({ output, signer: "checker" }));
  await world.must("writer", "/ack");
  await world.open("writer", content);
  return world;
}

test("a pull request that adds a locked file in another letter case fails, naming the holder", async () => {
  const team = await startTeam();
  const task = await team.begin({ output: "chapters/One.md" });
  await team.reach(task, "done");
  await team.lead.merge(task.pull);
  await team.stranger.push(team.hub, "twin", { "Chapters/one.md": "x" });
  const pull = await team.stranger.openPull(team.hub, { head: "twin", title: "Twin" });
  const holder = task.issue.number;
  expect(team.verdict(pull).reasons).toEqual([
    { code: "held-by-task", path: "Chapters/one.md", holder, hold: "locked" },
  ]);
});

test.each([
  [composed, decomposed.toUpperCase()],
  ["straße.md", "STRASSE.MD"],
  ["µ.md", "μ.md"],
  ["한글.md", "한글.md".normalize("NFD")],
])("%s and %s are one path", (a, b) => {
  expect(foldPath(a)).toBe(foldPath(b));
  expect([matcher([a])(b), overlap(a, b), contains(a, b)]).toEqual([true, true, true]);
});

test("globs fold too, and letters that differ stay apart", () => {
  expect(["ΟΔΟΣΑ/x.MD", "οδος/x.md", "οδο/x.md"].map(matcher(["ΟΔΟΣ*/*.md"]))).toEqual([true, true, false]);
  expect([decomposed, "cafe.md"].map(matcher(["CAFÉ.*"]))).toEqual([true, false]);
  expect(matcher(["caf?.md"])(decomposed)).toBe(true);
});

test("another spelling of an output is held, overlaps, and is waited for as an input", async () => {
  const world = await atWork(`Docs/${composed}`, { [`Docs/${composed}`]: "one" });
  const other = await world.open("stranger", { [`docs/${decomposed}`]: "two" }, { task: 0 });
  expect(world.gate(other)).toBe(`held-by-task docs/${decomposed}`);
  const dispatch = (fields) => dispatchText({ agent: "editor", signer: "checker", ...fields });
  expect(await world.say("lead", dispatch({ output: "DOCS/" }), { on: 2 })).toBe("overlap");
  await world.must("lead", dispatch({ input: `docs/${decomposed}`, output: "b.md" }), { on: 3 });
  expect(world.turn(3)).toBe("lead wait A");
});

test.each([".GitHub/Paidan.yml", ".PAIDAN/ledger/000001.jsonl"])("%s is protected", async (path) => {
  const world = await World.create();
  expect(await world.say("lead", dispatchText({ output: path, signer: "checker" }))).toBe("protected-path");
  expect(world.gate(await world.open("stranger", { [path]: "x" }, { task: 0 }))).toBe(`protected-file ${path}`);
});

test("an output may be delivered in another spelling, but not in two", async () => {
  const world = await atWork(composed, { [decomposed]: "one" });
  expect(await world.say("writer", "/sign")).toBe("ok");
  await world.push({ [composed]: "two" });
  expect(world.gate()).toBe(`outside-outputs ${decomposed}`);
});

test("a twin of a locked file breaks the lock within its own task, even at a stage that may write anywhere", async () => {
  const world = await atWork("a.md", { "a.md": "one" });
  await world.must("checker", "/sign\n/lock");
  await world.must("lead", dispatchText({ agent: "editor", output: "commit", signer: "checker" }));
  await world.push({ "A.md": "two" });
  expect(world.gate()).toBe("locked-file-changed A.md");
});

test("a twin that comes from the base branch does not break a lock", async () => {
  const world = await atWork("a.md", { "a.md": "one" });
  await world.must("checker", "/sign\n/lock");
  await world.pushToMain("admin", { "A.md": "two" });
  await world.rebase();
  expect(world.gate()).toBe("in_progress");
});
