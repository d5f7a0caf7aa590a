import { expect, test } from "vitest";
import { readComment } from "../../src/syntax/comment.ts";
import { mayHoldRequest, roughOrder } from "../../src/syntax/prefilter.ts";
import { blockText, fenced, roster } from "./samples.ts";

const ack = { kind: "ack" };
const sign = { kind: "sign" };
const lock = { kind: "lock" };

test.each([
  ["/ack\r\nstarting now", [ack]],
  ["\ufeff／ＡＣＫ。", [ack]],
  ["@ack", [ack]],
  ["＠ack 收到", [ack]],
  ["/ack收到,马上开始", [ack]],
  ["/ack as requested", [ack]],
  ["@paidan[bot]， /Sign!", [sign]],
  ["/si\u200bgn", [sign]],
  ["**/sign**", [sign]],
  ["- read it\n- liked it\n/sign\n/lock", [sign, lock]],
  ["> please sign\n\n/sign", [sign]],
  ["<!-- note -->\n/lock <!-- done -->", [lock]],
  ["a stray ` mark\n\n/sign\n\nand ` another", [sign]],
  ["notes\n\n---\n/lock", [lock]],
  ["/sign\n---", [sign]],
  ["On 1 March 2026, bot wrote:\n> sign?\n\n/sign", [sign]],
  [fenced("/sign"), [sign]],
  ["`/sign`", [sign]],
  ["/sign d `ABC1234` as @Checker-01.", [{ ...sign, stage: "D-sign", commit: "abc1234", as: "Checker-01" }]],
  ["/lock as 铸渊", [{ ...lock, as: "铸渊" }]],
  ["/unlock as Maintainer", [{ kind: "unlock", as: "maintainer" }]],
  ["/unlock B 有错别字", [{ kind: "unlock", stage: "B-refine", reason: "有错别字" }]],
  ["/unlock docs/**/*.md: typo", [{ kind: "unlock", path: "docs/**/*.md", reason: "typo" }]],
  ["/unlock acme/novel:a.md", [{ kind: "unlock", path: "acme/novel:a.md" }]],
  ["/unlock wrong date in the title", [{ kind: "unlock", reason: "wrong date in the title" }]],
  ["/cancel no longer needed", [{ kind: "cancel", reason: "no longer needed" }]],
  ["/cancel ＃12 需求变了", [{ kind: "cancel", task: 12, reason: "需求变了" }]],
  ["/cancel duplicate of #3", [{ kind: "cancel", reason: "duplicate of #3" }]],
  ["/cancel @reason=maybe next year", [{ kind: "cancel", reason: "maybe next year" }]],
  ["/reject same as before", [{ kind: "reject", reason: "same as before" }]],
  [
    "/reject to=a @reason: 太短，重写 as checker-01",
    [{ kind: "reject", to: "A-draft", reason: "太短，重写", as: "checker-01" }],
  ],
  ["/reject too short to=A", [{ kind: "reject", to: "A-draft", reason: "too short" }]],
  ["/reject\n@reason=偏题", [{ kind: "reject", reason: "偏题" }]],
  ["/reject two faults:\n\n- long\n- dull\n\nThanks", [{ kind: "reject", reason: "two faults:\n- long\n- dull" }]],
  ["/reject a | b @team <!-- open", [{ kind: "reject", reason: "a | b @team <!-- open" }]],
  ["/fail Credential：令牌过期", [{ kind: "fail", failure: "credential", reason: "令牌过期" }]],
  [
    "/lesson outline first\n/status\n/help",
    [{ kind: "lesson", text: "outline first" }, { kind: "status" }, { kind: "help" }],
  ],
])("reads %j", async (text, requests) => {
  expect(await readComment(text, roster)).toEqual({ requests, problems: [] });
});

test.each([
  "> /sign\nnot yet",
  "- > /sign",
  "type `this\n/sign\nand that` later",
  `try:\n${fenced("/sign")}`,
  "try:\n~~~\n/sign",
  "- try:\n  ```\n  /sign\n  ```",
  "    /sign",
  "like so:\n    /sign",
  "<!--\n/sign\n-->",
  "text <!--\n\n/sign\n\n-->",
  "do not <!--\n--> /sign",
  "<!-- never closed\n\n/sign",
  "<pre>\n\n/sign\n</pre>",
  "<blockquote><blockquote>x</blockquote>\n\n/sign\n\n</blockquote>",
  "[//]: # (\n/sign\n)",
  "~~no\n/sign\nno~~",
  "ok\n---- 回复的原邮件 ----\n/lock",
  "ok\n\n------------------&nbsp;原始邮件&nbsp;------------------\n/lock",
  "ok\n\n-----Original Message-----\n/lock",
  "ok\n\nFrom: bot\nSent: Monday\n\n/lock",
  "好\n\n在 2026年3月1日，bot 写道：\n/lock",
  "Next steps:\n- /sign\n- /lock",
  "please /sign it",
  "/signal\n/sign-off\n/lock.json\n/status/200\n/assign me\n**/lock",
  "@acker hello\n@ack-bot hello",
  "@lock=true",
  "@owner please look\n@signer you too",
  "> 派单: docs/plan.md",
  "拒绝派单: 无",
  "派单: 明天再说",
  "Task: #12\nOutput: fine",
])("finds nothing in %j", async (text) => {
  expect(await readComment(text, roster)).toEqual({ requests: [], problems: [] });
});

test.each([
  ["/sign off tomorrow, maybe", "bad-arguments"],
  ["/sign?", "bad-arguments"],
  ["/sign了吗", "bad-arguments"],
  ["/sign A B", "bad-arguments"],
  ["/sign E", "unknown-stage"],
  ["/sign as nobody", "unknown-agent"],
  ["/ack as nobody", "unknown-agent"],
  ["/cancel as nobody", "unknown-agent"],
  ["/unlock B typo as writer-99", "unknown-agent"],
  ["/lock it later", "bad-arguments"],
  ["/lock E", "unknown-stage"],
  ["/withdraw maybe later", "bad-arguments"],
  ["/sign --as nobody", "unknown-agent"],
  ["@lock", "bad-arguments"],
  ["@lock=false", "lock-required"],
  ["/unlock is what you would use", "unclear-reason"],
  ["/unlock a typo slipped in", "unclear-reason"],
  ["/unlock 之后再改", "unclear-reason"],
  ["/cancel 吗？", "unclear-reason"],
  ["/cancel?", "unclear-reason"],
  ["/cancel #3 #4", "bad-arguments"],
  ["/cancel acme/other#4", "bad-arguments"],
  ["/reject", "missing-reason"],
  ["/reject to=B。", "missing-reason"],
  ["/reject to=Z bad", "unknown-stage"],
  ["/fail it broke", "bad-arguments"],
  ["/fail other", "missing-reason"],
  ["/lesson", "missing-reason"],
  ["> will you?\n/sign", "misplaced-command"],
  ["- /sign", "misplaced-command"],
])("refuses %j as %s", async (text, code) => {
  expect(await readComment(text, roster)).toMatchObject({ requests: [], problems: [{ code }] });
});

test("without a roster, `as` after a reason counts only before an id", async () => {
  const { requests } = await readComment("/sign as bob\n/reject same as before\n/reject dull as checker-9");
  expect(requests).toEqual([
    { kind: "sign", as: "bob" },
    { kind: "reject", reason: "same as before" },
    { kind: "reject", reason: "dull", as: "checker-9" },
  ]);
});

test("the filter lets ordinary talk go", () => {
  expect(mayHoldRequest("I will dispatch it; see https://example.com/status and src/lock.ts")).toBe(false);
});

test.each([
  ["／lock", "lock"],
  ["/lock\n/sign", "sign"],
  [blockText, "sign"],
  ["/sign\n/reject no", "other"],
  ["/unlock", "other"],
])("orders %j as %s", (text, order) => {
  expect(roughOrder(text)).toBe(order);
});
