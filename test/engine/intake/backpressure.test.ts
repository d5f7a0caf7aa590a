import { expect, onTestFinished, test, vi } from "vitest";
import { Backpressure } from "../../../src/engine/intake/backpressure.ts";

test("a decision pauses only just after a crowd of webhooks, and goes on although the flood does", async () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(1000);
  onTestFinished(() => clock.mockRestore());
  const backpressure = new Backpressure();
  const pauses = async () => {
    const givingWay = backpressure.pause();
    const first = await Promise.race([givingWay, Promise.resolve("paused")]);
    await givingWay;
    return first === "paused";
  };
  backpressure.arrivedTogether(3);
  expect(await pauses()).toBe(false);
  backpressure.arrivedTogether(4);
  expect(await pauses()).toBe(true);
  clock.mockReturnValue(1010);
  expect(await pauses()).toBe(false);
});
