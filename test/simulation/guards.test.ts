import { expect, test } from "vitest";
import { ranks } from "../../src/github/webhooks/inbox-payloads.ts";
import { Pushes } from "../../src/github/webhooks/pushes.ts";
import { Clocks } from "../../src/store/clocks.ts";
import { Inbox } from "../../src/store/inbox.ts";
import { Outbox } from "../../src/store/outbox.ts";
import { Projections } from "../../src/store/projections.ts";
import { AgentGroup } from "./agents.ts";
import { around } from "./bot.ts";
import { Channels } from "./channels.ts";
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
  around(Projections.prototype, "begin", (proceed, view) => (view.key.startsWith("check:") ? undefined : proceed()));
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

/** One task, with no fault but the one that the test adds. */
function quiet(twist, twistStage, more = {}) {
  return { transcript: false, kills: [], calm: true, lag: {}, accounts: {}, tasks: [{ twist, twistStage }], ...more };
}

/** Changes each piece of news on its way into the inbox. */
function rewrite(change) {
  around(Inbox.prototype, "add", (proceed, incoming, now) => proceed(incoming.flatMap(change), now));
}

function withBody(incoming, fields) {
  return { ...incoming, body: { ...incoming.body, ...fields } };
}

/** Makes the agents always show these habits, and never another. */
function habits(...names) {
  around(AgentGroup.prototype, "does", (_, name) => names.includes(name));
}

test.for(["veto", "doubt"])("a pass has no grounds if a %s never reaches the rules", patience, async (twist) => {
  const objects = ({ body }) => body.state === "changes_requested" || /^[^<]*\/reject/.test(body.text);
  rewrite((incoming) => (objects(incoming) ? withBody(incoming, { text: "", state: "commented" }) : incoming));
  await expect(simulate(1, quiet(twist, "D-sign"))).rejects.toThrow(/A pass without grounds.*deputy (rej|obj)ected/);
});

test("a pass has no grounds if the lock of C is taken for D's too", patience, async () => {
  habits();
  const locks = [];
  rewrite((incoming) => {
    const { sender, text, id } = incoming.body;
    if (sender?.login === "deputy-account") locks.push(incoming);
    if (!text?.includes("sign D")) return incoming;
    const stray = { sender: locks[0].body.sender, text: "/lock", id: id + 0.5 };
    return [incoming, { ...withBody(incoming, stray), key: `${incoming.key}:stray`, rank: ranks.lock }];
  });
  // The controller only signs, so that the pass rests on the other's lock alone.
  around(Channels.prototype, "say", (proceed, kind, agent) => (kind === "lock" && agent === "lead" ? {} : proceed()));
  await expect(simulate(1, quiet("none"))).rejects.toThrow("there is no lock of D-sign");
});

test("a pass has no grounds if hidden commands are obeyed", patience, async () => {
  habits("false start");
  // To the bot, this is what a parser that saw through the disguise would give it.
  around(Channels.prototype, "post", (proceed, kind, agent, stage) =>
    ["prose", "near miss"].includes(kind) && stage === "D-sign"
      ? proceed(kind, agent, stage, "/sign D\n/lock")
      : proceed(),
  );
  await expect(simulate(2, quiet("none"))).rejects.toThrow("there is no signature of D-sign");
});

test("an agent is timed out wrongly if its edits are no sign of life", patience, async () => {
  habits("one comment", "slow work");
  rewrite((incoming) => (incoming.body.kind === "edit" ? [] : incoming));
  await expect(simulate(1, quiet("none"))).rejects.toThrow("timed out wrongly");
});

test("the wrong text is judged if the bot trusts a head that GitHub shows for too long", patience, async () => {
  habits("rough draft");
  // No webhook tells of a push, and the reads trail for longer than the bot waits.
  rewrite((incoming) => (incoming.body.move ? [] : incoming));
  around(Pushes.prototype, "note", () => {});
  const lag = { headsMs: 60_000, refsMs: 60_000 };
  await expect(simulate(1, quiet("none", undefined, { lag }))).rejects.toThrow(/is not what was signed|Unfair blame/);
});

test("blame is unfair if the bot holds the work to something that was not asked", patience, async () => {
  habits();
  rewrite((incoming) =>
    incoming.body.text
      ? withBody(incoming, { text: incoming.body.text.replaceAll("结构: 结尾", "结构: 开头") })
      : incoming,
  );
  await expect(simulate(1, quiet("none"))).rejects.toThrow("Unfair blame");
});
