import { chain } from "../../dist/ledger/chain.js";
import { atMost, median, noted } from "../support/figures.mjs";
import { withRig } from "../support/rig.mjs";
import { createHub, rosterOf, taskIn } from "../support/task.mjs";

const few = 10;
const rounds = 5;
// Catch-up is part of the start-up, and no part of an act.
const settings = { PAIDAN_SWEEP: "1h" };
// Copies are numbered clear of the sandbox's own issues.
const firstCopy = 1_000_000;
const copiesPerCommit = 500;

/** Plays a task with a minute between acts, and gives the server's processor time for each act. */
async function costOfAct(rig, hub, name) {
  const { steps } = taskIn(rig.sandbox, hub, name);
  const before = await rig.server.usage();
  for (const { act } of steps) {
    act();
    await rig.pass(0);
    await rig.pass(59);
  }
  const { cpuMs } = await rig.server.usage();
  // So that the next task has a whole budget.
  await rig.pass(3700);
  return (cpuMs - before.cpuMs) / steps.length;
}

/** Stores copies of a merged task, with its events, pull request, acts and writes, each on a file of its own. */
async function addCopies(rig, hub, count) {
  const { store, clock } = rig;
  const [issue, pull] = hub.threads;
  const state = store.state(hub.id);
  const model = JSON.stringify({
    task: await state.get("task", issue.number),
    pull: await state.get("pull", `${hub.id}#${pull.number}`),
    events: (await store.ledger.ofTask(hub.id, issue.number)).map(({ event }) => event),
  });
  const rowsOf = (table) => store.db.selectFrom(table).selectAll().where("key", "like", "%:%").execute();
  const rows = { inbox: await rowsOf("inbox"), outbox: await rowsOf("outbox"), views: await rowsOf("views") };
  const addBatch = async (inner, from) => {
    for (let copy = from; copy < Math.min(from + copiesPerCommit, count); copy++) {
      const number = firstCopy + 2 * copy;
      const { task, pull, events } = JSON.parse(model.replaceAll("first-0", `copy-${copy}`));
      Object.assign(task, { number, pull: number + 1 });
      Object.assign(pull, { number: number + 1, names: [number] });
      const own = events.map((event) => ({ ...event, task: number, ...(event.pull && { pull: number + 1 }) }));
      await inner.ledger.append(hub.id, chain(await inner.ledger.head(hub.id), `copy:${copy}`, own));
      await inner.state(hub.id).save({ kind: "task", key: `${number}`, document: task }, clock.time);
      await inner.state(hub.id).save({ kind: "pull", key: `${hub.id}#${number + 1}`, document: pull }, clock.time);
      for (const [table, some] of Object.entries(rows)) {
        const copies = some.map(({ id: _, ...row }) => ({
          ...row,
          key: `${row.key}:${copy}`,
          ...(row.slot && { slot: `call:${number}` }),
        }));
        await inner.db.insertInto(table).values(copies).execute();
      }
    }
    await inner.projections.markDirty(hub.id, "records", "lagging", clock.time);
  };
  for (let from = 0; from < count; from += copiesPerCommit) {
    await store.transaction((inner) => addBatch(inner, from));
    await rig.pass(3700);
  }
}

async function prepare(rig, finished) {
  const hub = createHub(rig.sandbox, "acme/collab", rosterOf(1));
  await rig.start(settings);
  await costOfAct(rig, hub, "first-0");
  await addCopies(rig, hub, finished - 1);
  await rig.pass(3700);
  if ((await rig.store.backlog.nextAt()) !== undefined) throw new Error("The records have not caught up.");
  return hub;
}

/** Processor time from a new process to the end of its first catch-up. */
async function costOfStart(rig) {
  await rig.server.stop();
  await rig.start(settings);
  return (await rig.server.usage()).cpuMs;
}

function holdRecords({ store }) {
  const records = store.db.updateTable("views").where("key", "=", "records");
  return records.set({ not_before: Number.MAX_SAFE_INTEGER }).execute();
}

/** The two servers take turns, so that a busy machine weighs on both alike. */
async function compare(name, sides, cost) {
  const costs = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const [side, { rig, hub }] of sides.entries()) costs[side].push(await cost(rig, hub, round));
  }
  const ratio = median(costs[1].map((large, round) => large / costs[0][round]));
  return [
    noted(`${name}: processor ms with ${few} finished tasks`, median(costs[0])),
    atMost(`${name}: times that with ${sides[1].finished}`, ratio, 1.5),
  ];
}

export function history({ finished, ...options }) {
  return withRig({ ...options, stepped: true }, (small) =>
    withRig({ ...options, stepped: true }, async (large) => {
      const sides = [
        { rig: small, hub: await prepare(small, few) },
        { rig: large, hub: await prepare(large, finished), finished },
      ];
      const starts = await compare("Start-up", sides, costOfStart);
      const recorded = await compare("One act and its records commit", sides, (rig, hub, n) =>
        costOfAct(rig, hub, `recorded-${n}`),
      );
      await Promise.all([small, large].map(holdRecords));
      const acts = await compare("One act", sides, (rig, hub, n) => costOfAct(rig, hub, `alone-${n}`));
      return [...acts, ...recorded, ...starts];
    }),
  );
}
