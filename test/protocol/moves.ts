import fc from "fast-check";
import { stageNames } from "../../src/protocol/model/stages.ts";
import { turnOf } from "../../src/protocol/model/turn.ts";
import { dispatchTo } from "./histories.ts";
import { hub } from "./world.ts";

// Anybody's acts over three tasks that want the same few files. Most moves do what the turn asks, so tasks get done.

export const paths = ["a.md", "b.md", "c.md", "docs/x.md", "docs/y.md", "docs/z.txt"];
const outputs = [
  ["a.md"],
  ["a.md"],
  ["b.md"],
  ["c.md"],
  ["a.md", "b.md"],
  ["docs/"],
  ["docs/x.md"],
  ["docs/*.md"],
  ["commit"],
];
const people = [
  "lead",
  "lead",
  "lead",
  "deputy",
  "writer",
  "editor",
  "spare",
  "auditor",
  "checker",
  "admin",
  "visitor",
];

/** Written apart from the product's matcher, for the few patterns used here. */
export function covers(pattern, path) {
  if (pattern === "docs/*.md") return path.startsWith("docs/") && path.endsWith(".md");
  return pattern.endsWith("/") ? path.startsWith(pattern) : pattern === path;
}

const openPull = (world, task) => (world.pulls.get(task?.pull)?.state === "open" ? task.pull : undefined);

function orderFor(stage, { output, input, coin }) {
  const inputs = input ? [input] : [];
  if (stage === "C-audit")
    return coin ? dispatchTo("auditor", [], { stage }) : dispatchTo("spare", output, { stage, inputs });
  return dispatchTo(stage === "A-draft" ? "writer" : "editor", output, {
    stage,
    inputs,
    backup: coin ? "deputy" : undefined,
  });
}

/** Puts right what the gate objects to, as the check's text tells an agent to. */
async function tidy(world, task, pull) {
  const repository = world.repos[hub.id];
  const { reasons } = world.verdict(pull);
  const fork = repository.commits
    .get(world.head(pull))
    .history.findLast((sha) => repository.commits.get(repository.tips.get("main")).history.includes(sha));
  const restored = reasons.flatMap(({ path, stage }) => {
    const tree = repository.tree(stage ? task.stages[stage].attempt.lock.commit : fork);
    return path ? [[path, tree.get(path) ?? null]] : [];
  });
  if (restored.length > 0) await world.push(Object.fromEntries(restored), pull);
}

async function cooperate(world, move) {
  const { on, text } = move;
  const task = world.task(on);
  const turn = task ? turnOf(task, world.roster) : { action: "dispatch", stage: "A-draft" };
  const pull = openPull(world, task);
  if (pull) await tidy(world, task, pull);
  switch (turn?.action) {
    case "dispatch":
      return world.say("lead", orderFor(turn.stage, move), { on });
    case "clarify":
      return world.say(turn.agent, { kind: "withdraw" }, { on });
    case "ack":
    case "lock":
      return world.say(turn.agent, { kind: turn.action }, { on });
    case "work": {
      const { outputs, anyPath } = task.stages[turn.stage].dispatch;
      const written = anyPath ? [move.path] : paths.filter((path) => outputs.some((output) => covers(output, path)));
      const files = Object.fromEntries(written.map((path) => [path, `${text} ${on}`]));
      await (pull ? world.push(files, pull) : world.open(turn.agent, files, { task: on }));
      return world.say(turn.agent, { kind: "sign" }, { on });
    }
    case "sign":
      return pull && world.approve(turn.agent, pull);
    case "merge":
      return pull && move.coin && text === "one" && world.merge(pull);
    case "unstall":
      if (task.stalls.includes("issue-closed")) return world.issue("lead", "reopened", on);
      if (!pull) await world.open("writer", {}, { task: on });
      return world.say("lead", { ...orderFor(turn.stage, move), stage: undefined, inputs: [] }, { on });
  }
}

const saying = (requestOf) => (world, move) => {
  const on = (move.coin && world.task(move.on)?.pull) || move.on;
  const at = move.late ? world.now - 5000 : undefined;
  return world.say(move.who, requestOf(move), { on, at, late: move.late });
};

const onPull = (act) => (world, move) => {
  const pull = move.late ? [...world.pulls.keys()].at(-1) : world.task(move.on)?.pull;
  return world.pulls.get(pull)?.state === "open" && act(world, move, pull);
};

const kinds = {
  cooperate: [110, cooperate],
  dispatch: [9, saying((move) => orderFor(move.stage ?? "B-refine", move))],
  ack: [1, saying(() => ({ kind: "ack" }))],
  sign: [5, saying(({ stage }) => ({ kind: "sign", stage }))],
  lock: [5, saying(() => ({ kind: "lock" }))],
  reject: [3, saying(({ stage }) => ({ kind: "reject", to: stage, reason: "no" }))],
  unlock: [4, saying(({ stage }) => ({ kind: "unlock", stage }))],
  cancel: [1, saying(() => ({ kind: "cancel" }))],
  push: [
    7,
    onPull((world, { path, text, who, coin }, pull) => world.push({ [path]: text }, pull, { by: who, unheard: coin })),
  ],
  approve: [2, onPull((world, { who }, pull) => world.approve(who, pull))],
  dismiss: [2, onPull((world, _, pull) => world.dismiss(pull))],
  rebase: [1, onPull((world, _, pull) => world.rebase(pull))],
  retarget: [1, onPull((world, { coin }, pull) => world.edit(pull, { base: coin ? "main" : "next" }))],
  end: [1, onPull((world, { coin }, pull) => (coin ? world.merge(pull) : world.edit(pull, { state: "closed" })))],
  open: [2, (world, { who, path, text, on, coin }) => world.open(who, { [path]: text }, { task: coin ? on : null })],
  close: [1, (world, { who, on }) => world.issue(who, "closed", on)],
  meddle: [1, (world, { who, path, text }) => world.pushToMain(who, { [path]: text })],
  wait: [1, (world, { coin }) => world.wait(coin ? "6m" : "50h")],
};

const move = fc.record({
  kind: fc.oneof(...Object.entries(kinds).map(([kind, [weight]]) => ({ weight, arbitrary: fc.constant(kind) }))),
  on: fc.constantFrom(1, 2, 3),
  who: fc.constantFrom(...people),
  stage: fc.constantFrom(undefined, undefined, undefined, ...stageNames),
  output: fc.constantFrom(...outputs),
  input: fc.option(fc.constantFrom(...paths), { freq: 2, nil: undefined }),
  path: fc.constantFrom(...paths),
  text: fc.constantFrom("one", "two", null),
  coin: fc.boolean(),
  late: fc.constantFrom(false, false, false, true),
});

export const histories = fc.record({
  roster: fc.record({ onReject: fc.constantFrom("previous", "writer"), lock: fc.record({ onSign: fc.boolean() }) }),
  moves: fc.array(fc.noBias(move), { minLength: 120, maxLength: 200, size: "max" }),
});

/** Answers as `World.say` does, where the move ends in a request. */
export function play(world, each) {
  return kinds[each.kind][1](world, each);
}
