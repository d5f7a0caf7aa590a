import { expect, test } from "vitest";
import { route } from "../../../src/protocol/bifrost/routing.ts";
import { rosterSchema } from "../../../src/protocol/identity/roster.ts";

const agents = {
  lead: { role: "controller" },
  "temp-*": { role: "worker" },
  ann: { role: "worker" },
  bob: { role: "deputy" },
  cy: { role: "worker" },
};

function routed(asker, speaker, targets, roster = {}) {
  const session = { id: "bifrostPlot", turns: [{ by: { agent: asker }, to: ["lead"] }] };
  const result = route(rosterSchema.parse({ agents, ...roster }), session, speaker, targets);
  return result.code ?? result.to;
}

test("ls1 and ls2 are the first deputy and the first worker other than the asker", () => {
  expect(routed("cy", "cy", ["LS1"])).toEqual(["bob"]);
  expect(routed("cy", "cy", ["ls2"])).toEqual(["ann"]);
  expect(routed("ann", "ann", ["ls2"])).toEqual(["cy"]);
  expect(routed("ann", "lead", ["ls1", "ls2"])).toEqual(["bob", "cy"]);
});

test("where nobody else has the role, another agent answers", () => {
  const { lead, ann } = agents;
  expect(routed("bob", "bob", ["ls1"])).toEqual(["lead"]);
  expect(routed("bob", "bob", ["ls1"], { agents: { ...agents, dee: { role: "verifier" } } })).toEqual(["dee"]);
  expect(routed("lead", "lead", ["ls1"], { agents: { lead, ann } })).toEqual(["ann"]);
  expect(routed("ann", "ann", ["ls2"], { agents: { lead, ann } })).toEqual(["lead"]);
  expect(routed("lead", "lead", ["ls1"], { agents: { lead } })).toBe("unknown-target");
});

test("the roster's own meaning of the names wins", () => {
  expect(routed("ann", "ann", ["ls1"], { bifrost: { targets: { ls1: "cy" } } })).toEqual(["cy"]);
  expect(routed("ann", "ann", ["ls1"], { agents: { ...agents, ls1: { role: "worker" } } })).toEqual(["ls1"]);
});
