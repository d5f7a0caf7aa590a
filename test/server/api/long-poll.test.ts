import { expect, test, vi } from "vitest";
import { LongPolls } from "../../../src/server/api/long-poll.ts";

test.each([
  ["its client leaves", "left", 1],
  ["the server stops", "stopped", 2],
])("a wait ends when %s, and reads again only for a client that is there", async (_, cause, reads) => {
  const ends = { left: new AbortController(), stopped: new AbortController() };
  const polls = new LongPolls({
    runtime: { store: { state: () => ({}) } },
    coordination: { onAnnounce: () => () => {} },
    stopped: ends.stopped.signal,
  });
  const read = vi.fn(async () => read.mock.calls.length);
  const waiting = polls.until({ workspace: 1, seconds: 50, signal: ends.left.signal }, read, () => false);
  ends[cause].abort();
  expect(await waiting).toBe(reads);
});
