import { describe, expect, test } from "vitest";
import { idleLookMs } from "../../src/notify/notifier.ts";
import { mendedAfterMs } from "../../src/notify/relapses.ts";
import { digestOf } from "../../src/server/digest.ts";
import { linkTo, openTask, readerOf, refuseComments } from "../server/board/support.ts";
import { engines } from "../support/database.ts";
import { agents, roster } from "../support/team.ts";
import { notifiedTeam } from "./receivers.ts";

const dayMs = 86_400_000;
const docs = "https://docs.github.com/rest";
const parkedAdvice = "Mend the cause, then run paidan parked --retry --repo acme/collab on the server.";

/** `notice` gives the notifier time to find what the ledger does not show. */
async function troubledTeam(options = {}) {
  const notified = await notifiedTeam(["webhook"], { troubled: true, ...options });
  const { team, tick, quiet } = notified;
  const notice = async () => {
    await tick(idleLookMs);
    await quiet();
  };
  const restart = async () => {
    await team.stop();
    await team.start();
  };
  const retry = async () => {
    await team.store.backlog.retry(team.hub.id, team.clock.time);
    await team.settle();
  };
  return { ...notified, notice, restart, retry };
}

/** No deadline passes, so that nothing else comes to need a person. */
const config = `${roster}timeouts: { ack: 30d }\n`;

/** What the digest and the board list, which must be what was sent. */
async function listed(team) {
  const workspace = await team.store.state(team.hub.id).get("workspace", "");
  const { needs } = await digestOf(team.store, workspace, 0, team.clock.time);
  const board = await (await readerOf(await linkTo(team))).source();
  expect([...board.matchAll(/data-need="([^"]+)"/g)].map(([, kind]) => kind)).toEqual(needs.map(({ kind }) => kind));
  return needs;
}

describe.each(engines)("on %s", (engine) => {
  test("parked work is told of once for its cause, through more of it, retries and a restart", async () => {
    const env = { PAIDAN_URL: "http://127.0.0.1:8765" };
    const { team, receiver, notice, restart, retry } = await troubledTeam({ engine, config, env });
    refuseComments(team);
    await openTask(team, "One", "1.md");
    await notice();
    const board = `http://127.0.0.1:8765/board/${team.hub.id}`;
    expect(receiver.texts).toEqual([
      `paidan acme/collab: 1 thing needs you

- Parked work: acme/collab
  2 pieces of work keep failing, and will be tried only now and then. ${parkedAdvice} Cause: Resource not accessible by integration - ${docs}
  ${board}/operations

Board: ${board}`,
    ]);
    expect(receiver.posts[0].json.data.needs).toEqual([{ ...(await listed(team))[0], url: `${board}/operations` }]);

    await openTask(team, "Two", "2.md");
    await notice();
    await retry();
    await restart();
    await notice();
    expect(await listed(team)).toMatchObject([{ kind: "parked", reason: expect.stringMatching(/^4 pieces/) }]);
    expect(receiver.posts).toHaveLength(1);
  });

  test.each([
    ["uninstalled", (hub) => hub.installation.uninstall(), (hub, sandbox) => sandbox.install("acme", [hub])],
    ["suspended", (hub) => hub.installation.suspend(), (hub) => hub.installation.unsuspend()],
  ])("an App that is %s is told of once each time, and in no daily digest", async (_, begin, end) => {
    const { team, receiver, tick, notice, restart } = await troubledTeam({ engine, entry: { digest: "09:00" } });
    begin(team.hub);
    await notice();
    expect(receiver.texts).toEqual([
      expect.stringMatching(
        /- Out of reach: acme\/collab\n {2}The bot can't reach acme\/collab: .* Install the App again/,
      ),
    ]);
    expect(receiver.posts[0].json.data.needs).toEqual(await listed(team));
    await restart();
    await tick(2 * dayMs);
    await notice();
    expect(receiver.posts).toHaveLength(1);

    // The notifier does not look in between.
    end(team.hub, team.sandbox);
    await team.pass(1000);
    expect(await listed(team)).toEqual([]);
    begin(team.hub);
    await team.settle();
    await notice();
    expect(receiver.texts).toEqual([receiver.texts[0], receiver.texts[0]]);
  });
});

test("a retry that takes long to fail is no news, but a new cause is, and so is one that returns once mended", async () => {
  const { team, receiver, tick, notice, restart, retry } = await troubledTeam({ config });
  let answer = { status: 403, message: "Not permitted" };
  team.sandbox.intercept(({ method, path }) => (method === "POST" && path.endsWith("/comments") ? answer : undefined));
  const causes = () => receiver.texts.map((text) => /Cause: (.*) - /.exec(text)[1]);
  const parked = () => team.store.backlog.parked();
  await openTask(team, "One", "1.md");
  await notice();

  answer = { status: 502, message: "Bad Gateway" };
  await retry();
  await restart();
  for (const _ of [1, 2, 3]) await tick(mendedAfterMs);
  expect(await parked()).toEqual([]);
  answer = { status: 403, message: "Not permitted" };
  for (const _ of [1, 2]) await notice();
  expect([(await parked()).length, causes()]).toEqual([2, ["Not permitted"]]);

  answer = { status: 403, message: "Issue is locked" };
  await openTask(team, "Two", "2.md");
  await notice();
  expect(causes()).toEqual(["Not permitted", "Issue is locked"]);
  expect(receiver.texts[1]).toContain("Still waiting from earlier messages: 1.");

  answer = undefined;
  await retry();
  await notice();
  await tick(mendedAfterMs);
  expect(await listed(team)).toEqual([]);
  answer = { status: 403, message: "Not permitted" };
  await openTask(team, "Three", "3.md");
  await notice();
  expect(causes()).toEqual(["Not permitted", "Issue is locked", "Not permitted"]);
});

test("both go in one message in the roster's language, which outlives a restart and holds no token", async () => {
  const { team, receiver, notice, restart } = await troubledTeam({ config: agents });
  receiver.answer = () => ({ status: 503 });
  refuseComments(team, `@all ghs_${"a1".repeat(18)}`);
  await openTask(team, "一", "1.md");
  team.hub.installation.suspend();
  await notice();
  await restart();
  receiver.answer = undefined;
  await notice();
  expect(receiver.texts).toEqual([
    `paidan acme/collab：2 件事等你处理

- 工作被搁置：acme/collab
  2 项工作一再失败，现在只会偶尔重试。排除原因后，请在服务器上执行 paidan parked --retry --repo acme/collab。原始报错：＠all [redacted] - ${docs}
- 无法访问：acme/collab
  机器人无法访问 acme/collab：应用已被卸载或暂停，或仓库已归档。那里的任务都不会推进。请重新安装或恢复。

查看全部：paidan inbox`,
  ]);
  expect(new Set(receiver.posts.map(({ headers }) => headers["webhook-id"])).size).toBe(1);
  expect(receiver.posts.at(-1).body).not.toContain("ghs_");
});
