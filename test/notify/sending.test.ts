import { pino } from "pino";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { deliverNext } from "../../src/notify/deliver.ts";
import { isDigestDue } from "../../src/notify/digest-time.ts";
import { digestMessage, testMessage } from "../../src/notify/messages.ts";
import { parseReceivers } from "../../src/notify/receivers.ts";
import { send } from "../../src/notify/send.ts";
import { Notifications } from "../../src/store/notifications.ts";
import { openStore } from "../../src/store/store.ts";
import { scratch } from "../cli/run.ts";
import { addressKey, kinds, startReceiver } from "./receivers.ts";

const read = (entry) => parseReceivers(stringify([entry]), "notify.yml")[0];
const post = (entry, message = testMessage(Date.now())) => send(read(entry), { id: "msg_1", message, now: Date.now() });

test("the Standard Webhooks library verifies a message", async () => {
  const { entry, posts } = await startReceiver("webhook");
  expect(await post(entry)).toBeUndefined();
  expect(new Webhook(entry.secret).verify(posts[0].body, posts[0].headers)).toMatchObject({ type: "paidan.test" });
});

test.each([
  ["feishu", "error 19021 (sign match fail). Check url, secret"],
  ["dingtalk", "error 310000 (sign not match). Check url, secret"],
  ["wecom", "error 93000 (invalid webhook url). Check that url"],
  ["slack", "status 403 (invalid_token). Check that url"],
  ["webhook", "status 401 (bad signature). Check url"],
])("%s refuses a wrong secret, and the cause is told", async (kind, cause) => {
  const { entry, texts } = await startReceiver(kind);
  const wrong = entry.secret ? { secret: "another secret" } : { url: entry.url.replace(addressKey, "wrong") };
  expect((await post({ ...entry, ...wrong }))?.reason).toContain(cause);
  expect(texts).toEqual([]);
});

test("odd answers count as refusals, are not followed and give no secret away", async () => {
  const [receiver, elsewhere] = [await startReceiver("feishu"), await startReceiver("feishu")];
  const reasonFor = async (answer) => {
    receiver.answer = () => answer;
    return (await post(receiver.entry))?.reason;
  };
  expect(await reasonFor({ status: 307, headers: { location: elsewhere.entry.url } })).toContain("not followed");
  expect(elsewhere.posts).toEqual([]);
  expect(await reasonFor({ body: "<html>Sign in</html>" })).toContain("did not answer as feishu does");
  expect(await reasonFor({ body: "x".repeat(1_000_000) })).toContain("did not answer as feishu does");
  expect(await reasonFor({ status: 404, body: "<html>Lost</html>" })).toMatch(/status 404\. Check/);
  expect(await reasonFor({ status: 404, body: `No /hook/${addressKey}` })).toContain("(No /hook/[redacted])");
});

test("a message to Slack counts as taken only if Slack says so", async () => {
  const receiver = await startReceiver("slack");
  for (const body of ["<html>Sign in</html>", '{"code":19002,"msg":"params error"}']) {
    receiver.answer = () => ({ body });
    expect((await post(receiver.entry))?.reason).toContain("did not answer as slack does");
  }
});

test("a long digest fits WeCom's 2,048 bytes with every heading, its counts and the link", async () => {
  const { entry, texts } = await startReceiver("wecom");
  const at = "2026-03-01T01:00:00Z";
  const many = (make) => Array.from({ length: 300 }, (_, task) => make(task + 1));
  const [title, reason] = ["雨夜🌧".repeat(80), "缺少标题".repeat(200)];
  const view = {
    ...{ hub: "acme/collab", since: at, until: at, spent: [] },
    needs: many((task) => ({ kind: "stall", since: at, task, reference: `#${task}`, title, reason })),
    merged: many((task) => ({ task, title, at })),
    failed: many((task) => ({ task, agent: "writer", kind: "content", reason, at })),
  };
  const workspace = { hub: { id: 7, name: "acme/collab" }, content: [], pins: [] };
  const message = await digestMessage({ workspace, sites: { server: "https://paidan.example" }, now: 0 }, view);
  expect(await post(entry, message)).toBeUndefined();
  expect(texts[0]).toMatch(/300 件事等你处理\n- 停滞：#1 .*已合并：300\n.*失败：300\n.*另有 299 项。.*\/board\/7$/s);
});

test.each(kinds)("a backlog reaches %s no faster than it allows", async (kind) => {
  const clock = { time: Date.now() };
  const now = () => clock.time;
  const { entry, posts, perMinute } = await startReceiver(kind, now);
  const store = await openStore({ folder: scratch() });
  onTestFinished(() => store.close());
  const [outbox, receiver] = [new Notifications(store.db), read(entry)];
  await outbox.lock(receiver.id);
  const body = JSON.stringify(testMessage(0));
  for (const workspace of [1, 2, 3])
    await outbox.add({ id: `msg_${workspace}`, receiver: receiver.id, workspace, kind: "needs", body }, now());
  for (let step = 0; step < 100 && posts.length < 3; step++, clock.time += 100)
    await deliverNext({ store, log: pino({ level: "silent" }), now }, receiver, new AbortController().signal);
  expect(posts).toHaveLength(3);
  for (const index of [1, 2])
    expect(posts[index].now - posts[index - 1].now).toBeGreaterThanOrEqual(60_000 / perMinute);
});

test.each([
  ["Asia/Shanghai", "09:00", "2026-03-01", ["01T01:00", "02T01:00", "03T01:00"]],
  ["UTC", "00:00", "2026-03-01", ["02T00:00", "03T00:00", "04T00:00"]],
  // 02:30 does not exist on the 29th of March, and comes twice on the 25th of October.
  ["Europe/Berlin", "02:30", "2026-03-28", ["28T01:30", "29T01:00", "30T00:30"]],
  ["Europe/Berlin", "02:30", "2026-10-24", ["24T00:30", "25T00:30", "26T01:30"]],
])("in %s a digest at %s comes once a day from %s", (timezone, digest, start, expected) => {
  const times = [];
  for (let last = Date.parse(start), now = last; times.length < 3; now += 1_800_000) {
    if (!isDigestDue({ digest, timezone }, last, now)) continue;
    times.push(new Date(now).toISOString().slice(8, 16));
    last = now;
  }
  expect(times).toEqual(expected);
});
