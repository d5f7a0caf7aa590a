import { givePlan } from "../../src/protocol/plans/give-plan.ts";
import { readPlan } from "../../src/syntax/plans/read-plan.ts";
import { readOptionsFor } from "../../src/syntax/results.ts";
import { plan } from "../protocol/histories.ts";

export function dispatch({
  agent = "writer",
  input = "none",
  output = "a.md",
  signer = "checker",
  stage,
  lock = "true",
} = {}) {
  const fields = {
    dispatch: agent,
    task: "Write the author's note",
    input,
    output,
    expect: "none",
    signer,
    lock: `@lock=${lock}`,
    stage,
  };
  return Object.entries(fields)
    .flatMap(([key, value]) => (value ? [`${key}: ${value}`] : []))
    .join("\n");
}

export const block = (owner) =>
  `@stage=A-draft\n@owner=${owner}\n@signer=checker\n@lock=true\n@evidence=path=a.md\n@timestamp=2026-03-01T08:00:00Z`;
export const summary = (judgement) =>
  `【协作汇总】\n一致的观点: one voice\n分歧点: the harbour\n我的综合判断: ${judgement}`;
export const view = "Keep a single narrator throughout, and let the letters bring her all the news from the harbour.";

export const fresh = async () => {};
export const dispatched = (agents) => agents.given("lead", plan("a.md"));
export const at = (stage, options) => (agents) => agents.begin(stage, options);
export const handedIn = (agents) => agents.handedIn();
export const objects = (agent) => (agents) => agents.says(agent, "**结论：** /reject 太短");
export const push = (files) => (agents) => agents.world.push(files);
/** The plan is accepted, and none of its issues is open yet. */
export const planned =
  (text) =>
  async ({ world, roster }) => {
    const written = await readPlan(text, readOptionsFor(roster));
    await world.step((changeset) => givePlan(changeset, { agent: "lead", strength: "token" }, written));
  };
export const inOrder =
  (...steps) =>
  async (agents) => {
    for (const step of steps) await step(agents);
  };

/** A discussion on issue 50 that the writer began and the editor answered. */
export async function discussed(agents) {
  await agents.world.emit({ type: "SessionOpened", session: "bifrostVoice", issue: 50 });
  await agents.given("writer", "/bifrost bifrostVoice target=editor One narrator?");
  await agents.given("editor", `/bifrost bifrostVoice ${view}`);
}

export const byComment = ({ tokens }) => !tokens;
export const oneLogin = ({ shared, tokens }) => shared && !tokens;

export function dispatching(text, fill, more = {}) {
  return { given: fresh, who: "lead", says: text, fill, event: "Dispatched", ...more };
}

export function discussing(who, says, more = {}) {
  return { given: discussed, who, says, on: 50, event: "SessionTurnTaken", ...more };
}
