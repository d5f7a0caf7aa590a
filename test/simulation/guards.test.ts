import { expect, test } from "vitest";
import { Clocks } from "../../src/store/clocks.ts";
import { Inbox } from "../../src/store/inbox.ts";
import { Outbox } from "../../src/store/outbox.ts";
import { Views } from "../../src/store/views.ts";
import { around } from "./bot.ts";
import { simulate } from "./simulate.ts";

// Each test switches one guard off, and expects the simulation to notice.

const patience = { timeout: 180_000 };

/** Kills again and again at one point, so that one kill at least falls where the guard was needed. */
function killed(point, downMs) {
  return { transcript: false, kills: Array.from({ length: 8 }, () => ({ point, skip: 1, downMs })) };
}

test("comments are doubled if the bot does not look for its marker before sending again", patience, async () => {
  around(Outbox.prototype, "next", async (proceed) => {
    const item = await proceed();
    return item && { ...item, unsure: false };
  });
  await expect(simulate(1, killed("after a comment's write", 0))).rejects.toThrow("doubled comments");
});

test("check runs are doubled if the bot forgets that a write was under way", patience, async () => {
  around(Views.prototype, "begin", (proceed, view) => (view.key.startsWith("check:") ? undefined : proceed()));
  await expect(simulate(1, killed("after a check's write", 0))).rejects.toThrow("doubled check runs");
});

test(
  "an agent is timed out wrongly if the clock runs before it is told and while the bot is down",
  patience,
  async () => {
    around(Clocks.prototype, "read", async (proceed) => ({ ...(await proceed()), toldAt: undefined, outages: [] }));
    await expect(simulate(1, killed("before a comment's write", 400_000))).rejects.toThrow("timed out wrongly");
  },
);

test("a pass is written without grounds if objections never reach the rules", patience, async () => {
  const objects = ({ body }) => body.state === "changes_requested" || body.text?.startsWith("/reject");
  const muted = (news) => (objects(news) ? { ...news, body: { ...news.body, text: "", state: "commented" } } : news);
  around(Inbox.prototype, "add", (proceed, news, now) => proceed(news.map(muted), now));
  await expect(simulate(1, { transcript: false, kills: [] })).rejects.toThrow("A pass without grounds");
});
