import { flows } from "../protocol/flows/teams.ts";
import { dispatchTo, plan } from "../protocol/histories.ts";
import {
  at,
  block,
  byComment,
  dispatch,
  dispatched,
  dispatching,
  fresh,
  handedIn,
  inOrder,
  objects,
  oneLogin,
  planned,
  push,
} from "./advice-steps.ts";
import { textScenarios } from "./advice-text-scenarios.ts";

/**
 * By code: after `given`, `who` is refused for what it `says`. Once `mend` has done what the reply asks for in words,
 * `by` (or else `who`) gives the reply's command with its blanks filled from `fill`, and `event` is the event that follows.
 */
export const scenarios = {
  "edited-comment": [
    { given: handedIn, who: "checker", says: "/sign", edit: "own", event: "Signed", only: byComment },
    dispatching(dispatch(), [], { edit: "own", only: byComment }),
  ],
  "roster-broken": {
    given: inOrder(handedIn, ({ world }) => world.emit({ type: "RosterBroken", fault: { line: 2, cause: "bad" } })),
    who: "checker",
    says: "/sign",
    mend: (agents) => agents.world.setRoster(agents.roster),
    event: "Signed",
  },
  "unknown-agent": [
    dispatching(dispatch({ signer: "nobody" }), ["checker"]),
    { given: handedIn, who: "checker", types: "/sign as nobody", event: "Signed", only: byComment },
  ],
  "not-your-agent": {
    given: dispatched,
    who: "writer",
    types: "/ack as editor",
    event: "Acknowledged",
    only: ({ shared, tokens }) => !shared && !tokens,
  },
  "say-who": [
    {
      given: inOrder(handedIn, objects("checker")),
      wait: 60_000,
      who: "checker",
      types: "/sign",
      event: "ObjectionEnded",
      only: oneLogin,
    },
    { given: at("D"), who: "lead", types: "/sign", event: "Signed", only: oneLogin },
    { given: handedIn, who: "checker", types: "/sign", event: "Signed", only: oneLogin },
    { given: at("B"), who: "lead", types: "/unlock A @reason=typo", event: "ForceUnlock", only: oneLogin },
    {
      given: fresh,
      roster: { sharedAccounts: "named" },
      who: "lead",
      types: `${dispatch()}\n\n${dispatch({ agent: "editor" })}`,
      event: "Dispatched",
      only: oneLogin,
    },
  ],
  "token-required": [
    ["writer", "/ack", "Acknowledged", dispatched],
    ["checker", "/reject to=A It's too short", "Rejected", handedIn],
    ["writer", "/fail credential My key expired", "FailureRecorded", at("A")],
    ["writer", "/lesson -- read the glossary", "LessonNoted", at("A")],
    ["lead", dispatch({ output: "`a{1,2}.md`" }), "Dispatched", fresh],
    ["writer", "/bifrost bifrostVoice target=editor One narrator?", "SessionTurnTaken", fresh],
  ].map(([who, text, event, given]) => ({
    given,
    who,
    types: text.replace(/$/m, ` as ${who}`),
    event,
    only: ({ shared, tokens }) => shared && tokens,
  })),
  "asserted-refused": {
    given: handedIn,
    roster: { sharedAccounts: "refuse" },
    who: "checker",
    says: "/sign",
    mend: ({ world }, { commands }) =>
      world.tokens.push(/^paidan token create (\S+) --repo acme\/hub$/.exec(commands[0])[1]),
    pick: ({ text }) => /`(paidan sign [^`]*)`/.exec(text)[1],
    event: "Signed",
    only: oneLogin,
  },
  "no-task": {
    given: inOrder(dispatched, (agents) => agents.open({ "a.md": "one" }, { task: null })),
    who: "writer",
    says: "/ack",
    on: 101,
    event: "PullJoined",
  },
  "not-started": { given: at("A"), who: "editor", says: "/ack", by: "writer", event: "HandedIn" },
  "wrong-stage": [
    { given: handedIn, who: "checker", says: "/sign B", event: "Signed" },
    {
      given: inOrder(handedIn, (agents) => agents.given("checker", "/sign")),
      who: "checker",
      says: "/lock C",
      event: "Locked",
    },
  ],
  "stale-act": { given: dispatched, who: "writer", says: "/ack", ago: 60_000, event: "Acknowledged" },
  "not-acknowledged": { given: dispatched, who: "checker", says: "/sign", by: "writer", event: "Acknowledged" },
  "no-free-stage": dispatching(dispatch({ agent: "spare" }), ["B"], { given: dispatched }),
  "stage-locked": dispatching(dispatch({ stage: "A" }), [], { given: at("B"), event: "ForceUnlock" }),
  "duplicate-stage": dispatching(`${dispatch({ stage: "A" })}\n\n${dispatch({ agent: "editor", stage: "A" })}`, [
    "A",
    "B",
  ]),
  "outputs-required": dispatching(dispatch({ output: "none" }), ["a.md"]),
  "bad-path": [
    dispatching(dispatch({ output: "../a.md" }), ["a.md"]),
    dispatching(dispatch({ input: "../in.md" }), ["in.md"]),
  ],
  "protected-path": dispatching(dispatch({ output: "a.md, OVERVIEW.md" }), ["b.md"]),
  "unknown-repository": dispatching(dispatch({ output: "acme/poems:a.md" }), [], {
    mend: ({ world }) => {
      world.repos[3] = world.repos[2];
      return world.emit({
        type: "RepositoriesLinked",
        hub: { id: 1, name: "acme/hub" },
        content: [{ id: 3, name: "acme/poems" }],
      });
    },
  }),
  "outside-review-area": dispatching(dispatch({ agent: "auditor" }), ["writer"]),
  "auditor-wrote": dispatching(dispatch({ stage: "C", output: "none" }), ["auditor"], { given: dispatched }),
  "self-sign": dispatching(dispatch({ signer: "writer" }), ["checker"], { roster: { selfSign: false } }),
  overlap: dispatching(dispatch({ output: "./a.md, c.md" }), ["b.md"], { given: dispatched, on: 2 }),
  "reserved-by-plan": dispatching(dispatch({ output: "./a.md, c.md" }), ["b.md"], {
    given: planned(`## Note\n${dispatch()}`),
    on: 2,
  }),
  "unknown-flow": dispatching(`${dispatch()}\nflow: quick`, ["fix"], { roster: { flows } }),
  "flow-misplaced": dispatching(`${dispatch({ stage: "A" })}\nflow: fix`, [], { roster: { flows }, given: dispatched }),
  "stage-skipped": dispatching(dispatch({ stage: "B" }), [], {
    roster: { flows, defaultFlow: "fix" },
    given: (agents) => agents.given("lead", dispatchTo("writer", "a.md")),
  }),
  "no-owner": dispatching(dispatch({ agent: "auto" }), ["writer"], { roster: { flows } }),
  "sole-signer": dispatching(dispatch({ signer: "writer" }), ["checker"], { roster: { flows, defaultFlow: "fix" } }),
  "signer-pushed": {
    roster: { flows, defaultFlow: "fix" },
    given: async (agents) => {
      await agents.given("lead", dispatchTo("writer", "a.md"));
      await agents.given("writer", { kind: "ack" });
      await agents.world.open(agents.world.roster.agents.checker.github, { "a.md": "one" });
    },
    who: "checker",
    says: "/sign",
    by: "writer",
    event: "HandedIn",
    only: ({ shared, tokens }) => !shared && !tokens,
  },
  "unknown-dependency": dispatching(`${dispatch()}\nafter: #9`, ["#2"], {
    given: (agents) => agents.given("lead", dispatchTo("writer", "b.md"), { on: 2 }),
  }),
  "wait-cycle": dispatching(dispatch({ input: "a.md", output: "b.md" }), ["none"], {
    given: (agents) =>
      agents.given("lead", [dispatchTo("writer", "a.md"), dispatchTo("editor", "a.md", { inputs: ["b.md"] })]),
    on: 2,
  }),
  "no-pull-request": {
    given: inOrder(dispatched, (agents) => agents.given("writer", "/ack")),
    who: "writer",
    says: "/sign",
    event: "PullJoined",
  },
  "output-missing": {
    given: at("A", { orders: plan(["a.md", "b.md"]) }),
    who: "checker",
    says: "/sign",
    mend: push({ "b.md": "two" }),
    by: "writer",
    event: "HandedIn",
  },
  "gate-broken": [
    {
      given: inOrder(at("A"), push({ "z.md": "stray" })),
      who: "writer",
      says: "/sign",
      mend: push({ "z.md": null }),
      event: "HandedIn",
    },
    {
      given: inOrder(at("D"), push({ "a.md": "other" })),
      who: "lead",
      says: "/sign D",
      mend: push({ "a.md": "one" }),
      event: "Signed",
    },
  ],
  "expectation-unmet": {
    given: at("A", { orders: plan("a.md", { expect: "≥ 3 字" }) }),
    who: "writer",
    says: "/sign",
    mend: push({ "a.md": "初稿写完了" }),
    event: "HandedIn",
  },
  "unreadable-output": {
    given: inOrder(at("A", { orders: plan("a.md", { expect: "≤ 9 字" }) }), ({ world }) => {
      world.overrides.measure = async () => ({ skipped: [{ path: "a.md", cause: "lfs-pointer" }] });
    }),
    who: "writer",
    says: "/sign",
    mend: ({ world }) => delete world.overrides.measure,
    event: "HandedIn",
  },
  "content-changed": ["checker", "deputy"].map((who) => ({
    given: inOrder(handedIn, push({ "a.md": "two" })),
    who,
    says: "/sign",
    event: "Signed",
  })),
  "name-commit": {
    given: inOrder(at("A"), ({ world }) => world.push({ "a.md": "two" }, 101, { unheard: true })),
    who: "checker",
    says: "/sign",
    late: true,
    ago: 0,
    wait: 60_000,
    event: "Signed",
    only: byComment,
  },
  "unknown-commit": ["checker", "deputy"].map((who) => ({
    given: handedIn,
    who,
    says: "/sign 0000000",
    event: "Signed",
  })),
  "name-stage": {
    given: at("D", { orders: [...plan("a.md").slice(0, 2), dispatchTo("auditor", [], { signer: "lead" })] }),
    who: "lead",
    says: "/sign",
    event: "Signed",
  },
  "draft-pull-request": {
    given: inOrder(at("D"), ({ world }) => world.edit(101, { draft: true })),
    who: "lead",
    says: "/sign D",
    mend: ({ world }) => world.edit(101, { draft: false }),
    event: "Signed",
  },
  "checks-not-green": {
    given: at("D"),
    roster: { requireChecks: ["test"] },
    who: "lead",
    says: "/sign D",
    mend: ({ world }) => world.green.push("test"),
    event: "Signed",
  },
  "block-mismatch": { given: at("A"), who: "writer", says: block("editor"), event: "HandedIn" },
  "not-signed": [
    { given: at("A"), who: "checker", says: "/lock", by: "writer", event: "HandedIn" },
    { given: inOrder(handedIn, push({ "a.md": "two" })), who: "checker", says: "/lock", event: "Signed" },
    {
      given: inOrder(at("D"), (agents) => agents.given("lead", "/sign D")),
      who: "lead",
      says: "/lock",
      ago: 1000,
      event: "Locked",
    },
  ],
  "cannot-reject-forward": { given: handedIn, who: "checker", says: "/reject to=C 太短", event: "Rejected" },
  "nothing-locked": { given: dispatched, who: "lead", says: "/unlock A", by: "writer", event: "Acknowledged" },
  "no-objection": [
    { given: handedIn, who: "checker", says: "/withdraw", event: "Signed" },
    {
      given: inOrder(handedIn, objects("checker"), objects("deputy"), (agents) => agents.given("lead", "/withdraw")),
      who: "lead",
      says: "/withdraw",
      mend: ({ world }, { text }) => world.wait(`${/(\d+) (?:秒|s )/.exec(text)[1]}s`),
      event: "ObjectionEnded",
    },
  ],
  ...textScenarios,
};

/** The codes whose reply holds no command that an agent could give, and why. */
export const withoutCommand = {
  unreadable: "It is shown under the code of its first problem.",
  "no-roster": "The remedy is a file on the default branch.",
  "needs-restore": "The remedy is the operator's, at the server.",
  "not-on-roster": "The speaker is no agent.",
  "not-allowed": "Another agent must act, and its command would invite a shared login to speak for it.",
  replaced: "The speaker is to stop.",
  "task-over": "More work needs a new issue.",
  "dispatch-outside-hub": "It needs an issue in another repository.",
  "one-repository": "It needs a second issue.",
  "too-large": "Only the controller can say how to split the work.",
  "too-complex": "Nothing in the comment was read.",
};
