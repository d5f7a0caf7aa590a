import { createHmac } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { atLeast, median, noted } from "../support/figures.mjs";
import { webhookPath, withRig } from "../support/rig.mjs";
import { createHub, rosterOf, taskIn } from "../support/task.mjs";

const rounds = 5;
const perRound = 3000;
const connections = 32;

/** New comments by a task's owner, signed: every other one is a repeated `/ack`, and the rest are prose. */
function deliveries(sandbox, issue) {
  sandbox.webhooks.hold();
  for (let n = 0; n < perRound; n++) {
    const comment = sandbox.user("writer0-account").comment(issue, n % 2 ? "/ack" : `第 ${n} 段写完了，接着写。`);
    // Catch-up must not find them first, and a thread holds only so many.
    issue.comments.pop();
    issue.repo.comments.delete(comment.id);
  }
  return sandbox.webhooks.dropHeld().map(({ id, event, body }) => ({
    body: Buffer.from(body),
    headers: {
      "content-type": "application/json",
      "x-github-delivery": id,
      "x-github-event": event,
      "x-hub-signature-256": `sha256=${createHmac("sha256", sandbox.app.webhookSecret).update(body).digest("hex")}`,
    },
  }));
}

async function rateOf({ url }, all) {
  const agent = new Agent({ keepAlive: true });
  const waiting = all.values();
  const send = async () => {
    for (const { headers, body } of waiting) {
      const [response] = await once(
        request(url + webhookPath, { method: "POST", agent, headers }).end(body),
        "response",
      );
      await once(response.resume(), "end");
      if (response.statusCode !== 200) throw new Error(`A webhook was answered with ${response.statusCode}.`);
    }
  };
  const began = performance.now();
  await Promise.all(Array.from({ length: connections }, send));
  agent.destroy();
  return all.length / ((performance.now() - began) / 1000);
}

/** The two take turns with the same deliveries. paidan is deciding on them while it takes more in. */
export function webhooks(options) {
  return withRig(options, async (rig) => {
    const { sandbox } = rig;
    const task = taskIn(sandbox, createHub(sandbox, "acme/collab", rosterOf(1)), "01");
    await rig.start();
    const bare = await rig.spawn("./bare-probot.mjs");
    for (const step of task.steps.slice(0, 2)) {
      step.act();
      await rig.quiet();
    }
    const before = await rig.count("inbox", { status: "done" });
    const results = [];
    for (let round = 0; round < rounds; round++) {
      const all = deliveries(sandbox, task.issue);
      const theirs = await rateOf(bare, all);
      const began = performance.now();
      const ours = await rateOf(rig.server, all);
      await rig.quiet(300);
      results.push({ theirs, ours, decided: perRound / ((performance.now() - began) / 1000) });
    }
    const stored = (await rig.count("inbox", { status: "done" })) - before;
    if (stored !== rounds * perRound) throw new Error(`${stored} of ${rounds * perRound} webhooks were stored.`);
    return [
      noted("Webhooks a second: bare Probot", median(results.map(({ theirs }) => theirs))),
      noted("Webhooks a second: stored and answered", median(results.map(({ ours }) => ours))),
      atLeast("Webhooks: paidan's rate over Probot's", median(results.map(({ ours, theirs }) => ours / theirs)), 0.5),
      noted("Webhooks a second: stored, answered and decided", median(results.map(({ decided }) => decided))),
    ];
  });
}
