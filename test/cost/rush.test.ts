import { expect, onTestFinished, test, vi } from "vitest";
import { Rush } from "../../src/engine/rush.ts";

test("a decision pauses only just after a crowd of webhooks, and goes on although the flood does", async () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(1000);
  onTestFinished(() => clock.mockRestore());
  const rush = new Rush();
  const pauses = async () => {
    const givingWay = rush.giveWay();
    const first = await Promise.race([givingWay, Promise.resolve("paused")]);
    await givingWay;
    return first === "paused";
  };
  rush.arrivedTogether(3);
  expect(await pauses()).toBe(false);
  rush.arrivedTogether(4);
  expect(await pauses()).toBe(true);
  clock.mockReturnValue(1010);
  expect(await pauses()).toBe(false);
});
