import { describe, expect, test } from "vitest";
import { readComment } from "../../src/syntax/comment.ts";
import { blockText, dispatch, dispatchText, fenced, fields, roster } from "./samples.ts";

const written = (line, joint = "\n") => fields.map(([key, value], index) => line(key, value, index)).join(joint);
const renamed = (keys) => written((_, value, index) => `${keys.split(" ")[index]}: ${value}`);

describe("a dispatch", () => {
  test.each([
    ["plain", dispatchText()],
    ["BOM, CRLF, wide colons", `\ufeff${written((key, value) => `${key}：\u3000${value}`, "\r\n")}`],
    ["English keys", renamed("Dispatch Task Input Output Expect Signer Lock")],
    ["traditional keys", renamed("派單 任務 輸入 輸出 期望 簽字人 鎖")],
    ["bold keys", written((key, value) => `**${key}**: ${value}`)],
    ["bold keys and colons", written((key, value) => `- **${key}：** ${value}`)],
    ["bold lines", written((key, value) => `**${key}: ${value}**`)],
    ["bold values", written((key, value) => `${key}: **${value}**`)],
    ["backticks", written((key, value) => `* ${key}: \`${value}\``)],
    ["numbers", written((key, value, index) => `${index + 1}. ${key}: ${value}`)],
    ["blank lines", written((key, value) => `${key}: ${value}`, "\n\n")],
    ["values below keys", written((key, value) => `${key}:\n${value}`)],
    [
      "a remark and bullets",
      written((key, value, index) => (index ? `- ${key}: ${value}` : `**${key}**（补）：${value}`)),
    ],
    ["a table", `| 字段 | 值 |\n|---|---|\n${written((key, value) => `| **${key}** | ${value} |`)}\n请开始`],
    ["headings as keys", written((key, value) => `### ${key}\n\n${value}\n`)],
    ["a title", `## 派单\n\n${dispatchText()}`],
    ["a title with a colon", `## 派单: 第二章\n\n${dispatchText()}`],
    ["any order", dispatchText().split("\n").reverse().join("\n")],
    ["closing prose", `你好\n${dispatchText()}\n请尽快开始。\n\n谢谢`],
    ["closing prose after 输出", `${dispatchText({ 输出: undefined })}\n输出: chapters/02.md\n请尽快开始。`],
    ["a field of the writer's own", dispatchText({ 输出: "chapters/02.md\n备注: 不急" })],
    ["mentions", dispatchText({ 派单: "@writer-01 (执笔)", 签字人: "`@checker-01`" })],
    ["a lone fence", fenced(dispatchText())],
    ["a command inside a value", dispatchText({ 签字人: "checker-01\n/lock" })],
  ])("is read with %s", async (_, text) => {
    expect(await readComment(text, roster)).toEqual({ requests: [dispatch], problems: [] });
  });

  test.each([
    ["docs/**/*.md, **/*.ts、src/{a,b}/__init__.py", ["docs/**/*.md", "**/*.ts", "src/{a,b}/__init__.py"]],
    ["**/drafts/**", ["**/drafts/**"]],
    ["\n  - `a.md`（新建）\n  - b c.md\n  - __init__.py", ["a.md", "b c.md", "__init__.py"]],
    ["`a.md` 和 `b.md`。", ["a.md", "b.md"]],
    ["新建 `a.md`", ["a.md"]],
    ["a.md b.md", ["a.md", "b.md"]],
    ["[a.md](https://example.com/a.md)", ["a.md"]],
    ["acme/novel：ch/1.md", ["acme/novel:ch/1.md"]],
    ["app/(shop)/page.tsx, notes (old).md", ["app/(shop)/page.tsx", "notes (old).md"]],
    [`\n${fenced("a.md\nb.md")}`, ["a.md", "b.md"]],
    ["Commit", ["commit"]],
    ["无", []],
  ])("has the outputs %j", async (输出, outputs) => {
    expect((await readComment(dispatchText({ 输出 }))).requests).toEqual([{ ...dispatch, outputs }]);
  });

  test.each([
    ["a.md:1-40，b.md#L3, c.md 第2-9行", ["a.md#L1-L40", "b.md#L3", "c.md#L2-L9"]],
    ["abc1234, acme/hub#12, 见 10:30 的讨论", ["abc1234", "acme/hub#12", "见 10:30 的讨论"]],
    ["-", []],
  ])("has the inputs %j", async (输入, inputs) => {
    expect((await readComment(dispatchText({ 输入 }))).requests).toEqual([{ ...dispatch, inputs }]);
  });

  test("takes options, a speaker and values of several lines", async () => {
    const changes = { 派单: "writer-01 as 铸渊", 任务: "写:\n- 开头\n- 结尾", 期望: "none", 备用: "writer-02" };
    expect((await readComment(`${dispatchText(changes)}\n@stage=b\n/status`, roster)).requests).toEqual([
      { ...dispatch, as: "铸渊", task: "写:\n- 开头\n- 结尾", expect: "", backup: "writer-02", stage: "B-refine" },
      { kind: "status" },
    ]);
  });

  test("keeps each 工序 with its own dispatch", async () => {
    const text = `${dispatchText()}\n\n工序: C\n${dispatchText({ 派单: "auditor-1" })}`;
    expect((await readComment(text)).requests).toEqual([
      dispatch,
      { ...dispatch, agent: "auditor-1", stage: "C-audit" },
    ]);
  });

  test.each([
    [dispatchText({ 签字人: undefined }), { code: "missing-field", detail: "签字人" }],
    [dispatchText({ 派单: undefined }), { code: "missing-field", detail: "派单" }],
    [dispatchText({ 输入: "", 锁: undefined }), { code: "missing-field", detail: "输入, 锁" }],
    [`${dispatchText()}\n\n${dispatchText({ 输出: undefined })}`, { code: "missing-field", detail: "输出" }],
    [`${dispatchText()}\n输出: b.md`, { code: "repeated-field", detail: "输出" }],
    [dispatchText({ 锁: "@lock=false" }), { code: "lock-required" }],
    [dispatchText({ 锁: "再说" }), { code: "bad-field" }],
    [dispatchText({ 签字人: "a, b" }), { code: "bad-field" }],
    [dispatchText({ 工序: "E" }), { code: "unknown-stage", detail: "E" }],
    [dispatchText({ 输出: Array.from({ length: 201 }, (_, n) => `${n}.md`).join() }), { code: "too-long" }],
    [`请看:\n${fenced(dispatchText())}`, { code: "fenced-request", kind: "dispatch" }],
  ])("is refused (%#)", async (text, problem) => {
    expect(await readComment(text)).toMatchObject({ requests: [], problems: [problem] });
  });
});

describe("a stage block", () => {
  const block = {
    kind: "stage-block",
    stage: "B-refine",
    owner: "writer-01",
    signer: "checker-01",
    lock: true,
    evidence: { commit: "9f8e7d6", paths: ["chapters/02.md"], sha256: [] },
    timestamp: "2026-03-01T08:00:00Z",
  };

  test.each([
    blockText,
    blockText.replace(/^(@\w+)=/gm, "$1: "),
    blockText.replace(/^(@\w+)=/gm, "$1 "),
    blockText.replace(/^@(\w+)=/gm, "- **＠$1**："),
    blockText.replaceAll("\n", " "),
    blockText.replace(" path", "\n  path"),
    `写完了。\n\n${blockText}\n\n请审阅`,
    fenced(blockText),
  ])("is read from %j", async (text) => {
    expect(await readComment(text)).toEqual({ requests: [block], problems: [] });
  });

  test.each([
    [blockText.replace(/@signer.*\n/, ""), { code: "missing-field", detail: "@signer" }],
    ["@stage=A", { code: "missing-field" }],
    [blockText.replace("B-refine", "X"), { code: "unknown-stage" }],
    [blockText.replace("9f8e7d6", "latest"), { code: "bad-field" }],
    [`${blockText}\n@owner=other`, { code: "repeated-field", detail: "@owner" }],
    [`done\n${fenced(blockText)}`, { code: "fenced-request", kind: "stage-block" }],
  ])("is refused (%#)", async (text, problem) => {
    expect(await readComment(text)).toMatchObject({ requests: [], problems: [problem] });
  });
});

describe("a discussion", () => {
  const opening = { kind: "bifrost", session: "bifrost架构", targets: [] };

  test.each([
    [
      "target=ls1,ls2 lens=破執 context=off 为什么？\n\n/sign\n> x",
      { targets: ["ls1", "ls2"], lens: "破执", context: false, message: "为什么？\n\n/sign\n> x" },
    ],
    ["target=ls1", { targets: ["ls1"], message: "" }],
    ["close", { close: true, message: "" }],
    ["close the gap how?", { message: "close the gap how?" }],
  ])("reads /bifrost … %j", async (rest, request) => {
    expect(await readComment(`/bifrost bifrost架构 ${rest}`)).toEqual({
      requests: [{ ...opening, ...request }],
      problems: [],
    });
  });

  test.each([" ", "\n"])("still reports a dispatch in the message", async (joint) => {
    const { requests } = await readComment(`/bifrost bifrost架构${joint}${dispatchText()}`);
    expect(requests).toEqual([{ ...opening, message: dispatchText() }, dispatch]);
  });

  test.each([
    "【协作汇总】\n一致的观点：甲\n分歧点：乙\n我的综合判断：丙\n/lock",
    "## 【協作彙總】架构\n### 一、一致的觀點\n甲\n\n**分歧點：**\n乙\n\n3. **我的綜合判斷**\n丙\n/lock",
  ])("reads the summary %j", async (text) => {
    const summary = { kind: "summary", agreements: "甲", disagreements: "乙", judgement: "丙\n/lock" };
    expect(await readComment(text)).toEqual({ requests: [summary], problems: [] });
  });

  test.each([
    ["/bifrost bifrost-arch hi", { code: "bad-session-id", detail: "bifrost-arch" }],
    ["/bifrost bifrostA lens=x hi", { code: "bad-arguments" }],
    ["【协作汇总】\n一致的观点：甲\n我的综合判断：丙", { code: "missing-section", detail: "分歧点" }],
  ])("refuses %j", async (text, problem) => {
    expect(await readComment(text)).toMatchObject({ requests: [], problems: [problem] });
  });
});
