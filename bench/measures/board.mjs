import { setTimeout as sleep } from "node:timers/promises";
import { chain } from "../../dist/ledger/chain.js";
import { newSignInLink } from "../../dist/server/board/link.js";
import { serverNotes } from "../../dist/store/keys.js";
import { atMost, median, noted } from "../support/figures.mjs";
import { withRig } from "../support/rig.mjs";
import { createHub, rosterOf, taskIn } from "../support/task.mjs";

const open = 1000;
const loads = 15;
const starts = 5;
// Sooner than a person would be back at the board, or its page would have asked again.
const afterStartMs = 2000;
const tasksPerPlan = 500;
// Copies are numbered clear of the sandbox's own issues.
const firstCopy = 1_000_000;
// The open tasks stop after these steps, in equal numbers. A quarter of them wait for the final signature.
const stops = ["push A", "push B", "hand-in C", "lock C"];

/** Plays a task as far as a step, and gives its documents and events as text. */
async function modelOf(rig, hub, stop) {
  const name = `model-${stop.replace(" ", "-")}`;
  const played = taskIn(rig.sandbox, hub, name);
  for (const { act } of played.steps.slice(0, played.steps.findIndex((step) => step.name === stop) + 1)) {
    act();
    await rig.pass(5);
  }
  const state = rig.store.state(hub.id);
  const { number } = played.issue;
  const text = JSON.stringify({
    task: await state.get("task", number),
    pull: await state.get("pull", `${hub.id}#${played.pull.number}`),
    events: (await rig.store.ledger.ofTask(hub.id, number)).map(({ event }) => event),
  });
  return { name, number, text };
}

/** Every copy is a task of a plan, in which it waits for one of the tasks before it. */
async function addCopy(store, hub, at, copy, model) {
  const number = firstCopy + 2 * copy;
  const { task, pull, events } = JSON.parse(model.text.replaceAll(model.name, `copy-${copy}`));
  Object.assign(task, { number, pull: number + 1 });
  Object.assign(pull, { number: number + 1, names: [number] });
  const position = copy % tasksPerPlan;
  const planned = {
    ...{
      id: `${copy}`,
      plan: `Plan ${Math.floor(copy / tasksPerPlan)}`,
      heading: task.title,
      body: "写一章。".repeat(20),
    },
    ...{
      dispatches: [],
      digest: "",
      position,
      depth: 0,
      repo: hub.id,
      outputs: task.scope,
      plannedAt: at,
      issue: number,
    },
    waitsFor: position === 0 ? [] : [`${copy - position + Math.floor((position - 1) / 3)}`],
  };
  const own = events.map((event) => ({ ...event, task: number, ...(event.pull && { pull: number + 1 }) }));
  await store.ledger.append(hub.id, chain(await store.ledger.head(hub.id), `copy:${copy}`, own));
  const state = store.state(hub.id);
  await state.save({ kind: "task", key: `${number}`, document: task }, at);
  await state.save({ kind: "pull", key: `${hub.id}#${number + 1}`, document: pull }, at);
  await state.save({ kind: "planned", key: planned.id, document: planned }, at);
  const what = { cause: { code: "silence", limit: "30m" }, remedy: { code: "dispatched-again" } };
  const failure = { ...what, id: `${copy}`, at, kind: "timeout", agent: "writer0", task: number };
  await state.save({ kind: "failure", key: failure.id, document: failure }, at);
}

async function signIn(rig, hub) {
  const link = new URL((await newSignInLink(rig.store, hub.id, rig.server.url, rig.clock.time, "lead")).link);
  const entry = await fetch(link.origin + link.pathname, {
    method: "POST",
    body: link.searchParams,
    redirect: "manual",
  });
  const headers = { cookie: entry.headers.get("set-cookie").split(";")[0] };
  return async (path, mustHold) => {
    const start = performance.now();
    const response = await fetch(`${rig.server.url}/board/${hub.id}${path}`, { headers });
    const text = await response.text();
    const ms = performance.now() - start;
    if (!response.ok || !text.includes(mustHold)) throw new Error(`The page ${path} does not hold "${mustHold}".`);
    return ms;
  };
}

/** Starts `paidan serve` itself on the same database, and loads the first page so long after it is healthy. */
async function firstLoads(rig, loadBoard, waitMs) {
  const [times, cpuTimes] = [[], []];
  for (let each = 0; each < starts; each++) {
    await rig.server.stop();
    rig.clock.time += 60_000;
    rig.server = await rig.spawn("../../dist/cli/paidan.js", ["serve"], { LOG_LEVEL: "fatal" });
    await sleep(waitMs);
    const before = await rig.server.usage();
    times.push(await loadBoard());
    cpuTimes.push((await rig.server.usage()).cpuMs - before.cpuMs);
  }
  return { ms: median(times), cpuMs: median(cpuTimes) };
}

export function board({ finished, ...options }) {
  return withRig({ ...options, stepped: true }, async (rig) => {
    const hub = createHub(
      rig.sandbox,
      "acme/collab",
      rosterOf(6, "language: en\ntimeouts: { ack: 1d, silence: 1d }\n"),
    );
    await rig.start({ PAIDAN_SWEEP: "1h", PAIDAN_PACING: "off" });
    const models = [];
    for (const stop of ["merge", ...stops]) models.push(await modelOf(rig, hub, stop));
    const [merged, ...underWay] = models;
    const total = finished + open;
    for (let from = 0; from < total; from += tasksPerPlan) {
      await rig.store.transaction(async (store) => {
        for (let copy = from; copy < Math.min(from + tasksPerPlan, total); copy++)
          await addCopy(
            store,
            hub,
            rig.clock.time - total + copy,
            copy,
            copy < finished ? merged : underWay[copy % stops.length],
          );
      });
    }
    const load = await signIn(rig, hub);
    const signing = `/tasks/${underWay.at(-1).number}`;
    const pages = [
      ["Board", "", `${open + stops.length} open tasks`],
      ["Board, filtered", "?show=D-sign", "to sign"],
      ["Needs you", "/needs", "To sign"],
      ["a task with its diff", signing, "<ins>"],
      ["Plans", "/plans", "Plan 0"],
      [
        `a plan of ${tasksPerPlan}`,
        `/plan?title=Plan+${Math.floor(total / tasksPerPlan) - 1}`,
        `of ${tasksPerPlan} tasks merged`,
      ],
      ["Agents", "/agents", "Passed first time"],
      ["All tasks", "/tasks", "copy-"],
      ["Paths", "/holds", "chapters/copy-"],
      ["Paths, by a file's name", "/holds?path=copy-7.md", "chapters/copy-7.md"],
      ["Failures", "/failures", "writer0"],
      ["Bifrost", "/discussions", "No discussions"],
      ["Operations", "/operations", "Queues"],
    ];
    const rows = [noted("Board: ms for a diff's first load", await load(signing, "<ins>"))];
    for (const [name, path, mustHold] of pages) {
      const [times, cpuTimes] = [[], []];
      for (let each = 0; each < loads; each++) {
        const before = await rig.server.usage();
        times.push(await load(path, mustHold));
        cpuTimes.push((await rig.server.usage()).cpuMs - before.cpuMs);
      }
      rows.push(
        atMost(`Page "${name}": median ms with ${open} open and ${finished} finished tasks`, median(times), 100),
        noted(`Page "${name}": the slowest of ${loads} loads, the first included`, Math.max(...times)),
        noted(`Page "${name}": median processor ms`, median(cpuTimes)),
        noted(`Page "${name}": processor ms of the first load`, cpuTimes[0]),
      );
    }
    // The sandbox lacks the copies, so a pause keeps catch-up from finding that out, and the log from saying so.
    for (const installation of await rig.store.repos.installations())
      await rig.store.notes.set(0, serverNotes.paused(installation), rig.clock.time + 86_400_000);
    const loadBoard = () => load("", `${open + stops.length} open tasks`);
    const [soon, atOnce] = [await firstLoads(rig, loadBoard, afterStartMs), await firstLoads(rig, loadBoard, 0)];
    const first = "The board's first page";
    return [
      ...rows,
      atMost(`${first}, ${afterStartMs / 1000} s after a start: median ms of ${starts} starts`, soon.ms, 100),
      noted(`${first}, ${afterStartMs / 1000} s after a start: median processor ms`, soon.cpuMs),
      noted(`${first}, in the moment of a start: median ms of ${starts} starts`, atOnce.ms),
      noted(`${first}, in the moment of a start: median processor ms`, atOnce.cpuMs),
    ];
  });
}
