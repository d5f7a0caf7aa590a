import { stageNamed } from "../../src/protocol/model/stages.ts";
import { World } from "./world.ts";

/** A dispatch, signed by `checker` unless it says otherwise. */
export function dispatchTo(agent, outputs, { stage, ...more } = {}) {
  const request = { kind: "dispatch", agent, task: "Write it", inputs: [], outputs: [outputs].flat(), expect: "" };
  return { ...request, signer: "checker", stage: stage && stageNamed(stage), ...more };
}

/** A, B and C on the same outputs. */
export function plan(outputs, first = {}) {
  return [dispatchTo("writer", outputs, first), dispatchTo("editor", outputs), dispatchTo("auditor", [])];
}

/** Task 1 with A acknowledged and pull request 101 open. */
export async function atWork({ orders = plan("a.md"), written = { "a.md": "one" }, ...roster } = {}) {
  const world = await World.create(roster);
  await world.must({ agent: "lead" }, orders);
  await world.must({ agent: world.attempt().owner }, "/ack");
  await world.open(world.roster.agents[world.attempt().owner].github, written);
  return world;
}

/** Signs and locks each stage before `stop`, or all four, on the content as it is. */
export async function runTo(world, stop, on = 1) {
  while (world.task(on).phase === "open" && world.task(on).current[0] !== stop) {
    const { current, stages } = world.task(on);
    const signer = { agent: stages[current].dispatch?.signer ?? "lead" };
    if (current !== "D-sign") await world.must({ agent: world.attempt(on).owner }, { kind: "ack" }, { on });
    await world.must(signer, [{ kind: "sign", stage: current }, { kind: "lock" }], { on });
    if (world.task(on).phase === "open" && world.task(on).current === current) throw new Error(`Stuck at ${current}.`);
  }
  return world;
}

/** Task 1 at the start of a stage, or done. */
export async function at(stage, options) {
  return runTo(await atWork(options), stage);
}

/** Takes another task from its dispatch until it is done. Answers its pull request. */
export async function finishAnother(world, on, files, outputs = Object.keys(files)) {
  await world.must("lead", plan(outputs), { on });
  const pull = await world.open("writer", files, { task: on });
  await runTo(world, "done", on);
  return pull;
}
