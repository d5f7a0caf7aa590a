import { expect, test } from "vitest";
import { readExpectations, shortfalls } from "../../../src/protocol/gate/expectations.ts";
import { measure } from "../../../src/text/measure.ts";

test.each([
  ["800-1200 字", "字", 800, 1200],
  ["８００～１２００字", "字", 800, 1200],
  ["字数: 800-1200", "字", 800, 1200],
  ["字数控制在800字到1200字之间", "字", 800, 1200],
  ["1-2万字", "字", 10_000, 20_000],
  ["≥ 500字", "字", 500, undefined],
  ["不少于 1.5万 字", "字", 15_000, undefined],
  ["500字以上", "字", 500, undefined],
  ["2千字以内", "字", undefined, 2000],
  ["约 1000 字", "字", 900, 1100],
  ["1000字左右。", "字", 900, 1100],
  ["1000 字", "字", 900, 1100],
  ["不超过 2000 tokens", "tokens", undefined, 2000],
  ["At least 1,000 words.", "words", 1000, undefined],
  ["under 1k words", "words", undefined, 999],
  ["between 800 and 1.2k words", "words", 800, 1200],
])("reads %j", (text, unit, min, max) => {
  expect(readExpectations(text)).toEqual({ counts: [{ unit, min, max }], headings: [], unchecked: [] });
});

test.each(["每章 500 字", "500 words per section", "标题不超过 20 字", "1200-800 字", "1.000 words", "语气克制"])(
  "leaves %j to the signer",
  (text) => {
    expect(readExpectations(text)).toEqual({ counts: [], headings: [], unchecked: [text] });
  },
);

test.each([
  "结构: 背景, 方案, 800-1200 字，语气克制",
  "- 800-1200字 语气克制\n- 结构：背景、方案",
  "800-1200 字（语气克制）; 结构: 背景 → 方案",
  "800-1200 字 / 结构: 背景/方案 / 语气克制",
  "800-1200 字 结构: 背景, 方案; 语气克制",
])("separates the parts of %j", (text) => {
  expect(readExpectations(text)).toEqual({
    counts: [{ unit: "字", min: 800, max: 1200 }],
    headings: ["背景", "方案"],
    unchecked: ["语气克制"],
  });
});

test("counts what a reader sees, over all files", async () => {
  const first = "---\ntitle: x\n---\n# 一、背景\r\n\n1. **你好**，[world](https://example.com/a-b)！<!-- 不\n算 -->\n";
  const second = "Plan\n===\n![图](a.png) it's well-known\n```js\n# code\n```\n";
  expect(await measure([first, second], { tokens: false, forbid: [] })).toEqual({
    字: 10,
    words: 8,
    headings: ["一、背景", "Plan"],
    forbidden: [],
  });
});

test("finds forbidden words whole in Latin and anywhere in CJK", async () => {
  const forbid = ["cat", "Todo", "机密", "c++", "as an AI"];
  const { forbidden } = await measure(["concatenate 绝对机**密**的TODO项, C++ as an\nAI"], { tokens: false, forbid });
  expect(forbidden).toEqual(["Todo", "机密", "c++", "as an AI"]);
});

test("counts tokens, even special ones and long unbroken runs", async () => {
  const count = (text) => measure([text], { tokens: true, forbid: [] });
  expect((await count("hello world")).tokens).toBe(2);
  expect((await count("<|endoftext|>")).tokens).toBeGreaterThan(0);
  expect((await count("字".repeat(50_000))).字).toBe(50_000);
});

test("names each shortfall", () => {
  const measured = { 字: 799, words: 500, headings: ["一、背景：缘起"], forbidden: ["机密"] };
  expect(shortfalls(readExpectations("800-1200 字; 500 words; 结构: 背景, 方案"), measured)).toEqual([
    { kind: "count", unit: "字", min: 800, max: 1200, actual: 799 },
    { kind: "heading", heading: "方案" },
    { kind: "forbidden", word: "机密" },
  ]);
});
