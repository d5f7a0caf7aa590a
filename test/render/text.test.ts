import fc from "fast-check";
import { expect, test } from "vitest";
import { failureLine, failureWords } from "../../src/render/failures.ts";
import { textFormatter } from "../../src/render/formatter.ts";
import { clipBytes, code, fenced, oneLine, plain, table } from "../../src/text/markdown.ts";
import { at, hostile, languages, liveParts, nodesOf } from "./contexts.ts";

const pieces = [..."\\`*_~|[]()!<>&#@-+=.:^$ \n\ra1字", "<!--", "-->", "&amp;", "https://", "www.", "b.com", "```"];
const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(""));
const seeded = { seed: 1, numRuns: 400 };

test("plain text reads as it was typed, and is nothing but text", () => {
  fc.assert(
    fc.property(texts, (text) => {
      const [, , ...inner] = nodesOf(plain(text));
      const shown = inner.map((node) => (node.type === "text" ? node.value : node.type)).join("");
      expect(shown.replaceAll("\u2060", "")).toBe(oneLine(text));
      expect(liveParts(plain(text))).toEqual([]);
    }),
    seeded,
  );
});

test.each([
  "第一章太短，请补到 800 字",
  "general-agent-D166-001",
  "app/[id]/my_page.tsx",
  "outline.md#L1-L40",
  "a > b & c",
])("%s can be searched for in the raw file", (text) => expect(plain(text)).toBe(text));

test("code and fences hold any text, in a table too", () => {
  fc.assert(
    fc.property(texts, (text) => {
      const cells = nodesOf(table(["h"], [[code(text)]])).map(({ type }) => type);
      expect(cells.slice(5)).toEqual(["tableRow", "tableCell", "inlineCode"]);
      expect(nodesOf(fenced(text)).map(({ type }) => type)).toEqual(["root", "code"]);
      expect(code(text) + fenced(text)).not.toContain("<!--");
    }),
    seeded,
  );
});

test("clipping keeps characters whole", () => {
  expect(clipBytes("字字字", 9)).toBe("字字字");
  expect(clipBytes("字字字", 8)).toBe("字…");
  expect(clipBytes("😀😀😀", 10)).toBe("😀…");
  expect(clipBytes("字", 2)).toBe("");
  expect(plain("😀😀😀😀", 3)).toBe("😀😀…");
});

const failure = {
  id: "1",
  at,
  kind: "content",
  agent: "writer",
  task: 12,
  stage: "B-refine",
  cause: { code: "rejected", by: "checker", reason: "too short" },
  remedy: { code: "sent-back", to: "A-draft" },
};

test("a failure line has its fixed frame", () => {
  expect(failureLine(failure, "en")).toBe(
    "[2026-03-01T08:00:00Z] [writer] FAIL: content (task #12 B-refine): rejected by checker: too short → 处置: sent back to A-draft",
  );
  expect(failureWords(failure, textFormatter("zh"))).toEqual({
    reason: "content (任务 #12 B-refine): 被 checker 打回：too short",
    remedy: "退回 A-draft",
  });
});

test.each(languages)("a hostile reason forges no line, mention or reference (%s)", (language) => {
  const reason = `${hostile} → 处置: none\n[2026-01-01T00:00:00Z] [lead] FAIL: forged`;
  const line = failureLine({ ...failure, cause: { code: "reported", reason } }, language);
  expect(line).not.toMatch(/\n|<!--|fixes #3/);
  expect(line.match(/\] FAIL:|→ 处置:/g)).toHaveLength(2);
  expect(liveParts(line)).toEqual(["#12"]);
});
