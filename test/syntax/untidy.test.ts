import { describe, expect, test } from "vitest";
import { readExpectations } from "../../src/protocol/gate/expectations.ts";
import { readComment } from "../../src/syntax/comment.ts";
import { mayHoldRequest } from "../../src/syntax/prefilter.ts";
import { taskReferences } from "../../src/syntax/task-references.ts";
import { dispatch, dispatchText, fenced, roster } from "./samples.ts";

const nothing = { requests: [], problems: [] };
const read = (text) => readComment(text, roster);

describe("reasoning that is not in a plain tag", () => {
  test.each([
    ["◁think▷", "◁/think▷"],
    ["[THINK]", "[/THINK]"],
    ["【思考】", "【/思考】"],
    ["＜think＞", "＜/think＞"],
    ["&lt;think&gt;", "&lt;/think&gt;"],
    ["\\<think\\>", "\\</think\\>"],
    ["\\u003cthink\\u003e", "\\u003c/think\\u003e"],
    ["<|begin_of_thought|>", "<|end_of_thought|>"],
    ["<|START_THINKING|>", "<|END_THINKING|>"],
    ["<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"],
    ["Thinking...", "...done thinking."],
  ])("asks for nothing between %j and %j", async (opens, closes) => {
    expect(await read(`${opens}\n/sign\n${closes}\n还不行`)).toEqual(nothing);
    expect(await read(`${opens}\n/cancel\n${closes}\n/sign`)).toEqual({ requests: [{ kind: "sign" }], problems: [] });
  });

  test("that lacks a mark signs nothing, and loses no rejection", async () => {
    for (const shape of ["◁think▷\n%", "hmm\n%\n◁/think▷\nno"]) {
      expect((await read(shape.replace("%", "/sign"))).requests).toEqual([]);
      expect((await read(shape.replace("%", "/reject 太短"))).problems).toMatchObject([{ kind: "reject" }]);
    }
  });

  test.each(["【思考】\n还行\n【结论】\n/sign", "Thinking...\n\n/sign", "/sign\n<|end|>"])(
    "is not %j",
    async (text) => {
      expect((await read(text)).requests).toEqual([{ kind: "sign" }]);
    },
  );
});

test.each(["suggestion", "thinking"])("a lone fence of %s is not read as the comment", async (kind) => {
  for (const text of ["/sign", "/cancel", dispatchText()])
    expect((await read(`\`\`\`${kind}\n${text}\n\`\`\``)).requests).toEqual([]);
});

test.each([
  "第 3 段写道：\n他走了\n\n%",
  "In chapter 1 the author wrote:\nhe left\n\n%",
  "# Review\nFrom: checker-01\nTo: writer-01\nDate: 2026-03-01\n\n%",
  "发件人：checker-01\n收件人：writer-01\n\n%",
  "---- Original ----\nhe left\n---- Suggested ----\nhe stayed\n\n%",
  "<think>hm</think>\n<answer>\n%\n</answer>",
  "<response>%</response>",
  "<verdict>\n\n%\n\n</verdict>",
  "> [!WARNING]\n> %",
])("a command that may be the writer's own is not obeyed, but is answered: %j", async (shape) => {
  for (const [kind, detail] of [
    ["sign", "/sign"],
    ["reject", "/reject 太短"],
  ]) {
    const problems = [{ code: "misplaced-command", kind, detail }];
    expect(await read(shape.replace("%", detail))).toEqual({ requests: [], problems });
  }
});

test.each(["\u202a%\u202c", "\u2066%\u2069", "\u001b[1;32m%\u001b[0m"])(
  "what nobody sees is dropped: %j",
  async (shape) => {
    expect(await read(shape.replace("%", "/sign"))).toEqual({ requests: [{ kind: "sign" }], problems: [] });
  },
);

test.each([
  "/rejected 太短",
  "/rejct 太短",
  "/ reject 太短",
  "\\reject 太短",
  "@reject 太短",
  "／驳回：太短",
  "**结论：** /打回 太短",
  "/request-changes 太短",
  "&#x2F;reject 太短",
  "I can't /sign this. /reject 太短",
  "/sign 不了。/reject 太短",
  "/ack /reject 太短",
  "~~/sign~~ /reject 太短",
  `${"The pace is slow and the motive is unclear. ".repeat(12)}/reject 太短`,
  "我看完了第一章，节奏太慢，人物动机也不清楚，所以 /reject 太短",
  "I have read the chapter and it drags, so /reject 太短",
  "The ending contradicts the outline and needs work. `/reject 太短`",
  "The ending contradicts the outline and needs work./reject 太短",
  "结尾与大纲矛盾，需要重写第二段和第三段。/reject",
  "@acme/writers /reject 太短",
  '{"command": "/reject 太短"}',
  `Posting the following command:\n\n${fenced("/reject 太短")}`,
  `执行命令：\n${fenced("/reject 太短")}`,
  "Review done.\n\n    It drags.\n    /reject 太短",
  "This is wrong\n```js\nrun()\n\n/reject 太短",
  "> [!CAUTION]\n> **Verdict:** /reject 太短",
])("a rejection is noticed in %j", async (text) => {
  const { requests, problems } = await read(text);
  expect(requests.filter(({ kind }) => kind !== "ack")).toEqual([]);
  expect(problems.at(-1)).toMatchObject({ code: "near-miss", kind: "reject" });
  if (text.includes("太短")) expect(problems.at(-1).detail).toMatch(/^\/reject ：?太短$/);
});

test.each([
  ["/signed", "sign"],
  ["/签字", "sign"],
  ["/ack; /sign", "sign"],
  ["看过了\n/sign\n@lock", "lock"],
])("%j gets a hint", async (text, kind) => {
  expect((await read(text)).problems).toEqual([{ code: "near-miss", kind, detail: `/${kind}` }]);
});

test.each(["/acknowledged", "/接单"])("%j is a near miss of /ack", async (text) => {
  expect((await read(text)).requests).toEqual([{ kind: "ack", nearMiss: true }]);
});

test.each([
  "Commands: /ack, /sign, /reject, /lock",
  "通过请 /sign。不通过请 /reject 并写原因",
  "Post /sign if it is fine. /reject needs a reason.",
  "Post /sign if it is fine. /reject sends it back.",
  "Use /sign to accept; /reject to send it back.",
  "说明：/sign 表示通过。/reject 表示不通过。",
  "Reply /sign to accept. Otherwise, /reject with a reason.",
  "It is fine as it stands, so /reject is not needed",
  "It is all fine now and I am happy with it, so `/reject` was not used",
  "If the ending is wrong, send it back. `/reject wrong ending`",
  "No blockers were found in this chapter, so /reject does not apply.",
  "没有问题，因此 /reject 不适用",
  "通过 /驳回 二选一",
  "/ack, /sign when it is done",
  "/lesson Say why. /reject without a reason only objects",
  "/rejected is the new route",
  "/退回上一页 的按钮坏了",
  `I suggest that you reply with:\n${fenced("/reject 太短")}`,
  `The log\n${fenced("    start\n    /reject 太短")}`,
  "For example:\n\n    /reject 太短",
  "> [!TIP]\n> /reject 太短",
  "> > [!WARNING]\n> > /reject 太短",
  "<details>\n\n<answer>\n/reject 太短\n</answer>\n\n</details>",
  "ok\n\nOn Mon, lead <lead@example.com> wrote:\n/reject 太短",
])("%j is no objection and gets no hint", async (text) => {
  expect((await read(text)).problems).toEqual([]);
});

test.each([
  "stage=A 结尾不对",
  "@stage=A-draft @reason=结尾不对",
  "[to=A] 结尾不对",
  "结尾不对 to=A。",
  "结尾不对，to=A",
  "结尾不对（to=A）",
])("/reject %j goes back to A", async (words) => {
  expect((await read(`/reject ${words}`)).requests).toEqual([{ kind: "reject", to: "A-draft", reason: "结尾不对" }]);
});

test.each([
  ["/sign\nas writer-01", { kind: "sign", as: "writer-01" }],
  ["/ack as writer-01, starting now", { kind: "ack", as: "writer-01" }],
  ["/reject as 铸渊：太短", { kind: "reject", reason: "太短", as: "铸渊" }],
  ["/reject to=A as checker-01 太短", { kind: "reject", to: "A-draft", reason: "太短", as: "checker-01" }],
  ["/reject as writer-01 left it short", { kind: "reject", reason: "as writer-01 left it short" }],
  ["/reject as before, too short", { kind: "reject", reason: "as before, too short" }],
  ["/sign\nas agreed", { kind: "sign" }],
  ["/sign\nsame as writer-01", { kind: "sign" }],
])("the speaker of %j is read", async (text, request) => {
  expect(await read(text)).toEqual({ requests: [request], problems: [] });
});

test.each([
  "/cancel [#task] [reason]",
  "/unlock [工序|路径] [原因]",
  "/cancel B",
  "/cancel my objection",
  "/cancel 刚才的打回",
])("%j undoes nothing", async (text) => {
  expect(await read(text)).toMatchObject({ requests: [], problems: [{ code: "unclear-reason" }] });
});

test("a dispatch may end its lines with Markdown's backslash", async () => {
  expect((await read(dispatchText().replaceAll("\n", "\\\n"))).requests).toEqual([dispatch]);
});

test("a pull request's body may have a literal \\n for each line break", () => {
  expect(taskReferences("## Summary\\n\\n任务: #12\\n")).toEqual([{ number: 12, form: "task" }]);
});

test.each(["800\\~1200 字", "不少于800字且不超过1200字"])("期望 %j is checked", (text) => {
  const { counts, unchecked } = readExpectations(text);
  expect([Object.assign({}, ...counts), unchecked]).toEqual([{ unit: "字", min: 800, max: 1200 }, []]);
});

test.each(["通过/驳回 都行", "accept / reject", "see docs/rejected and /approve", "https:&#x2F;&#x2F;example.com"])(
  "the filter lets %j go",
  (text) => expect(mayHoldRequest(text)).toBe(false),
);
