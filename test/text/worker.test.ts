import { expect, onTestFinished, test, vi } from "vitest";
import { inWorker } from "../../src/text/worker.ts";

const job = new URL("./counting-job.js", import.meta.url);

test("a job that never ends is stopped, and the next one runs", async () => {
  const run = inWorker(job, 0.3);
  await expect(run(true)).rejects.toThrow();
  expect(await run(false)).toBe(1);
});

test("a job whose file is missing fails", async () => {
  await expect(inWorker(new URL("./missing.js", import.meta.url))("")).rejects.toThrow(/missing\.js/);
});

test("a thread is kept between jobs, and let go after an idle minute", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const run = inWorker(job);
  const counts = [];
  for (const idleMs of [0, 59_000, 59_000, 60_000]) {
    vi.advanceTimersByTime(idleMs);
    counts.push(await run());
  }
  expect(counts).toEqual([1, 2, 3, 1]);
});
