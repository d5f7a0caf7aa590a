import { describe, expect, test, vi } from "vitest";
import { claimMs } from "../../src/notify/deliver.ts";
import { Notifier } from "../../src/notify/notifier.ts";
import { readReceivers } from "../../src/notify/receivers.ts";
import { Notifications } from "../../src/store/notifications.ts";
import { equip } from "../server/api/support.ts";
import { openTask, taskAt } from "../server/board/support.ts";
import { runnerFor } from "../server/work/support.ts";
import { engines } from "../support/database.ts";
import { agents } from "../support/team.ts";
import { addressKey, kinds, notifiedTeam } from "./receivers.ts";

const hourMs = 3_600_000;

/** The quickest way to a task that needs a person: its owner fails twice with no backup left. */
async function stall(team, title = "Map") {
  const issue = await openTask(team, title, `notes/${team.clock.time}.md`, { agent: "spare" });
  await team.spare.comment(issue, "/fail credential 没有权限");
  for (let round = 0; (await team.task(issue)).stalls.length === 0 && round < 3; round++) await team.pass(301_000);
  return issue;
}

const references = (text) => text.match(/(?<=: |：)#\d+/g);

test("each kind of receiver is told once, with a sound signature, of a final signature and of nothing before it", async () => {
  const { team, receivers, quiet, tick } = await notifiedTeam(kinds, {
    env: { PAIDAN_URL: "https://paidan.example/" },
  });
  const task = await taskAt(team, "C-audit", "第一章", "chapters/01.md");
  await quiet();
  expect(receivers.flatMap(({ posts }) => posts)).toEqual([]);
  await team.reach(task, "D-sign");
  await quiet();
  await tick(61_000);
  const board = `https://paidan.example/board/${team.hub.id}`;
  for (const { posts, texts } of receivers) {
    expect(posts).toHaveLength(1);
    expect(texts[0]).toMatch(/^paidan acme\/collab: 1 thing needs you\n\n- To sign: #1 第一章\n {2}.*lead.*\n/);
    expect(texts[0]).toContain(`\n  ${board}/tasks/1\n\nBoard: ${board}`);
  }
  expect(receivers.at(-1).posts[0].json).toMatchObject({
    version: 1,
    type: "paidan.needs",
    data: { hub: "acme/collab", counts: { needs: 1 }, needs: [{ kind: "signature", task: 1, title: "第一章" }] },
  });
  expect((await team.database.contents()) + JSON.stringify(team.logs)).not.toContain(addressKey);
});

test("users' text mentions nobody and carries no token, in Chinese too", async () => {
  const { team, receivers, quiet } = await notifiedTeam(kinds, { config: `language: zh\n${agents}` });
  const { token } = await equip(team, "lead");
  await stall(team, '@all <at user_id="all"></at> <!channel> <@U1> [点](x) &lt;');
  await stall(team, `${token} pdb_${"ab".repeat(20)}`);
  await quiet();
  for (const { kind, posts, texts } of receivers) {
    expect(texts[0]).toContain("2 件事等你处理");
    expect(texts[0]).toContain(
      `＠all ＜at user_id="all"＞＜/at＞ ＜!channel＞ ＜＠U1＞ [点] (x) &${kind === "slack" ? "amp;" : ""}lt;`,
    );
    expect(texts[0]).toContain("[redacted] [redacted]");
    expect(posts[0].body).not.toMatch(/[@<>]|sk-paidan|pdb_/);
  }
});

test("a broken roster is told of once, however many pushes fail to mend it", async () => {
  const { team, receivers, quiet } = await notifiedTeam(["slack"], { required: false });
  for (const text of ["agents: [", "\n\nagents: {"]) {
    await team.lead.push(team.hub, "main", { ".github/paidan.yml": text });
    await quiet();
  }
  expect(receivers[0].texts).toEqual([expect.stringMatching(/Broken roster: \.github\/paidan\.yml\n.*broken at line/)]);
});

test("a roster that is removed while tasks are open is told of once and first, with no daily digest", async () => {
  const { team, receiver, tick, quiet } = await notifiedTeam(["webhook"], {
    required: false,
    entry: { digest: "09:00" },
  });
  await team.lead.comment((await team.begin()).issue, "/reject");
  await team.pass(1000);
  await team.lead.push(team.hub, "main", { ".github/paidan.yml": null });
  await quiet();
  await tick(86_400_000);
  expect(receiver.texts).toEqual([expect.stringMatching(/Broken roster.*was removed.*Put it back.*Objection/s)]);
});

test("a receiver for another repository hears nothing", async () => {
  const { team, receiver, quiet } = await notifiedTeam(["slack"], { entry: { repo: "acme/other" } });
  await stall(team);
  await quiet();
  expect(receiver.posts).toEqual([]);
});

test("a receiver that hangs holds up neither the gate nor another receiver", async () => {
  const { team, receivers, tick } = await notifiedTeam(["slack", "feishu"], { troubled: true });
  const [hanging, sound] = receivers;
  let release: () => void;
  hanging.answer = () => new Promise((resolve) => (release = resolve));
  const task = await taskAt(team, "D-sign", "第一章", "chapters/01.md");
  await tick();
  await team.pass(3000);
  await team.service.notifier.tick();
  await vi.waitUntil(() => sound.texts.length === 1 && hanging.posts.length === 1, 9000);
  await team.reach(task, "done");
  expect([team.gate(task.pull), hanging.texts]).toEqual(["success", []]);
  release();
  await team.service.notifier.idle();
});

describe.each(engines)("on %s", (engine) => {
  test("a burst goes as one message, and what is settled meanwhile is left out", async () => {
    const { team, receiver, tick, quiet } = await notifiedTeam(["wecom"], { engine });
    const issues = [await stall(team), await stall(team)];
    await tick();
    expect(receiver.posts).toEqual([]);
    await team.lead.comment(issues[0], "/cancel 不要了");
    await tick();
    await stall(team);
    await stall(team);
    await quiet();
    expect(receiver.texts.map(references)).toEqual([["#2"], ["#3", "#4"]]);
    expect(receiver.texts[1]).toContain("Still waiting from earlier messages: 1.");
  });

  test("a message outlives an outage and a restart under one id, and what came behind it follows in one more", async () => {
    const { team, receiver, tick, quiet } = await notifiedTeam(["webhook"], { engine, troubled: true });
    receiver.answer = () => ({ status: 503 });
    for (const _ of [1, 2, 3]) {
      await stall(team);
      await quiet();
    }
    await team.stop();
    receiver.answer = undefined;
    await team.start();
    await tick(15 * 60_000);
    await quiet();
    await quiet();
    expect(receiver.texts.map(references)).toEqual([["#1"], ["#2", "#3"]]);
    const ids = receiver.posts.map(({ headers }) => headers["webhook-id"]);
    expect([ids.length > 2, new Set(ids).size]).toEqual([true, 2]);
    expect(await new Notifications(team.store.db).waiting()).toEqual([]);
  });

  test("a message whose sender died is sent when its claim ends, unless its matter has been settled", async () => {
    const { team, receiver, tick, quiet } = await notifiedTeam(["slack"], { engine, troubled: true });
    const outbox = new Notifications(team.store.db);
    receiver.answer = () => ({ status: 503 });
    const settled = await stall(team);
    await quiet();
    await team.lead.comment(settled, "/cancel 不要了");
    await tick();
    expect(await outbox.waiting()).toEqual([]);
    await stall(team);
    await quiet();
    receiver.answer = undefined;
    await team.pass(5000);
    const [{ id }] = readReceivers(team.env.PAIDAN_NOTIFY);
    expect(await outbox.claim(id, team.clock.time, team.clock.time + claimMs)).toBeDefined();
    await tick(claimMs - 1000);
    expect(receiver.texts).toEqual([]);
    await tick(1000);
    expect(receiver.texts.map(references)).toEqual([["#2"]]);
  });

  test("replicas that look at the same moment send one message", async () => {
    const { team, receiver } = await notifiedTeam(["slack"], { engine });
    const replicas = [1, 2, 3].map(() => new Notifier(team.service.runtime, readReceivers(team.env.PAIDAN_NOTIFY), {}));
    await stall(team);
    for (const _ of [1, 2, 3, 4]) {
      await team.pass(3000);
      await Promise.all(replicas.map((replica) => replica.tick().then(() => replica.idle())));
    }
    expect(receiver.posts).toHaveLength(1);
  });

  test("the daily digest covers each merge, failure and run once, also after a day on which it could not be sent", async () => {
    const entry = { digest: `${new Date(Date.now() + 12 * hourMs).toISOString().slice(11, 13)}:00`, timezone: "UTC" };
    const { team, receiver, tick, quiet } = await notifiedTeam(["webhook"], { engine, entry, troubled: true });
    await taskAt(team, "merged", "第一章", "chapters/01.md");
    receiver.answer = () => ({ status: 500 });
    await tick(13 * hourMs);
    const writer = await runnerFor(team, "writer");
    const issue = await openTask(team, "第二章", "chapters/02.md");
    const run = { kind: "write", program: "claude", seconds: 90, tokens: 1500, usd: 0.25, outcome: "finished" };
    for (const _ of [1, 2])
      expect((await writer.post("/runs", { task: issue.number, stage: "A-draft", ...run })).status).toBe(200);
    await team.pass(301_000);
    await team.lead.comment(issue, "/cancel 不要了");
    receiver.answer = undefined;
    await tick(24 * hourMs);
    await quiet();
    expect(receiver.texts).toHaveLength(1);
    expect(receiver.texts[0]).toContain(
      "Nothing needs you\n\nMerged: 1\n- #1 第一章\n\nFailed: 1\n- #3 writer: not ack",
    );
    expect(receiver.texts[0]).toContain("- writer: 2 runs, 3 min 0 s, 3,000 tokens, 0.50 USD");
    await tick(24 * hourMs);
    await quiet();
    expect(receiver.texts).toHaveLength(1);
  });
});

test("a service that says it has had too many is left alone for as long as it needs", async () => {
  const { team, receivers, tick, quiet } = await notifiedTeam(["dingtalk", "slack"], { troubled: true });
  const [dingtalk, slack] = receivers;
  dingtalk.answer = () => ({ body: { errcode: 130101, errmsg: "send too fast" } });
  slack.answer = () => ({ status: 429, headers: { "retry-after": "120" } });
  await stall(team);
  await quiet();
  for (const receiver of receivers) receiver.answer = undefined;
  const counts = [];
  for (const ms of [119_000, 1000, 479_000, 1000]) {
    await tick(ms);
    counts.push(receivers.map(({ texts }) => texts.length).join());
  }
  expect(counts).toEqual(["0,0", "0,1", "0,1", "1,1"]);
});
