import { flows } from "../protocol/flows/teams.ts";
import {
  at,
  byComment,
  discussed,
  discussing,
  dispatch,
  dispatching,
  fresh,
  handedIn,
  inOrder,
  summary,
  view,
} from "./advice-steps.ts";

/** Scenarios for text that can't be read, and for discussions. */
export const textScenarios = {
  "missing-field": dispatching("dispatch: writer\ntask: Write it\noutput: a.md", [
    "writer",
    "Write it",
    "none",
    "a.md",
    "none",
    "checker",
  ]),
  "repeated-field": dispatching(`${dispatch()}\nsigner: deputy`, [
    "writer",
    "Write it",
    "none",
    "a.md",
    "none",
    "checker",
  ]),
  "bad-field": dispatching(dispatch({ lock: "perhaps" }), ["writer", "Write it", "none", "a.md", "none", "checker"]),
  "mistyped-field": dispatching(`${dispatch()}\nafer: #2`, ["writer", "Write it", "none", "a.md", "none", "checker"], {
    roster: { flows },
    only: byComment,
  }),
  "lock-required": dispatching(dispatch({ lock: "false" }), ["writer", "Write it", "none", "a.md", "none", "checker"]),
  "fenced-request": dispatching(undefined, ["writer", "Write it", "none", "a.md", "none", "checker"], {
    types: `Here it is:\n\n\`\`\`\n${dispatch()}\n\`\`\``,
    only: byComment,
  }),
  "garbled-text": dispatching(undefined, ["writer", "Write it", "none", "a.md", "none", "checker"], {
    types: "??: writer\n??: ????\n??: ?\n??: a.md\n??: ?\n???: checker\n?: @lock=true",
    only: byComment,
  }),
  "unknown-stage": [
    { given: handedIn, who: "checker", says: "/sign E", event: "Signed" },
    { given: handedIn, who: "checker", says: "/reject to=E 太短", fill: ["A"], event: "Rejected" },
    { given: at("B"), who: "lead", says: "/unlock E", fill: ["A"], event: "ForceUnlock" },
  ],
  "bad-arguments": [
    { given: at("A"), who: "writer", says: "/sign off tomorrow, maybe", event: "HandedIn" },
    { given: at("D"), who: "lead", says: "/sign it all", event: "Signed" },
    { given: handedIn, who: "checker", says: "/lock it down", event: "Locked" },
    { given: at("A"), who: "writer", says: "/fail badly", fill: ["other"], event: "FailureRecorded" },
    { given: at("A"), who: "lead", says: "/cancel acme/hub#1", fill: ["1"], event: "Cancelled" },
  ],
  "missing-reason": [
    { given: handedIn, who: "checker", says: "/reject", event: "Rejected" },
    { given: at("A"), who: "writer", says: "/lesson", event: "LessonNoted" },
  ],
  "unclear-reason": { given: at("A"), who: "lead", says: "/cancel maybe later", event: "Cancelled" },
  "misplaced-command": { given: handedIn, who: "checker", says: "- /sign", event: "Signed" },
  "near-miss": [
    { given: handedIn, who: "checker", says: "**结论：** /reject 太短", event: "Rejected" },
    {
      given: inOrder(at("C"), (agents) => agents.given("auditor", "/ack")),
      who: "checker",
      says: "结论: /reject --to A 结尾不对",
      event: "Rejected",
      expects: { to: "A-draft", reason: "结尾不对" },
    },
    { given: at("D"), who: "lead", says: "✅ /sign", event: "Signed" },
  ],
  "unknown-flag": { given: handedIn, who: "checker", says: "/reject --back A 太短", event: "Rejected" },
  "too-long": { given: handedIn, who: "checker", says: `/reject ${"长".repeat(10_001)}`, event: "Rejected" },
  "bad-session-id": {
    given: fresh,
    who: "writer",
    says: "/bifrost voice One narrator?",
    fill: ["Voice"],
    event: "SessionTurnTaken",
  },
  "missing-section": discussing("writer", "【协作汇总】\n一致的观点: one voice", {
    event: "SessionEnded",
    only: byComment,
  }),

  "no-session": discussing("writer", "/bifrost bifrostOther close", { on: 1 }),
  "session-closed": discussing("writer", summary("Again."), {
    given: inOrder(discussed, (agents) => agents.given("writer", summary("Mine."), { on: 50 })),
  }),
  "session-full": discussing("writer", "/bifrost bifrostVoice And then?", {
    given: inOrder(discussed, ({ world }) => {
      const [session] = world.all("session");
      world.state.put({
        kind: "session",
        key: "bifrostvoice",
        document: { ...session, turns: [...session.turns, ...Array(198).fill(session.turns[1])] },
      });
    }),
    event: "SessionEnded",
  }),
  "message-too-long": discussing("writer", `/bifrost bifrostVoice ${"长".repeat(8001)}`),
  "empty-message": discussing("writer", "/bifrost bifrostOther target=editor", { on: 1 }),
  "dispatch-in-session": discussing("lead", dispatch()),
  "unknown-target": discussing("writer", "/bifrost bifrostVoice target=nobody And then?"),
  "self-target": discussing("writer", "/bifrost bifrostVoice target=writer And then?"),
  "not-asker": discussing("editor", summary("Mine.")),
  "copied-judgement": discussing("writer", summary(view), { event: "SessionEnded" }),
  "close-with-message": discussing("writer", undefined, {
    sends: { kind: "bifrost", session: "bifrostVoice", targets: [], message: "Bye", close: true },
    event: "SessionEnded",
  }),
  "reason-required": { given: handedIn, who: "checker", sends: { kind: "reject", reason: " " }, event: "Rejected" },
};
