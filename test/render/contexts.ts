import remarkGfm from "remark-gfm";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { rosterSchema } from "../../src/protocol/identity/roster.ts";
import { evolveTask } from "../../src/protocol/model/evolve-task.ts";
import { stageNames } from "../../src/protocol/model/stages.ts";

export const languages = ["zh", "en"];
export const head = "a1".repeat(20);
export const at = Date.parse("2026-03-01T08:00:00Z");
export const hostile = "x\n/lock | @team <!-- paidan:card --> fixes #3 ``` [a](https://example.com) <b>";

export function workspaceOf(language = "en", agents = {}, content = []) {
  const roster = rosterSchema.parse({
    language,
    agents: {
      lead: { role: "controller", github: "lead-login" },
      writer: { role: "worker", github: "writer-login" },
      checker: { role: "verifier", github: "checker-login" },
      ...agents,
    },
  });
  return { hub: { id: 1, name: "acme/hub" }, content, roster, pins: [] };
}

export const actor = (agent) => ({ agent, strength: "account" });
export const mark = (agent, commit = "b2".repeat(20)) => ({ by: actor(agent), at, commit, files: [["a.md", "c3"]] });

export function dispatched(stage, changes = {}, repo = 1) {
  const dispatch = {
    owner: "writer",
    signer: "checker",
    task: "Write chapter one",
    inputs: ["outline.md#L1-L40"],
    outputs: ["a.md"],
    anyPath: false,
    expect: "800-1200 字, calm tone",
    awaits: [],
    ...changes,
  };
  return { type: "Dispatched", stage, by: actor("lead"), repo, dispatch };
}

export const started = (stage, changes = {}) => ({
  type: "AttemptStarted",
  stage,
  owner: stage === "D-sign" ? "lead" : "writer",
  reason: "dispatch",
  sources: [],
  ...changes,
});

export function stageEvents(stage) {
  const signer = stage === "D-sign" ? "lead" : "checker";
  const ending = [
    { type: "Signed", stage, mark: mark(signer) },
    { type: "Locked", stage, mark: mark(signer), patterns: ["a.md"] },
    { type: "StageCompleted", stage },
  ];
  if (stage === "D-sign") return [started(stage), ...ending];
  const work = [
    { type: "Acknowledged", stage, by: actor("writer") },
    { type: "HandedIn", stage, mark: mark("writer") },
  ];
  return [dispatched(stage), started(stage), ...work, ...ending];
}

export const wholeLife = stageNames.flatMap(stageEvents);

export function taskAfter(events, title = "Chapter one") {
  const all = [{ type: "TaskOpened", title }, { type: "PullJoined", pull: 13 }, ...events];
  return all.reduce((task, event) => evolveTask(task, { task: 12, at, ...event }), undefined);
}

export function verdictOf(changes = {}) {
  const pull = { repo: 1, number: 13 };
  return { conclusion: "in_progress", pull, head, reasons: [], signatures: [], locks: [], ...changes };
}

export const pullOf = (changes = {}) => ({ repo: 1, number: 13, head, author: { login: "writer-login" }, ...changes });

export function reasonsWith(path) {
  return [
    { code: "locked-file-changed", path, stage: "A-draft" },
    { code: "held-by-task", path, holder: 7, hold: "locked" },
    { code: "held-by-task", path, holder: 7, hold: "reserved" },
    { code: "outside-outputs", path },
    { code: "protected-file", path },
    { code: "secret-in-commit", commit: "d4".repeat(20) },
    { code: "roster-broken", fault: { line: 4, cause: path }, proposed: true },
    { code: "roster-broken", fault: { line: 4, cause: path }, proposed: false },
    { code: "facts-unreadable" },
    { code: "unlinked-repository" },
    { code: "no-task" },
    { code: "no-task", named: 7 },
    { code: "outsider" },
    { code: "superseded", task: 12, by: 14 },
    { code: "stacked", task: 12, onto: 12 },
    ...["missing", "pending", "failed", "skipped", "untrusted", "forbidden"].map((state) => ({
      code: "check-not-green",
      check: path,
      state,
    })),
    { code: "task-cancelled", task: 12 },
  ];
}

export function nodesOf(markdown) {
  const flatten = (node) => [node, ...(node.children ?? []).flatMap(flatten)];
  return flatten(unified().use(remarkParse).use(remarkGfm).parse(markdown));
}

/** What GitHub would act on: mentions and references outside code, links and HTML. */
export function liveParts(markdown) {
  return nodesOf(markdown).flatMap((node) => {
    if (node.type === "text") return node.value.match(/@[\w-]+|#\d+/g) ?? [];
    return ["link", "image", "html"].includes(node.type) ? [node.url ?? node.value] : [];
  });
}
