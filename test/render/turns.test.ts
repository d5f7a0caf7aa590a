import { describe, expect, test } from "vitest";
import { commandTable } from "../../src/protocol/commands/table.ts";
import { turnActions, turnOf } from "../../src/protocol/model/turn.ts";
import { stallCauses } from "../../src/protocol/model/values.ts";
import { renderCard } from "../../src/render/card.ts";
import { textFormatter } from "../../src/render/formatter.ts";
import { nextCommand, turnSentence } from "../../src/render/next-step.ts";
import { renderAlert, renderCall, renderHelp, renderRelay, renderStatus } from "../../src/render/notices.ts";
import { readComment } from "../../src/syntax/comment.ts";
import { taskReferences } from "../../src/syntax/task-references.ts";
import * as make from "./contexts.ts";

const { dispatched, head, hostile, liveParts, pullOf, started, taskAfter, wholeLife, workspaceOf } = make;
const stage = "A-draft";
const stalled = (cause) => [...wholeLife.slice(0, 2), { type: "Stalled", cause }];
const objected = [
  ...wholeLife.slice(0, 4),
  { type: "Objected", objection: { by: make.actor("checker"), why: "near-miss", text: "Too short" } },
];
const histories = [
  objected,
  ...wholeLife.map((_, count) => wholeLife.slice(0, count)),
  wholeLife,
  ...stallCauses.map(stalled),
];

function at(events, workspace = workspaceOf(), pull = pullOf()) {
  const context = { workspace, task: taskAfter(events), pull };
  const turn = turnOf(context.task, workspace.roster);
  const call = renderCall({ kind: "call", task: 12, turn }, context);
  return { context, turn, call, command: nextCommand(context, turn), card: renderCard(context, { enforced: true }) };
}

describe.each(make.languages)("in %s", (language) => {
  test("every turn and stall names its agent and gives a command that reads back", async () => {
    const kinds = {
      dispatch: "dispatch",
      wait: "status",
      ack: "ack",
      work: "sign",
      sign: "sign",
      lock: "lock",
      clarify: "reject",
    };
    const seen = new Set();
    for (const events of histories) {
      const { context, turn, call, command, card } = at(events, workspaceOf(language));
      seen.add(turn.action);
      expect(turnSentence(turn, textFormatter(context.workspace))).toContain(turn.agent);
      for (const text of [call, card]) expect(text).toContain(`\`\`\`\n${command}\n\`\`\``);
      expect(call + card).not.toMatch(/undefined|NaN|false/);
      expect(liveParts(call).filter((part) => part.startsWith("@"))).toEqual([`@${turn.agent}-login`]);
      expect(liveParts(card).filter((part) => part.startsWith("@"))).toEqual([]);
      if (command.startsWith("gh ")) continue;
      const kind = kinds[turn.action] ?? expect.stringMatching(/dispatch|cancel/);
      expect(await readComment(command.replaceAll("<agent>", "writer"))).toMatchObject({
        requests: [{ kind }],
        problems: [],
      });
    }
    expect(seen).toEqual(new Set(turnActions));
  });

  test("the next stage's template carries over what is known, in a content repository too", async () => {
    const workspace = workspaceOf(language, {}, [{ id: 2, name: "acme/novel" }]);
    const events = [dispatched(stage, { outputs: ["a.md", "b/{c,d}.md"] }, 2), ...wholeLife.slice(1, 7)];
    const { command, call } = at(events, workspace);
    const { requests } = await readComment(command.replace("<agent>", "writer"));
    const outputs = ["acme/novel:a.md", "acme/novel:b/{c,d}.md"];
    expect(requests).toMatchObject([
      { stage: "B-refine", outputs, signer: "checker", expect: "800-1200 字, calm tone" },
    ]);
    expect(call).toContain("acme/hub#12");
    const line = /`((?:任务|Task): [^`]+)`/.exec(at(events.slice(0, 2), workspace).call)[1];
    expect(taskReferences(line)).toEqual([{ repo: "acme/hub", number: 12, form: "task" }]);
  });

  test.each([hostile, "长".repeat(10_000), "<`".repeat(5000)])(
    "users' text stays inert and within size (%#)",
    (text) => {
      const fields = { task: text, expect: text, inputs: Array(200).fill(text), outputs: Array(200).fill(text) };
      const events = [
        ...["A-draft", "B-refine", "C-audit"].map((each) => dispatched(each, fields)),
        { type: "Rejected", stage, to: stage, by: make.actor("checker"), reason: text },
        started(stage, { reason: "rework" }),
      ];
      const pull = pullOf({ verdict: make.verdictOf({ reasons: make.reasonsWith(text) }) });
      const { context, call } = at(events, workspaceOf(language), pull);
      const cause = { code: "overlap", paths: fields.outputs, holder: 7 };
      const failure = { kind: "lock-conflict", agent: "writer", cause, remedy: { code: "dispatch-refused" } };
      const comments = [
        call,
        renderCard({ ...context, task: taskAfter(events, text) }, { enforced: false, recordsMovedTo: text }),
        renderStatus({ workspace: context.workspace, pull }),
        renderAlert({ kind: "alert", failure }, context),
        renderRelay("writer", { kind: "reject", reason: text }, language),
      ];
      for (const comment of comments) {
        expect(comment.length).toBeLessThan(65_000);
        expect(comment).not.toContain("<!--");
        const own = /^(@(writer|lead)-login|#(7|12|13)|<details><summary>[^<]+<\/summary>|<\/details>)$/;
        expect(liveParts(comment).filter((part) => !own.test(part))).toEqual([]);
      }
      expect(call).toMatch(/\n\/ack\n```$/);
    },
  );

  test("whoever is to sign is told to lock, unless the lock is there or comes by itself", () => {
    const workspace = workspaceOf(language);
    const handedIn = wholeLife.slice(0, 4);
    const onSign = { ...workspace, roster: { ...workspace.roster, lock: { onSign: true } } };
    expect(at(handedIn, workspace).call).toContain("`/lock A`");
    expect(at([dispatched(stage, { signer: "writer" }), started(stage)], workspace).call).toContain("`/lock A`");
    expect(at(wholeLife.slice(0, 2), workspace).call).not.toContain("/lock");
    expect(at(handedIn, onSign).call).not.toContain("/lock");
    expect(at([...handedIn, wholeLife[5]], workspace).call).not.toContain("/lock");
  });

  test("a rejection says where the work went only if that is another stage", () => {
    const rejected = (from) => ({ type: "Rejected", stage: from, to: stage, by: make.actor("checker"), reason: "no" });
    const callAfter = (count, from) =>
      at([...wholeLife.slice(0, count), rejected(from), started(stage)], workspaceOf(language)).call;
    expect(callAfter(4, stage)).toMatch(/^checker (在 A-draft 打回：|rejected A-draft: )no$/m);
    expect(callAfter(11, "B-refine")).toMatch(/(，退到 A-draft：|, back to A-draft: )no$/m);
  });

  test("an auditor is told the task's line only while no pull request has joined", () => {
    const events = wholeLife.slice(0, 16);
    const line = /`(任务|Task): #12`/;
    expect(at(events, workspaceOf(language)).call).not.toMatch(line);
    expect(at([...events, { type: "PullLeft", pull: 13 }], workspaceOf(language)).call).toMatch(line);
  });

  test("help lists every act and is itself no command", async () => {
    const help = renderHelp(language);
    for (const { summary } of Object.values(commandTable)) expect(help).toContain(summary[language]);
    expect((await readComment(help)).requests).toEqual([]);
  });
});

test("the command fits the account", () => {
  const shared = workspaceOf("en", { checker: { role: "verifier", github: "writer-login" } });
  expect(at(wholeLife.slice(0, 2), shared).command).toBe("/ack");
  expect(at(wholeLife.slice(0, 4), shared).command).toBe("/sign as checker");
  expect(at(wholeLife.slice(0, 4), shared).call).not.toContain("approving review");
  expect(at(wholeLife.slice(0, 4)).call).toMatch(/calm tone.*approving review/s);
  expect(at(wholeLife.slice(0, -3)).command).toBe("/sign D");
  const offline = workspaceOf("en", { writer: { role: "worker" }, lead: { role: "controller" } });
  expect(at(wholeLife.slice(0, 2), offline).command).toBe("paidan ack 12");
  expect(at(wholeLife.slice(0, -3), offline).command).toBe("paidan sign 12 --stage D-sign");
  expect(at(stalled("silent"), offline).command).toContain("--task 'Write chapter one' --input 'outline.md#L1-L40'");
});

test("a call says why it is made again, and an overdue one reaches the controller", () => {
  const sources = [{ path: "outline.md", task: 7, commit: head }];
  const { call } = at([...wholeLife.slice(0, 2), started(stage, { owner: "checker", reason: "backup", sources })]);
  expect(call).toMatch(new RegExp(`backup: \`writer\`.*${head}.*within 5m`, "s"));
  const { context, turn } = at(wholeLife.slice(0, 4));
  expect(renderCall({ kind: "call", task: 12, turn, overdue: "controller" }, context)).toMatch(
    /^@lead-login .*checker.*24h/s,
  );
});

test("the card changes with every act, but not with a push", () => {
  const later = [
    { type: "HandedIn", stage, mark: make.mark("writer", "e5".repeat(20)) },
    { type: "Locked", stage, mark: make.mark("checker"), patterns: ["a.md"] },
    { type: "Rejected", stage, to: stage, by: make.actor("checker"), reason: "no" },
    started(stage),
    started(stage),
    dispatched("C-audit"),
    dispatched("C-audit", { task: "Read it twice" }),
  ];
  for (const events of [wholeLife, [...wholeLife.slice(0, 4), ...later]]) {
    expect(new Set(events.map((_, index) => at(events.slice(0, index + 1)).card)).size).toBe(events.length);
  }
  const lapsed = [...wholeLife.slice(0, 5), { type: "SignatureVoided", stage, why: "content-changed" }];
  expect(at(lapsed).command).toBe(`/sign A ${head}`);
  expect(at(lapsed).card).toBe(at(lapsed, workspaceOf(), pullOf({ head: "f6".repeat(20) })).card);
});

test("the card warns only of what is known, and renders with no roster", () => {
  const { context } = at(wholeLife);
  expect(renderCard(context, { enforced: undefined })).not.toContain("WARNING");
  expect(renderCard(context, { enforced: false })).toContain("does not stop a merge");
  expect(renderCard(context, { enforced: true, recordsMovedTo: "paidan-records" })).toContain("`paidan-records`");
  const workspace = { ...context.workspace, roster: undefined };
  expect(renderCard({ ...context, workspace }, { enforced: true })).toContain("checker (account)");
});
