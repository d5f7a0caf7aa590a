import { createPublicKey } from "node:crypto";
import { expect } from "vitest";
import { isSegmentPath } from "../../src/ledger/segments.ts";
import { verifyLedger } from "../../src/ledger/verify.ts";
import { renderCard } from "../../src/render/card.ts";
import { failureLine } from "../../src/render/failures.ts";
import { usualLag } from "../../src/sandbox/index.ts";
import { stages } from "./accounts.ts";

const markerOf = ({ body }) => /<!-- paidan:v1 (\S+) -->$/.exec(body)?.[1];
const repeated = (items) => items.filter((item, index) => items.indexOf(item) !== index);
const plain = (value) => JSON.parse(JSON.stringify(value));

/** Holds whenever the bot has nothing left to write. */
export async function auditViews({ hub, groups, store }) {
  const state = store.state(hub.id);
  const workspace = await state.get("workspace", "");
  for (const { issue, card } of groups.filter((group) => group.issue)) {
    const task = await state.get("task", issue.number);
    if (task?.repo === undefined) continue;
    const pull = task.pull && (await state.get("pull", `${hub.id}#${task.pull}`));
    const wanted = renderCard({ workspace, task, pull }, { enforced: true }).trimEnd();
    expect(card?.replace(/\s*<!--.*-->$/, ""), "the card").toBe(wanted);
    const labels = task.phase === "cancelled" ? ["task"] : [`stage:${task.current}`, "task"];
    expect(issue.labels.filter((label) => label !== "@lock").sort(), "the labels").toEqual(labels);
    if (pull?.state !== "open") continue;
    const check = hub.check(pull.head, "paidan");
    expect(check?.conclusion ?? check?.status, "the check").toBe(pull.verdict.conclusion);
  }
}

/** Whether a run took a pass off, and the next came before any list had to show it. */
function mayBeSentAgain(runs, index) {
  const [run, next] = runs.slice(index);
  const isHidden = (each, after) => Date.parse(after.startedAt) - Date.parse(each.startedAt) <= usualLag.listsMs;
  if (!next || run.conclusion === "success" || !isHidden(run, next)) return false;
  return index > 0 && (runs[index - 1].conclusion === "success" || mayBeSentAgain(runs, index - 1));
}

export function auditNothingDoubled({ sandbox, hub }) {
  const own = [...hub.comments.values(), ...hub.threads].filter(({ author }) => author === sandbox.bot);
  expect(repeated(own.map(markerOf)), "doubled comments and issues").toEqual([]);
  for (const anyones of hub.checkRunsBySha.values()) {
    const all = anyones.filter(({ name }) => name === "paidan");
    // Taking a pass off does not wait for GitHub's lists to show an earlier try, so that one write may be made twice.
    const runs = all.filter((_, index) => !mayBeSentAgain(all, index));
    expect(repeated(runs.map(({ externalId }) => externalId)), "doubled check runs").toEqual([]);
    const abandoned = runs.slice(0, -1).filter(({ status }) => status !== "completed");
    expect(
      abandoned.map(({ title }) => title),
      "doubled check runs",
    ).toEqual([]);
  }
}

export function auditTimeouts({ groups }) {
  for (const { issue, ignoredCalls } of groups) {
    const repeats = issue?.comments.filter(({ body }) => /this is a retry|take over as the backup/.test(body)) ?? [];
    expect(repeats.length, "an agent was timed out wrongly").toBeLessThanOrEqual(ignoredCalls);
  }
}

async function auditAnswers({ sandbox, store }, group, entries) {
  const causes = new Set(entries.map(({ cause }) => cause));
  const replies = [group.issue, group.pull].flatMap(({ comments }) => comments).filter((c) => c.author === sandbox.bot);
  const unclaimed = new Set(replies);
  for (const { kind, key, login, thread, comment, copy } of group.acts.filter((act) => act.key)) {
    if (kind === "prose") continue;
    expect(await store.inbox.outcome(key), `the decision on ${kind} ${key}`).toBeDefined();
    // Of two copies of an `/ack`, the one that is taken up second gets no answer.
    if (kind === "repeated ack" || (kind === "ack" && causes.has(copy?.key))) continue;
    if (!comment || comment.reactions.length > 0 || (causes.has(key) && kind !== "status")) continue;
    const opening = kind === "status" ? /^(?!@)/ : { test: (body) => body.startsWith(`@${login} **Not done**`) };
    const reply = [...unclaimed].find(
      (each) =>
        each.thread === thread && each.id > comment.id && opening.test(each.body) && !markerOf(each).includes(":"),
    );
    expect(unclaimed.delete(reply), `an answer to ${comment.body} (${key})`).toBe(true);
  }
  expect([...group.issue.labels, ...group.pull.labels], "labels left unanswered").not.toContain("@lock");
  const started = entries.filter(({ event }) => event.type === "AttemptStarted" && event.task === group.issue.number);
  const calls = replies.filter(({ body }) => /^@\S+ Task #\d+: \S+ must acknowledge/.test(body));
  expect(calls.length, "calls to acknowledge").toBeLessThanOrEqual(started.length);
}

function auditHistory(group, entries) {
  const [events, causes] = [entries.map(({ event }) => event), new Set(entries.map(({ cause }) => cause))];
  const own = events.filter((event) => (event.failure ?? event).task === group.issue.number);
  const count = (type) => own.filter((event) => event.type === type).length;
  const failures = (code) => own.filter(({ failure }) => failure?.cause.code === code).length;
  const isCancelled = group.twist === "cancel";
  // A cancellation does not wait for what was said just before it in the next stage, which is then refused.
  const wasObeyed = ({ key, editOf }) =>
    editOf ? [...causes].some((cause) => cause.startsWith(`edit:${editOf}:`)) : causes.has(key);
  const counts = (act) =>
    !isCancelled || stages.indexOf(act.stage) <= stages.indexOf(group.twistStage) || wasObeyed(act);
  const [acks, rejections, doubts, reports, breaches] = ["ack", "reject", "doubt", "fail", "tamper"].map(
    (kind) => group.did(kind).filter(counts).length,
  );
  expect(
    {
      ends: [count("Merged"), count("Cancelled"), count("Stalled")],
      dispatches: count("Dispatched"),
      acks: count("Acknowledged"),
      rejections: [count("Rejected"), failures("rejected")],
      objections: count("Objected"),
      reports: failures("reported"),
      breaches: failures("locked-change"),
      timeouts: own.filter(({ failure }) => failure?.kind === "timeout").length,
      failures: count("FailureRecorded"),
    },
    `the history of #${group.issue.number}`,
  ).toEqual({
    ends: isCancelled ? [0, 1, 0] : [1, 0, 0],
    dispatches: 3,
    acks,
    rejections: [rejections, rejections],
    objections: doubts,
    reports,
    breaches,
    timeouts: group.ignoredCalls,
    failures: rejections + reports + breaches + group.ignoredCalls,
  });
  const objected = own.findIndex(({ type }) => type === "Objected");
  const next = own.slice(objected).find(({ type }) => ["StageCompleted", "ObjectionEnded", "Rejected"].includes(type));
  if (objected >= 0) expect(next?.type, "what follows an objection").not.toBe("StageCompleted");
  if (!group.source) return;
  const source = group.source.issue.number;
  const done = events.findIndex(
    ({ type, task, stage }) => type === "StageCompleted" && task === source && stage === "D-sign",
  );
  const started = events.indexOf(own.find(({ type }) => type === "AttemptStarted"));
  expect(started, "the start of the task that waits").toBeGreaterThan(done);
}

/** What must hold once every task has ended and the bot has nothing left to do. */
export async function auditEnd(world) {
  const { sandbox, hub, groups, store } = world;
  expect(await store.backlog.parked(), "parked work").toEqual([]);
  auditNothingDoubled(world);
  await auditViews(world);
  const opened = hub.issues.filter(({ author }) => author === sandbox.bot).map(({ title }) => title);
  expect(opened, "the issues that the bot opened").toEqual(["bifrostPlot"]);

  const segments = hub
    .paths()
    .filter(isSegmentPath)
    .map((path) => ({ path, text: hub.read(path) }));
  const ledger = await verifyLedger(segments, { keys: [createPublicKey(sandbox.app.publicKey)], hub: hub.id });
  expect(ledger.fault ?? ledger.head, "the hub's ledger").toEqual(await store.ledger.head(hub.id));
  const events = ledger.entries.map(({ event }) => event);
  const overview = hub.read("OVERVIEW.md").split("\n");
  const failures = events.flatMap(({ failure }) => (failure ? failureLine(failure, "en") : []));
  expect(
    overview.filter((line) => line.includes("] FAIL: ")),
    "the failure lines",
  ).toEqual(failures);

  for (const group of groups) {
    const { number } = group.issue;
    const [task, isCancelled] = [await ledger.state.get("task", number), group.twist === "cancel"];
    expect(plain(await store.state(hub.id).get("task", number)), "the stored task").toEqual(plain(task));
    auditHistory(group, ledger.entries);
    await auditAnswers(world, group, ledger.entries);
    const rows = overview.filter((line) => line.startsWith(`| #${number} `)).map((row) => row.split(" | ")[2]);
    expect(rows, "the board").toEqual([isCancelled ? "cancelled" : "done"]);
    expect(hub.read("README.md").split(`#${number} Chapter`).length - 1, "README lines").toBe(isCancelled ? 0 : 1);
    expect(group.gate, "the last check").toBe(isCancelled ? "failure" : "success");
  }
  const sections = events.filter(({ type }) => type === "Dispatched").length;
  expect(hub.read("COORDINATION.md").match(/^派单: /gm).length, "recorded dispatches").toBeGreaterThanOrEqual(sections);
}
