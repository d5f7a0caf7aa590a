import fc from "fast-check";
import { expect, test } from "vitest";
import { readExpectations } from "../../src/protocol/gate/expectations.ts";
import { problemCodes } from "../../src/protocol/model/problems.ts";
import { describeProblem } from "../../src/render/problems.ts";
import { readComment } from "../../src/syntax/comment.ts";
import { blockText, dispatchText, fenced, roster } from "./samples.ts";

const pieces = [
  ..."/sign /lock /unlock /cancel /reject /bifrost bifrostA 【协作汇总】 分歧点: as to= ``` ` <!-- --> <pre> > - | ** # ： { (".split(
    " ",
  ),
  ..."<think> </think> <x> </x> <code> </code> ~~ ✅ 结论： \\n --to --as --x ??: C:/Git".split(" "),
  ...dispatchText().split("\n"),
  ...blockText.split("\n"),
  ...["\n", "\n", "\n", "\r\n", " ", "    ", "\u200b", "\0", "\ud800"],
];
const soupOf = (parts) =>
  fc
    .array(fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...parts) }, fc.string({ unit: "binary", maxLength: 4 })), {
      maxLength: 40,
      size: "max",
    })
    .map((chosen) => chosen.join(""));
const seeded = { seed: 7, numRuns: 400 };

test("any comment is read, and each problem can be explained", async () => {
  const property = fc.asyncProperty(soupOf(pieces), async (text) => {
    for (const problem of (await readComment(text, roster)).problems) {
      expect(describeProblem(problem, "zh").next).not.toBe("");
    }
  });
  await fc.assert(property, seeded);
});

test("nothing that is quoted asks for anything", async () => {
  const property = fc.asyncProperty(soupOf(pieces), async (text) => {
    const quoted = text.split(/\r\n?|\n/).map((line) => `> ${line}`);
    expect(await readComment(quoted.join("\n"))).toEqual({ requests: [], problems: [] });
  });
  await fc.assert(property, seeded);
});

test("nothing that is folded away asks for anything", async () => {
  const property = fc.asyncProperty(soupOf(pieces), async (text) => {
    expect(await readComment(`<details>\n\n${text}`)).toEqual({ requests: [], problems: [] });
  });
  await fc.assert(property, seeded);
});

test("any 期望 gives only counts that can be met", () => {
  const parts = "0 8 00 1.5 万 k , - ~ 字 words tokens 至少 以内 约 < ± % 结构: 、 ;".split(" ");
  const property = fc.property(soupOf(parts), (text) => {
    for (const { min = 0, max = min } of readExpectations(text).counts) expect(max).toBeGreaterThanOrEqual(min);
  });
  fc.assert(property, { ...seeded, numRuns: 2000 });
});

test("a long report is read in full", async () => {
  const report = `## Part\n\n> quoted\n\n- a *point*\n  - more\n\n${fenced("/lock")}\n\n`.repeat(300);
  expect(await readComment(`${report}/sign`)).toEqual({ requests: [{ kind: "sign" }], problems: [] });
});

test("a fence or quote is still one where the parser's windows meet", async () => {
  const filler = "line\n".repeat(450);
  const text = `${"- item\n".repeat(190)}\n${fenced(`${filler}/lock`)}\n\n> q\n${filler}/cancel\n\n/ack`;
  expect((await readComment(text)).requests).toEqual([{ kind: "ack" }]);
});

test.each([
  [`${">".repeat(60_000)}\n\n/ack`, "too-complex"],
  [`${"- ".repeat(30_000)}x\n\n/ack`, "too-complex"],
  [`${"a\n".repeat(10_001)}/ack`, "too-complex"],
  ["/ack\n".repeat(21), "too-long"],
  [`/reject ${"长".repeat(10_001)}`, "too-long"],
])("a comment past a limit is refused (%#)", async (text, code) => {
  expect(await readComment(text)).toMatchObject({ requests: [], problems: [{ code }] });
});

test.each(problemCodes)("%s is explained in both languages", (code) => {
  const problem = { code, kind: "sign", detail: "x" };
  expect(describeProblem(problem, "zh").cause).toMatch(/\p{sc=Han}/u);
  expect(describeProblem(problem, "en").cause).not.toMatch(/\p{sc=Han}/u);
});
