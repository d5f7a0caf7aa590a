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
  ["不能超过500字", "字", undefined, 500],
  ["不能少于500字", "字", 500, undefined],
  ["no longer than 500 words", "words", undefined, 500],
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

const picture = `data:image/png;base64,${"ab+cd/".repeat(3000)}`;

test.each([
  ["front matter with Chinese keys", "---\n标题: 很长的标题\n---\n正文"],
  ["front matter with stray spaces", "--- \ntitle: x\n--- \n正文"],
  ["front matter in TOML", "+++\ntitle = 'x'\n+++\n正文"],
  ["an address with brackets", "[正文](https://localhost/wiki/Foo_(bar))"],
  ["an address alone", "正文 <https://localhost/c/d>"],
  ["an embedded picture", `正文![图](${picture})\n<img src="${picture}">`],
  ["a comment in the form of a link's definition", "正文\n\n[//]: # (不算的话)"],
  ["a style and a script", "<style>\n\np { color: red }</style>正<script>var a</script>文"],
  ["a comment of several paragraphs", "正\n<!-- 不\n\n算 -->文"],
  ["a comment's marks as code", "`<!--` 正文 `-->`"],
  ["a comment's mark in prose", "正 <!--\n\n文\n\n<!-- 不算 -->"],
  ["characters by number", "&#27491;&#x6587;"],
  ["decomposed Hangul", "한글".normalize("NFD")],
])("counts two characters in a file with %s", async (_, text) => {
  expect((await measure([text], { tokens: false, forbid: [] })).字).toBe(2);
});

test.each([
  ["草稿", "这是草\r\n稿", true],
  ["草稿", "> 草\n> 稿", true],
  ["草稿", "草<b>稿</b>", true],
  ["草稿", "&#33609;&#x7a3f;", true],
  ["草稿", String.raw`{"a": "\u8349\u7a3f"}`, true],
  ["草稿", "草\ufe00稿", true],
  ["TODO", String.raw`"a\ntodo"`, true],
  ["don't", "don’t", true],
  ["R&D", "R&amp;D", true],
  ["草稿", "# 起草\n稿件", false],
  ["草稿", "- 起草\n- 稿件", false],
  ["草稿", "起草\n\n稿件", false],
])("%s is in %j: %s", async (word, text, isFound) => {
  expect((await measure([text], { tokens: false, forbid: [word] })).forbidden).toEqual(isFound ? [word] : []);
});

test.each(["<h2>背景</h2>", "## 背景 {#background}", "## 第一章 背景"])("%s is the heading 背景", async (text) => {
  expect(shortfalls(readExpectations("结构: 背景"), await measure([text], { tokens: false, forbid: [] }))).toEqual([]);
});

test.each([
  ["第一章", "## 第一章 初遇", true],
  ["背景", "## 1.2.3. 背景", true],
  ["2024 回顾", "## 2023 回顾", false],
])("the heading %s is in %j: %s", async (heading, text, isFound) => {
  const measured = await measure([text], { tokens: false, forbid: [] });
  expect(shortfalls(readExpectations(`结构: ${heading}`), measured)).toHaveLength(isFound ? 0 : 1);
});
