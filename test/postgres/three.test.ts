import { createPublicKey } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { createToken } from "../../src/cli/tokens.ts";
import { isSegmentPath } from "../../src/ledger/segments.ts";
import { verifyLedger } from "../../src/ledger/verify.ts";
import { startSandbox } from "../../src/sandbox/index.ts";
import { auditNothingDoubled } from "../simulation/audit.ts";
import { opened } from "../store/support.ts";
import { ownCluster } from "../support/database.ts";
import { dispatchText, fullPlan, roster } from "../support/team.ts";
import { eventually, serve } from "./processes.ts";
import { latch } from "./support.ts";

/** Three real servers, started together on an empty database. Nobody ever answers in `idle`, whose timers are short. */
async function startFleet() {
  const [cluster, sandbox] = await Promise.all([ownCluster(), startSandbox()]);
  onTestFinished(() => Promise.all([cluster.remove(), sandbox.close()]));
  const hub = sandbox.createRepo("acme/collab", { files: { ".github/paidan.yml": roster } });
  const idle = sandbox.createRepo("acme/idle", { files: { ".github/paidan.yml": `timeouts: { ack: 2s }\n${roster}` } });
  hub.requireCheck("paidan");
  const settings = { PORT: "0", PAIDAN_PACING: "off", PAIDAN_SWEEP: "5s", PAIDAN_TAKEOVER: "3s" };
  const replicas = await Promise.all(
    [1, 2, 3].map(() => serve({ ...sandbox.env, ...settings, DATABASE_URL: cluster.url })),
  );
  sandbox.webhooks.concurrency = 3;
  sandbox.webhooks.deliverTo(replicas.map(({ webhooks }) => webhooks));
  const store = await opened({ url: cluster.url });
  const user = (name) => sandbox.user(name === "checker" ? "checker[bot]" : `${name}-account`);
  const eventsIn = async (repo, { number }) => (await store.ledger.ofTask(repo.id, number)).map(({ event }) => event);
  return { cluster, sandbox, hub, idle, replicas, store, user, eventsIn };
}

function until({ hub, eventsIn }, works, type, count) {
  return eventually(async () => {
    for (const { issue } of works)
      expect(
        (await eventsIn(hub, issue)).filter((event) => event.type === type),
        type,
      ).toHaveLength(count);
  });
}

async function completeStage(fleet, works, signer, stage) {
  for (const { pull } of works) fleet.user(signer).approve(pull);
  await until(fleet, works, "Signed", stage);
  for (const { pull } of works) fleet.user(signer).comment(pull, "/lock");
  await until(fleet, works, "StageCompleted", stage);
}

/** Kills the replica that next posts a comment in the hub. The comment lands a second after its sender is gone. */
function killMidWrite({ sandbox, hub, replicas, store }) {
  const killed = latch();
  const stop = sandbox.intercept(({ operation, path }) => {
    if (operation !== "issues/create-comment" || !path.includes(hub.fullName)) return undefined;
    stop();
    const run = async () => {
      const lease = store.db
        .selectFrom("leases")
        .select("holder")
        .where("key", "=", hub.id * 16 + 1);
      const { holder } = await lease.executeTakeFirstOrThrow();
      const victim = replicas.find(({ pid }) => holder.includes(` ${pid} `));
      await victim.kill("SIGKILL");
      killed.open(victim);
      await sleep(1000);
    };
    return { run };
  });
  return killed.opened;
}

/** A long-poll on one replica must answer, long before its time is up, for an act on the other. */
async function wakeAcross({ hub, store, user }, [waiter, actor]) {
  const issue = user("lead").openIssue(hub, { title: "附录", labels: ["task"] });
  await eventually(async () => expect(await store.state(hub.id).get("task", issue.number)).toBeDefined());
  const headersOf = async (agent) => ({ authorization: `Bearer ${await createToken(store, agent, hub.fullName)}` });
  const waiting = fetch(`${waiter.url}/api/v1/inbox?wait=50`, {
    headers: await headersOf("spare"),
    signal: AbortSignal.timeout(30_000),
  });
  expect(await Promise.race([waiting, sleep(500, "waiting")])).toBe("waiting");
  const dispatched = await fetch(`${actor.url}/api/v1/tasks/${issue.number}/dispatch`, {
    method: "POST",
    headers: await headersOf("lead"),
    body: JSON.stringify({ agent: "spare", task: "写附录", outputs: ["appendix.md"], signer: "checker-1" }),
  });
  expect(await dispatched.json()).toMatchObject({ status: "accepted" });
  expect((await (await waiting).json()).items).toMatchObject([{ task: issue.number, action: "ack" }]);
}

async function auditRecords({ sandbox, store }, repo) {
  const segments = repo
    .paths()
    .filter(isSegmentPath)
    .map((path) => ({ path, text: repo.read(path) }));
  const ledger = await verifyLedger(segments, { keys: [createPublicKey(sandbox.app.publicKey)], hub: repo.id });
  expect(ledger.fault ?? ledger.head).toEqual(await store.ledger.head(repo.id));
}

test("three replicas lose and double nothing, through a kill and a crash of the database", {
  timeout: 180_000,
}, async () => {
  const fleet = await startFleet();
  const { cluster, sandbox, hub, idle, replicas, store, user, eventsIn } = fleet;
  const works = ["one", "two"].map((name) => {
    const output = `chapters/${name}.md`;
    return { name, output, issue: user("lead").openIssue(hub, { title: name, body: fullPlan(output) }) };
  });
  await until(fleet, works, "AttemptStarted", 1);
  const ignored = ["a.md", "b.md", "c.md"].map((output) =>
    user("lead").openIssue(idle, { title: output, body: dispatchText({ output }) }),
  );
  for (const work of works) {
    user("writer").comment(work.issue, "/ack");
    user("writer").push(hub, work.name, { [work.output]: "初稿" });
    work.pull = user("writer").openPull(hub, { head: work.name, body: `任务: #${work.issue.number}` });
  }
  await eventually(() => expect(works.map(({ pull }) => pull.check("paidan")?.status)).not.toContain(undefined));

  // The dead replica keeps its share of the webhooks, which only catch-up can make good.
  const killing = killMidWrite(fleet);
  await completeStage(fleet, works, "checker", 1);
  const victim = await killing;
  const survivors = replicas.filter((replica) => replica !== victim);

  await cluster.crash();
  await sandbox.webhooks.idle();
  const delivered = sandbox.webhooks.deliveries.length;
  for (const { issue } of works) user("editor").comment(issue, "/ack");
  await sandbox.webhooks.idle();
  const answered = sandbox.webhooks.deliveries.slice(delivered).filter(({ url }) => url !== victim.webhooks);
  expect(answered.map(({ status }) => status)).toContain(500);
  await cluster.start();
  sandbox.webhooks.deliverTo(survivors.map(({ webhooks }) => webhooks));
  await until(fleet, works, "Acknowledged", 2);

  await completeStage(fleet, works, "checker", 2);
  for (const { issue } of works) user("checker").comment(issue, "/ack");
  await until(fleet, works, "Acknowledged", 3);
  await completeStage(fleet, works, "deputy", 3);
  await completeStage(fleet, works, "lead", 4);
  await eventually(() =>
    expect(works.map(({ pull }) => pull.check("paidan").conclusion)).toEqual(["success", "success"]),
  );
  await wakeAcross(fleet, survivors);

  await eventually(async () => {
    for (const issue of ignored) expect(issue.labels).toContain("stalled");
    expect(await store.backlog.nextAt()).toBeUndefined();
  });
  const callsOn = ({ comments }) => comments.flatMap(({ body }) => /^@(\S+) .*must acknowledge/.exec(body)?.[1] ?? []);
  for (const issue of ignored) {
    const remedies = (await eventsIn(idle, issue)).flatMap(({ failure }) => failure?.remedy.code ?? []);
    expect(remedies).toEqual(["dispatched-again", "switched-to-backup", "dispatched-again", "stalled"]);
    expect(callsOn(issue)).toEqual(["writer-account", "writer-account", "spare-account", "spare-account"]);
  }
  expect(idle.read("OVERVIEW.md").match(/\] FAIL: /g)).toHaveLength(12);
  for (const [type, count] of Object.entries({ Dispatched: 3, Acknowledged: 3, Signed: 4, FailureRecorded: 0 }))
    await until(fleet, works, type, count);
  for (const repo of [hub, idle]) {
    auditNothingDoubled({ sandbox, hub: repo });
    await auditRecords(fleet, repo);
  }
  expect(await store.backlog.parked()).toEqual([]);
  const stored = sandbox.webhooks.deliveries.filter(({ status }) => status === 200);
  expect(new Set(stored.map(({ url }) => url)).size).toBe(3);
  expect(await Promise.all(survivors.map((replica) => replica.kill("SIGTERM")))).toEqual([0, 0]);
});
