import { generateKeyPairSync } from "node:crypto";
import { chain, genesis } from "../../src/ledger/chain.ts";
import { sealOf } from "../../src/ledger/seal.ts";
import { appendEntries, segmentPath } from "../../src/ledger/segments.ts";
import { rosterSchema } from "../../src/protocol/identity/roster.ts";
import { stageNames } from "../../src/protocol/model/stages.ts";

export const hub = { id: 7, name: "acme/collab" };
export const at = Date.UTC(2026, 6, 6, 14, 57);
export const newKey = () => generateKeyPairSync("rsa", { modulusLength: 1024 });
export const appKey = newKey();

export const agents = {
  lead: { role: "controller" },
  second: { role: "deputy" },
  writer: { role: "worker" },
  checker: { role: "verifier" },
  editor: { role: "worker" },
};
export const by = (agent) => ({ agent, strength: "account" });
export const rosterChanged = (more = {}) => ({
  type: "RosterChanged",
  at,
  roster: rosterSchema.parse({ agents, ...more }),
});
export const opening = [{ type: "RepositoriesLinked", at, hub, content: [], memory: undefined }, rosterChanged()];
export const mark = (agent, blob = "b1") => ({ by: by(agent), at, commit: "abc1234def", files: [["a.md", blob]] });

export function stageEvents(task, stage) {
  const here = { at, task, stage };
  const isLast = stage === "D-sign";
  const [owner, signer] = isLast ? ["lead", "lead"] : [stage === "C-audit" ? "checker" : "writer", "editor"];
  const dispatch = { owner, signer, task: "写", inputs: [], outputs: ["a.md"], anyPath: false, expect: "", awaits: [] };
  return [
    ...(isLast ? [] : [{ type: "Dispatched", ...here, by: by("lead"), repo: hub.id, dispatch }]),
    { type: "AttemptStarted", ...here, owner, reason: "dispatch", sources: [] },
    ...(isLast ? [] : [{ type: "Acknowledged", ...here, by: by(owner) }]),
    { type: "Signed", ...here, mark: mark(signer) },
    { type: "Locked", ...here, mark: mark(signer), patterns: ["a.md"] },
    { type: "StageCompleted", ...here, characters: isLast ? 900 : undefined },
  ];
}

export function taskEvents(task, title = `Chapter ${task}`) {
  return [
    { type: "TaskOpened", at, task, title },
    ...stageNames.flatMap((stage) => stageEvents(task, stage)),
    { type: "Merged", at, task, commit: "fed4321", base: "main", released: false },
  ];
}

/** Seals the events as the publisher would, a few to a commit. */
export function ledgerOf(events, { size = 5, keyFor = () => appKey, hubId = hub.id } = {}) {
  const entries = chain(genesis, "test", events);
  const spans = new Map();
  for (let start = 0; start < entries.length; start += size) {
    const seal = (head) => sealOf(keyFor(head.seq).privateKey, hubId, head);
    const newest = [...spans.values()].at(-1);
    for (const span of appendEntries(newest, entries.slice(start, start + size), seal)) spans.set(span.first, span);
  }
  return [...spans.values()].map(({ first, text }) => ({ path: segmentPath(first), text }));
}
