import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { workLimits } from "../../../src/api/basics.ts";
import { dispatchText } from "../../support/team.ts";
import { acknowledged, eventsOfType, filesOf, gitWrites, isDeliveryWrite } from "./support.ts";

const picture = (n: number) => Buffer.from([0, 255, n]);
const ways = {
  GraphQL: { "chapters/01.md": "一" },
  REST: { "chapters/01.md": "一", "chapters/a": { executable: picture(0) } },
};

/** Repeats a delivery with its key, as a runner does, until the answer is no longer "not now". */
async function persist(team, send, pauseMs = 1000) {
  for (let tries = 0; tries < 20; tries++) {
    const answer = await send();
    if (answer.status !== 503) return answer;
    await team.pass(pauseMs);
  }
  throw new Error("The delivery never came through.");
}

test.for([
  { way: "GraphQL", writes: 3 },
  { way: "REST", writes: 5 },
])("the server stops just after each write by $way, and the repeat doubles nothing", async ({ way, writes }) => {
  const { team, hub, writer } = await acknowledged({ output: "other.md", troubled: true });
  for (let last = 1; last <= writes; last++) {
    const issue = await team.lead.openIssue(hub, { title: "章", body: dispatchText({ output: `chapters/${last}/` }) });
    await writer.act(issue, "ack");
    const [parent, branch] = [hub.head("main"), `paidan/task-${issue.number}`];
    const files = {
      [`chapters/${last}/a.md`]: "一",
      ...(way === "REST" && { [`chapters/${last}/b`]: { executable: picture(last) } }),
    };
    let sent = 0;
    const mend = team.sandbox.intercept((call) =>
      isDeliveryWrite(call, branch) && ++sent === last ? { when: "after", status: 502 } : undefined,
    );
    const send = () => writer.deliver(issue, files, { parent, key: branch });
    const recorded = async (type) => (await eventsOfType(team, type)).filter(({ task }) => task === issue.number);
    expect((await send()).status).toBe(503);
    expect(await recorded("DeliveryBegun")).toMatchObject([{ parent, by: { agent: "writer" } }]);
    mend();
    await team.stop();
    await team.start();
    const { commit } = (await persist(team, send)).json;
    expect(hub.resolve(branch)).toMatchObject({ sha: commit, parents: [parent] });
    expect(hub.pulls.filter(({ head }) => head === branch)).toHaveLength(1);
    expect(await recorded("Delivered")).toMatchObject([{ commit, by: { agent: "writer" } }]);
    expect((await writer.act(issue, "sign")).status).toBe(200);
  }
});

test("a runner that has lost its key goes on from the branch, and the pull request is still opened", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged({ troubled: true });
  const mend = team.sandbox.intercept(({ method, path }) =>
    method === "POST" && path.endsWith("/pulls") ? { status: 502 } : undefined,
  );
  expect((await writer.deliver(issue, ways.GraphQL)).status).toBe(503);
  mend();
  const commit = hub.head(branch);
  expect((await writer.deliver(issue, {})).json).toMatchObject({ commit, pull: { number: 2 } });
  expect((await writer.act(issue, "sign", { commit })).status).toBe(200);
});

test("a delivery that was held up writes nothing once its stage is cancelled", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged({ troubled: true });
  const parent = hub.head("main");
  const mend = team.sandbox.intercept((call) => (isDeliveryWrite(call, branch) ? { status: 502 } : undefined));
  expect((await writer.deliver(issue, ways.REST, { parent, key: "k" })).status).toBe(503);
  mend();
  await team.lead.comment(issue, "/cancel Cut");
  expect((await writer.deliver(issue, ways.REST, { parent, key: "k" })).status).toBe(422);
  expect(hub.resolve(branch)).toBeUndefined();
});

test.for(Object.keys(ways))("a push that comes in the middle of a delivery by %s is kept", async (way) => {
  const { team, hub, writer, issue, branch } = await acknowledged();
  const { commit: parent } = (await writer.deliver(issue, { "chapters/00.md": "序" })).json;
  const run = () => team.sandbox.user("owner-account").push(hub, branch, { "chapters/fix.md": "x" });
  team.sandbox.intercept((call) =>
    isDeliveryWrite(call, branch) && hub.head(branch) === parent ? { run } : undefined,
  );
  expect((await persist(team, () => writer.deliver(issue, ways[way], { parent, key: "k" }))).code).toBe("stale-parent");
  expect([hub.read("chapters/fix.md", branch), hub.read("chapters/01.md", branch)]).toEqual(["x", undefined]);
});

test("reads that lag behind the App's own writes give no wrong refusal", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged({ troubled: true });
  let parent = hub.head("main");
  team.sandbox.setLag({ headsMs: 3000, refsMs: 2500, listsMs: 2000, newMs: 1000 });
  let isOver = false;
  // What waits for GitHub to catch up needs the clock to move while a request is open.
  const ticking = (async () => {
    while (!isOver) await Promise.all([team.pass(250), sleep(20)]);
  })();
  try {
    for (const key of ["一", "二", "三"]) {
      const body = { parent, files: filesOf({ "chapters/01.md": key }) };
      const send = () =>
        writer.http(`/tasks/${issue.number}/deliver`, body, { "idempotency-key": encodeURIComponent(key) });
      const { json } = await persist(team, send, 300);
      expect(json).toMatchObject({ commit: hub.head(branch) });
      parent = json.commit;
    }
    expect(
      (await writer.http(`/tasks/${issue.number}/sign`, { commit: parent })).json.task.stages[0].handIn.commit,
    ).toBe(parent);
  } finally {
    isOver = true;
    await ticking;
  }
  expect([hub.pulls.length, (await eventsOfType(team, "Delivered")).length]).toEqual([1, 3]);
});

test("deliveries keep to the write budget, and no file is uploaded twice", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged({
    env: { PAIDAN_PACING: "on" },
    sandbox: { rateLimits: true },
  });
  const filesFrom = (start) =>
    Object.fromEntries(
      Array.from({ length: workLimits.binaryFiles }, (_, n) => [`chapters/${n}`, { executable: picture(start + n) }]),
    );
  const statuses = [];
  const writes = await gitWrites(team, branch, async () => {
    for (const start of [0, 100]) {
      const parent = hub.resolve(branch)?.sha ?? hub.head("main");
      const send = async () => {
        const answer = await writer.deliver(issue, filesFrom(start), { parent, key: `${start}` });
        statuses.push([answer.status, answer.headers.has("retry-after")]);
        return answer;
      };
      await persist(team, send, 65_000);
    }
  });
  expect(statuses).toContainEqual([503, true]);
  expect(writes.filter(({ path }) => path.endsWith("/blobs"))).toHaveLength(100);
  expect(team.sandbox.calls.filter(({ status }) => status === 403)).toEqual([]);
});

test("a delivery at the limits arrives in four writes, and one byte more is refused", async () => {
  const { team, hub, writer, issue, branch } = await acknowledged({ troubled: true });
  const size = Math.floor(workLimits.bytes / workLimits.files);
  const entries = Array.from({ length: workLimits.files }, (_, n) => [
    `chapters/${n}.md`,
    `${n} `.padEnd(size, "word "),
  ]);
  entries[0][1] += "x".repeat(workLimits.bytes % workLimits.files);
  const files = Object.fromEntries(entries);
  const parent = hub.head("main");
  expect((await writer.deliver(issue, { ...files, "chapters/0.md": `${entries[0][1]}x` }, { parent })).code).toBe(
    "delivery-too-large",
  );
  expect(await gitWrites(team, branch, () => writer.deliver(issue, files, { parent }))).toHaveLength(4);
  expect(entries.every(([path, text]) => hub.read(path, branch) === text)).toBe(true);
});
