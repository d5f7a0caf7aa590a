import { expect, test } from "vitest";
import { atWork } from "../histories.ts";

test("a reported failure calls the controller, and comes only from the task's agents", async () => {
  const world = await atWork();
  expect(await world.say("spare", "/fail other no")).toBe("not-allowed");
  await world.must("writer", "/fail credential my token expired");
  expect(world.alerts()).toEqual(["reported"]);
  expect(world.all("failure")).toMatchObject([{ kind: "credential", remedy: { code: "controller-credential" } }]);
});

test("a report that was made before a cancellation is recorded, although it is heard after it", async () => {
  const world = await atWork();
  const before = world.tick();
  await world.must("lead", "/cancel");
  expect(await world.say("writer", "/fail other too late")).toBe("task-over");
  await world.must("writer", "/fail other lost", { at: before });
  expect(world.all("failure")).toMatchObject([{ cause: { reason: "lost" } }]);
});
