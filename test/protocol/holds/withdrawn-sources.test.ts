import { expect, test } from "vitest";
import { obstaclesInSources } from "../../../src/protocol/merge/auto-merge.ts";
import { at, dispatchTo, plan, runTo } from "../histories.ts";

/** Takes task `on` from its dispatch until it is done. */
async function read(world, on, input, output = `${on}.md`) {
  await world.must("lead", plan(output, { inputs: [input] }), { on });
  await world.open("writer", { [output]: `from ${input}` }, { task: on });
  await runTo(world, "done", on);
}

async function obstacles(world, on) {
  const found = await world.step((changeset) => obstaclesInSources(changeset, world.task(on)));
  return found.map(({ task }) => task);
}

test("work is not merged while there is an objection to the task that it rests on", async () => {
  const world = await at("done", { merge: "auto" });
  await read(world, 2, "a.md");
  expect(await obstacles(world, 2)).toEqual([]);
  await world.say("lead", "/reject");
  expect(await obstacles(world, 2)).toEqual([1]);
  await world.must("lead", "/withdraw");
  expect(await obstacles(world, 2)).toEqual([]);
});

test.each([
  ["/reject All wrong", 1],
  ["/unlock A All wrong", 1],
  ["/cancel", 2],
])("%s on the source of its source holds a merge", async (command, named) => {
  const world = await at("done", { merge: "auto" });
  await read(world, 2, "a.md");
  await read(world, 3, "2.md");
  await world.must("lead", command);
  expect(await obstacles(world, 3)).toEqual([named]);
});

test.each([
  ["other content", "two", "in_progress"],
  ["what the branch held all along", "zero", "in_progress"],
  ["the same content", "one", "success"],
])("the gate of a reader whose source is reworked and merges %s", async (_, text, gate) => {
  const written = { "a.md": "one", "notes.md": "first" };
  const world = await at("done", { orders: plan(Object.keys(written)), written, files: { "a.md": "zero" } });
  await read(world, 2, "a.md");
  await world.must("lead", "/reject to=A All wrong");
  await world.setRoster({ merge: "auto" });
  await world.push({ "a.md": text, "notes.md": "second" });
  await runTo(world, "done");
  await world.merge();
  expect(world.gate(102)).toBe(gate);
});

test("with automatic merging alone, a push that changes an input takes the pass away", async () => {
  const world = await at("done", {
    merge: "auto",
    files: { "b.md": "old" },
    orders: plan("a.md", { inputs: ["b.md"] }),
  });
  await world.pushToMain("lead", { "b.md": "new" });
  expect(world.gate()).toBe("in_progress");
});

test("a task that supplied a missing input is a source like any other", async () => {
  const world = await at("B", { orders: plan("a.md", { inputs: ["2.md"] }) });
  await read(world, 2, "the notes");
  await runTo(world, "done");
  await world.must("lead", "/cancel #2");
  expect([world.turn(), world.called(), world.gate()]).toEqual(["lead unstall D", "lead", "in_progress"]);
  await world.must("lead", "/unlock A The input is gone");
  await world.must("lead", dispatchTo("writer", "a.md"));
  expect(world.turn()).toBe("writer ack A");
});

test("a task that took its input over still has that source after a new dispatch", async () => {
  const world = await at("done");
  await world.must("lead", dispatchTo("writer", "a.md", { inputs: ["a.md"] }), { on: 2 });
  await world.must("lead", dispatchTo("spare", "a.md", { inputs: ["a.md"], stage: "A" }), { on: 2 });
  await world.must("lead", "/cancel #1");
  expect([world.turn(2), world.called(2)]).toEqual(["lead unstall A", "lead"]);
});

test("a dispatch that mends only one of two stages calls the controller again", async () => {
  const world = await at("A");
  const reading = (agent) => dispatchTo(agent, `${agent}.md`, { inputs: ["a.md"] });
  await world.must("lead", [reading("writer"), reading("editor")], { on: 2 });
  await world.must("lead", "/cancel #1");
  await world.must("lead", dispatchTo("writer", "writer.md"), { on: 2 });
  expect([world.turn(2), world.called(2)]).toEqual(["lead unstall A", "lead"]);
});
