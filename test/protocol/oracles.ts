import { deepStrictEqual as equal, ok } from "node:assert/strict";
import { holdFinder, holdsOf } from "../../src/protocol/holds/holds.ts";
import { stageNames } from "../../src/protocol/model/stages.ts";
import { turnOf } from "../../src/protocol/model/turn.ts";
import { covers, paths } from "./moves.ts";
import { hub } from "./world.ts";

const isFinished = ({ phase }) => phase === "done" || phase === "merged";

/** What stands of each stage, read from the events alone. */
function stagesOf(events, task) {
  const stages = stageNames.map(() => ({}));
  for (const event of events.filter((each) => (each.task ?? each.what?.task) === task)) {
    const index = stageNames.indexOf(event.type === "Rejected" ? event.to : (event.what ?? event).stage);
    if (event.type === "Dispatched") stages[index] = { dispatch: event.dispatch };
    if (event.type === "Signed") stages[index].signature = event.mark;
    if (event.type === "SignatureVoided") stages[index].signature = undefined;
    if (event.type === "Locked") Object.assign(stages[index], { lock: event.mark, patterns: event.patterns });
    if (event.type === "Rejected" || event.type === "ForceUnlock") {
      for (const stage of stages.slice(index)) Object.assign(stage, { signature: undefined, lock: undefined });
    }
  }
  return stages;
}

function checkTaskPass(world, { verdict, base, change }) {
  const stages = stagesOf(world.events, verdict.task);
  const textAt = (commit, path) => world.repos[hub.id].tree(commit).get(path);
  for (const { dispatch, signature, lock } of stages) {
    ok(signature && lock, "a stage lacks its signature or its lock");
    ok((dispatch ? ["lead", "deputy", dispatch.signer] : ["lead"]).includes(signature.by.agent), "a stranger signed");
    ok(["lead", "deputy", dispatch?.signer].includes(lock.by.agent), "a stranger locked");
  }
  const count = (type) => world.events.filter((event) => event.type === type && event.task === verdict.task).length;
  equal(count("Objected"), count("ObjectionEnded"), "an objection stands");
  const [{ signature, lock }] = stages.slice(-1);
  equal([signature.base, signature.files, lock.files], [base, change.files, change.files]);
  for (const path of paths) {
    const answering = stages.findLast(({ patterns }) => patterns.some((pattern) => covers(pattern, path)));
    const marks = answering ? [answering.signature, answering.lock] : [];
    if (change.files.some(([changed]) => changed === path)) marks.push(signature, lock);
    for (const { commit } of marks) equal(textAt(verdict.head, path), textAt(commit, path), `${path} is not as signed`);
  }
}

function holdersOf(world, path) {
  return world.all("task").flatMap((task) => {
    const hold = holdFinder(holdsOf(task))(path);
    const isStarted = (each) => task.stages[each.stage].owner !== undefined && holdFinder([each])(path);
    return hold ? [{ task, queued: !holdsOf(task).some(isStarted) }] : [];
  });
}

function checkPassWithoutTask(world, { number, author, verdict, change }) {
  const granted = world.events.filter((event) => (event.pull ?? event.what?.pull)?.number === number);
  const isApproved = granted.some(
    ({ mark }) => ["lead", "admin"].includes(mark?.by.agent) && `${mark.files}` === `${change.files}`,
  );
  ok(isApproved || ["lead", "deputy", "admin", "visitor"].includes(author.login), "a worker's own change passed");
  const released = granted.flatMap(({ what }) => what?.paths ?? []).map(({ path }) => path);
  for (const [path] of change.files)
    ok(released.includes(path) || holdersOf(world, path).length === 0, `${path} is held`);
  equal(verdict.reasons, []);
}

export function checkPasses(world) {
  for (const pull of world.all("pull")) {
    if (pull.state !== "open" || pull.verdict.conclusion !== "success") continue;
    (pull.verdict.task === undefined ? checkPassWithoutTask : checkTaskPass)(world, pull);
  }
}

/** A dispatch that has yet to start may queue behind a finished task. Otherwise a named path has exactly one holder. */
export function checkHolders(world) {
  const live = world.all("task").filter(({ phase }) => phase !== "cancelled");
  const named = live.flatMap(({ stages }) => Object.values(stages).flatMap(({ dispatch }) => dispatch?.outputs ?? []));
  for (const path of paths) {
    const holders = holdersOf(world, path);
    const isQueue =
      holders.length === 2 && holders.some(({ task }) => isFinished(task)) && holders.some(({ queued }) => queued);
    ok(holders.length <= 1 || isQueue, `${path} is held by ${holders.map(({ task }) => task.number)}`);
    ok(holders.length > 0 || !named.some((pattern) => covers(pattern, path)), `${path} has lost its holder`);
  }
}

function waitsInVain(world, task, chain = []) {
  if (chain.includes(task.number)) return true;
  if (world.calls.get(task.number) || turnOf(task, world.roster)?.action !== "wait") return false;
  const sources = task.stages[task.current].waits.map((wait) => world.task(wait.task));
  return sources.every((source) => source.phase !== "open" || waitsInVain(world, source, [...chain, task.number]));
}

/** Each open task is on a clock, has called the controller, or waits for one that does. */
export function checkNothingSilent(world) {
  for (const task of world.all("task").filter(({ phase }) => phase === "open")) {
    const { action } = turnOf(task, world.roster);
    const isTimed =
      world.timers.get(`task:${task.number}`) !== undefined || world.attempt(task.number)?.reminders.length === 2;
    const isCalled = world.calls.get(task.number)?.action === action;
    if (task.objections?.[0]?.overdue && isCalled) continue;
    const isWatched = { wait: !waitsInVain(world, task), dispatch: isCalled, unstall: isCalled }[action] ?? isTimed;
    ok(isWatched, `task ${task.number} is silent at ${action}`);
  }
}
